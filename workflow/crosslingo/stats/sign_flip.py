"""The exact sign-flip test, for differences that few groups contribute to."""

import numpy as np

MAX_EXACT_GROUPS = 32
TOLERANCE = 1e-11


def _enumerate_signed_sums(values: np.ndarray) -> np.ndarray:
    sums = np.zeros(1)
    for value in values:
        sums = np.concatenate([sums - value, sums + value])
    return np.sort(sums)


def compute_sign_flip_p_value(contributions: np.ndarray) -> float | None:
    """Return the share of sign patterns whose sum is as far from 0 as that of `contributions`.

    None if more than `MAX_EXACT_GROUPS` of them are nonzero.
    """
    nonzero_values = contributions[np.abs(contributions) > TOLERANCE]
    if len(nonzero_values) > MAX_EXACT_GROUPS:
        return None
    # Meet in the middle: 2 x 2**16 sums in place of 2**32.
    left_sums, right_sums = map(_enumerate_signed_sums, np.array_split(nonzero_values, 2))
    lower_tail_count = np.searchsorted(
        right_sums, TOLERANCE - abs(nonzero_values.sum()) - left_sums
    ).sum()
    return min(1.0, float(2 * lower_tail_count / 2 ** len(nonzero_values)))

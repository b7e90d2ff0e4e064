"""The delete-one-group jackknife over independent groups of rows, such as premises.

An array of replicates has the observed value at index 0, and the value without group `g` at index
`1 + g`. Replicates on the same groups are paired, so they can be averaged and subtracted.
"""

import numpy as np

MIN_RELIABLE_GROUPS = 12  # The smallest group count at which coverage is simulated.
MAX_GROUPS = 2000


def index_groups(group_ids: np.ndarray) -> np.ndarray:
    """Map `group_ids` to 0, 1, ... in sorted order, merging them into at most `MAX_GROUPS`.

    Unions of independent groups are independent, so merging bounds memory without adding bias.
    """
    return np.unique(group_ids, return_inverse=True)[1] % MAX_GROUPS


def resample_totals(counts: np.ndarray) -> np.ndarray:
    """Return the replicates of the sum of `counts` over its first axis, the groups."""
    total = counts.sum(0, dtype=np.float64, keepdims=True)
    return np.concatenate([total, total - counts])


def compute_deviations(replicates: np.ndarray) -> np.ndarray:
    """Return seeds x groups x ... deviations, whose sum of squares is the jackknife variance."""
    leave_one_out = replicates[:, 1:]
    deviations = leave_one_out - leave_one_out.mean(1, keepdims=True)
    deviations *= np.sqrt(1 - 1 / leave_one_out.shape[1])
    return deviations

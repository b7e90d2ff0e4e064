"""Count judgement marks in the pixels of a page, as a check on OCR.

Tesseract drops asterisks or reads them as letters, and the sentence then looks acceptable.
`*`, `?` and `#` each have a shape that no letter has, so they can be counted without OCR.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage


@dataclass(frozen=True)
class LineGeometry:
    """The position of a text line, in pixels from the top left of the page."""

    left: float
    baseline: float
    slope: float
    x_height: float


def find_components(pixels: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Return each connected component's left, top, right and bottom, and whether it is a `#`."""
    foreground, background = np.percentile(pixels[::4, ::4], [0.1, 50])
    threshold = 0.4 * foreground + 0.6 * background
    labels, _ = ndimage.label(pixels < threshold, structure=np.ones((3, 3)))
    components = [
        (x.start, y.start, x.stop, y.stop, _is_hash_sign(labels[y, x] == label))
        for label, (y, x) in enumerate(ndimage.find_objects(labels), start=1)
    ]
    return np.array(components, dtype=float).reshape(-1, 5)


def _is_hash_sign(mask: NDArray[np.bool_]) -> bool:
    """Test for two strokes at the top and at the bottom, and one small hole in the centre."""
    height, width = mask.shape
    if not (8 < width < 1.3 * height < 200):
        return False
    edge_rows = mask[[height // 8, -1 - height // 8]]
    if any(ndimage.label(row)[1] != 2 for row in edge_rows):
        return False
    hole = ndimage.binary_fill_holes(mask) & ~mask
    if ndimage.label(hole)[1] != 1 or hole.mean() > 0.15:
        return False
    return bool(np.allclose((np.argwhere(hole).mean(axis=0) + 0.5) / mask.shape, 0.5, atol=0.1))


def has_unrecognized_marks(components: NDArray[np.float64], line: LineGeometry, text: str) -> bool:
    """Return whether the line has more raised symbols, `?` or `#` than `text` contains."""
    left, top, right, bottom, is_hash = components.T
    baseline = line.baseline + line.slope * (left - line.left)
    # In x-heights, with the origin on the baseline and y increasing upwards.
    boxes = np.array([left, right, baseline - bottom, baseline - top]) / line.x_height
    is_in_line = (boxes[2] < 1) & (boxes[3] > 0.1) & (boxes[3] < 2.2)
    left, right, min_y, max_y = boxes[:, is_in_line]
    width, height, center = right - left, max_y - min_y, (left + right)[:, None] / 2
    is_raised = (min_y > 0.25) & (max_y > 1.1) & (width > 0.45) & (height > 0.45)
    is_dot = (height < 0.45) & (width < 0.45) & (abs(min_y) < 0.2)
    is_above_dot = (is_dot & (left < right[:, None]) & (left[:, None] < right)).any(axis=1)
    is_accent = ((left < center) & (center < right) & (max_y <= min_y[:, None])).any(axis=1)
    detections = {
        "*": is_raised & ~is_above_dot & ~is_accent,
        "?": is_raised & is_above_dot,
        "#": (is_hash[is_in_line] > 0) & (height > 1.1),
    }
    return any(mask.sum() > text.count(mark) for mark, mask in detections.items())

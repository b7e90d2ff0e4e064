"""Accuracy on a crossed suite, by the language of each of the two texts."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from crosslingo.catalog.languages import get_language
from crosslingo.evaluation.estimates import describe_interval
from crosslingo.evaluation.samples import SuiteRows
from crosslingo.stats.intervals import compute_interval
from crosslingo.stats.jackknife import resample_totals
from crosslingo.stats.metrics import METRIC_RANGES


@dataclass(frozen=True)
class Cells:
    """Counts by the language of the first text and of the second, in the last two axes."""

    names: list[str]
    correct: np.ndarray
    """Seeds x groups x names x names."""
    total: np.ndarray
    """Groups x names x names."""

    @classmethod
    def from_correctness(cls, rows: SuiteRows, correctness: np.ndarray) -> Cells:
        """Count `correctness`, which is seeds x rows, by group and cell."""
        names, cell_indices = rows.language_pairs
        shape = rows.all_rows.group_count, len(names), len(names)
        bins = rows.all_rows.groups.astype(np.int64) * len(names) ** 2 + cell_indices
        total, *correct = (
            np.bincount(bins, weights, np.prod(shape)).reshape(shape).astype(np.float32)
            for weights in (None, *correctness)
        )
        return cls(names, np.stack(correct), total)

    def compute_accuracy(self) -> np.ndarray:
        """Return seeds x replicates x names x names; NaN for a cell without rows."""
        correct = np.stack([resample_totals(seed_counts) for seed_counts in self.correct])
        with np.errstate(invalid="ignore"):
            return correct / resample_totals(self.total)

    def select_seed(self, index: int) -> Cells:
        return Cells(self.names, self.correct[index : index + 1], self.total)

    def merge_by(self, attribute: str) -> Cells:
        """Pool the languages that have the same `attribute`: `family` or `script`."""
        values = [getattr(get_language(code), attribute) for code in self.names]
        names = sorted(set(values))
        membership = np.equal.outer(names, values).astype(np.float32)
        correct, total = (
            membership @ counts @ membership.T for counts in (self.correct, self.total)
        )
        return Cells(names, correct, total)

    def tabulate_cells(self, first_column: str, second_column: str) -> pl.DataFrame:
        """Return the accuracy and interval of each cell that has rows."""
        replicates = self.compute_accuracy()
        accuracy, low, high = compute_interval(replicates, METRIC_RANGES["accuracy"])
        cells = {
            first_column: np.repeat(self.names, len(self.names)),
            second_column: np.tile(self.names, len(self.names)),
            "accuracy": accuracy.ravel(),
            "low": low.ravel(),
            "high": high.ravel(),
            "n": self.total.sum(0).ravel(),
        }
        constants = {key: pl.lit(value) for key, value in describe_interval(replicates).items()}
        return pl.DataFrame(cells).filter(pl.col("n") > 0).with_columns(**constants)

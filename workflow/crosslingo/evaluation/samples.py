"""The rows of a suite in the form that is scored: class indices and group indices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from crosslingo.stats.jackknife import index_groups, resample_totals
from crosslingo.stats.metrics import count_classes, score_counts

UNANSWERED = -1
UNKNOWN_LANGUAGE = "und"


@dataclass(frozen=True)
class Sample:
    """Rows of a suite that get one score, such as all of them or those of one language."""

    row_indices: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    group_count: int

    def __len__(self) -> int:
        return len(self.row_indices)

    def score_predictions(
        self, predicted: np.ndarray, metrics: Iterable[str], skip_unanswered: bool = False
    ) -> dict[str, np.ndarray]:
        """Return each metric's observed value, followed by its jackknife replicates.

        `predicted` has a class index for every row of the suite.
        """
        predicted = predicted[self.row_indices]
        class_count = int(max(self.labels.max(), predicted.max())) + 1
        weights = predicted != UNANSWERED if skip_unanswered else None
        counts = count_classes(self.labels, predicted, class_count, self.groups, weights)
        empty_groups = np.zeros((self.group_count - len(counts), *counts.shape[1:]))
        totals = resample_totals(np.concatenate([counts, empty_groups]))
        return {metric: score_counts(metric, totals) for metric in metrics}


class SuiteRows:
    """The rows that one or more systems are scored on, in the order of their predictions."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame = frame
        self._class_indices: dict[str, int] = {}
        self.labels = self.encode_labels(frame["label"])
        self.group_ids = frame["group"].to_numpy()

    @property
    def class_count(self) -> int:
        """The number of classes that `encode_labels` has indexed so far."""
        return len(self._class_indices)

    def encode_labels(self, labels: pl.Series) -> np.ndarray:
        """Convert class names to indices, and null to `UNANSWERED`."""
        labels = labels.cast(pl.String)
        for name in sorted(labels.drop_nulls().unique()):
            self._class_indices.setdefault(name, len(self._class_indices))
        indices = labels.cast(pl.Enum(list(self._class_indices))).to_physical()
        return indices.cast(pl.Int16).fill_null(UNANSWERED).to_numpy()

    def select_sample(self, row_indices: np.ndarray) -> Sample:
        groups = index_groups(self.group_ids[row_indices])
        return Sample(row_indices, self.labels[row_indices], groups, int(groups.max()) + 1)

    def align_groups(self, samples: Sequence[Sample]) -> list[Sample]:
        """Give `samples` one index of groups, so that their replicates can be combined."""
        union = self.select_sample(np.concatenate([sample.row_indices for sample in samples]))
        offsets = np.cumsum([len(sample) for sample in samples])[:-1]
        return [
            replace(sample, groups=groups, group_count=union.group_count)
            for sample, groups in zip(samples, np.split(union.groups, offsets), strict=True)
        ]

    @cached_property
    def all_rows(self) -> Sample:
        return self.select_sample(np.arange(self.frame.height))

    @cached_property
    def by_language(self) -> dict[str, Sample]:
        """Each language's rows. A pair of texts in two languages belongs to neither."""
        rows = self.frame.with_row_index("row_index")
        if "pair_language" in rows.columns:
            rows = rows.filter(pl.col("language").eq_missing(pl.col("pair_language")))
        language = pl.col("language").fill_null(UNKNOWN_LANGUAGE)
        indices = rows.group_by(language).agg("row_index").sort("language")
        return {
            code: self.select_sample(row_indices.to_numpy())
            for code, row_indices in zip(*indices, strict=True)
        }

    @cached_property
    def language_pairs(self) -> tuple[list[str], np.ndarray]:
        """The sorted languages, and each row's index into the flattened matrix of their pairs."""
        columns = self.frame.select(pl.col("language", "pair_language").fill_null(UNKNOWN_LANGUAGE))
        codes = sorted({code for column in columns for code in column.unique()})
        axes = [column.cast(pl.Enum(codes)).to_physical().to_numpy() for column in columns]
        return codes, np.ravel_multi_index(axes, (len(codes), len(codes)))

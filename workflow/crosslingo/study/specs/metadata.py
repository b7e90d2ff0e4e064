"""The metadata types of the stages. Each manifest holds one instance."""

from typing import Literal

from crosslingo.study.specs.base import StoredModel, stored_as


class StageMetadata(StoredModel):
    device: str | None = stored_as("device", None)
    precision: str | None = stored_as("precision", None)
    warning: str | None = stored_as("warning", None)


class DownloadMetadata(StageMetadata):
    origin: str = stored_as("origin")
    commit: str | None = stored_as("commit", None)
    split_sizes: dict[str, int] = stored_as("splits", {})  # Row count by split; data sets only.


class RowCount(StoredModel):
    """A row of the `accounts` table."""

    split: str = stored_as("split")  # Empty for the result as a whole.
    event: Literal["read", "dropped", "used"] = stored_as("event")
    count: int = stored_as("count")
    reason: str | None = stored_as("reason", None)


class RowsMetadata(StageMetadata):
    """The metadata of the `read` stage, and of every stage that writes a corpus."""

    labels: tuple[str, ...] = stored_as("labels")  # The classes, sorted.
    row_counts: tuple[RowCount, ...] = stored_as("row_counts")


class SentenceListMetadata(StageMetadata):
    file_row_counts: tuple[int, ...] = stored_as("file_sizes")  # Indexed by file number.


class TranslateMetadata(StageMetadata):
    # By language: `sentences`, `retried`, `failed`, and a count for each check.
    check_counts: dict[str, dict[str, int]] = stored_as("checks")


class QualityScore(StoredModel):
    language: str = stored_as("language")
    bleu: float = stored_as("bleu")
    chrf: float = stored_as("chrf")
    signature: str = stored_as("signature")
    sentence_count: int = stored_as("n")


class QualityMetadata(StageMetadata):
    scores: tuple[QualityScore, ...] = stored_as("scores")


class EpochMetadata(StoredModel):
    epoch: int = stored_as("epoch")
    loss: float | None = stored_as("loss")
    scores: dict[str, float | None] = stored_as("scores")  # By selection.


class TrainMetadata(StageMetadata):
    epochs: tuple[EpochMetadata, ...] = stored_as("epochs")
    # By selection. Empty if training diverged in its first epoch.
    best_epochs: dict[str, int] = stored_as("best")
    diverged: bool = stored_as("diverged")
    truncated_count: int = stored_as("truncated")
    examples_per_second: float = stored_as("examples_per_second")

    def list_files(self) -> list[str]:
        """List the files that the model's directory must hold."""
        epochs = sorted(set(self.best_epochs.values()))
        return ["model.json", *(f"epoch-{epoch}.safetensors" for epoch in epochs)]


class ThresholdMetadata(StoredModel):
    normalization: str = stored_as("normalization")
    value: float = stored_as("value")


class LanguageModelMetadata(StageMetadata):
    # The rows without a prediction, by file name.
    too_long_counts: dict[str, int] = stored_as("too_long")
    unparsed_counts: dict[str, int] = stored_as("unparsed", {})
    thresholds: dict[str, ThresholdMetadata] = stored_as("thresholds", {})  # By selection.


class PredictMetadata(StageMetadata):
    truncated_counts: dict[str, int] = stored_as("truncated")  # By file name.

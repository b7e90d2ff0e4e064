"""The specs of the stages that score rows with a language model."""

from typing import Annotated

from crosslingo.study.base import EXCLUDE_FROM_HASH
from crosslingo.study.config.language_models import ModelSource
from crosslingo.study.specs.base import ArtifactRef, Spec, StoredModel, stored_as
from crosslingo.study.specs.systems import PredictionRequest
from crosslingo.study.tasks import Metric


class LanguageModelRef(StoredModel):
    """The settings that determine a model's responses. The server's URL is not hashed."""

    download: ArtifactRef | None = stored_as("download", None)
    use_chat_template: bool = stored_as("chat_template")
    served_name: str | None = stored_as("served_name", None)
    served_revision: str | None = stored_as("served_revision", None)
    # As JSON text, because the hashed form omits nulls.
    request_options: str | None = stored_as("request_options", None)
    source: Annotated[ModelSource, EXCLUDE_FROM_HASH] = stored_as("source")

    @property
    def label(self) -> str:
        return self.download.label if self.download else str(self.served_name).rpartition("/")[2]


class PromptTemplate(StoredModel):
    text: str = stored_as("text")  # With `{text}`, `{text_pair}` and `{labels}`.
    instruction: str = stored_as("instruction")
    # Pairs of label and word, in the order of `{labels}`. Empty: the labels themselves.
    label_words: tuple[tuple[str, str], ...] = stored_as("label_words")


class FewshotSample(StoredModel):
    training_rows: ArtifactRef = stored_as("training_rows")
    count: int = stored_as("count")
    seed: int = stored_as("seed")


class PromptSpec(Spec):
    stage = "prompt"
    model: LanguageModelRef = stored_as("model")
    template: PromptTemplate = stored_as("template")
    examples: FewshotSample | None = stored_as("examples", None)
    max_output_tokens: int | None = stored_as("max_output_tokens", None)  # For an endpoint.
    requests: tuple[PredictionRequest, ...] = stored_as("requests")

    @property
    def label(self) -> str:
        return f"{self.model.label} {self.examples.count if self.examples else 0}-shot"

    @property
    def uses_endpoint(self) -> bool:
        return self.model.download is None


class LikelihoodSpec(Spec):
    """The log-probability of each distinct sentence in `rows`, which all folds share."""

    stage = "likelihood"
    model: LanguageModelRef = stored_as("model")
    rows: tuple[ArtifactRef, ...] = stored_as("rows")

    @property
    def label(self) -> str:
        return self.model.label


class ThresholdSpec(Spec):
    """Judgements from the result of a `LikelihoodSpec`."""

    stage = "threshold"
    scores: ArtifactRef = stored_as("scores")
    preferred_label: str = stored_as("preferred_label")
    other_label: str = stored_as("other_label")
    # None where only minimal pairs are judged.
    training_rows: ArtifactRef | None = stored_as("training_rows", None)
    validation_sets: dict[str, ArtifactRef] = stored_as("validation_sets")  # By selection.
    metric: Metric = stored_as("metric")
    requests: tuple[PredictionRequest, ...] = stored_as("requests")

    @property
    def label(self) -> str:
        return self.scores.label

"""The specs of the stages that train and predict."""

from typing import Annotated, Literal

from crosslingo.study.base import EXCLUDE_FROM_HASH, hash_json
from crosslingo.study.specs.base import ArtifactRef, Spec, StoredModel, stored_as
from crosslingo.study.tasks import Metric

# The selection of a model with no validation set: its last epoch.
FINAL_SELECTION = "final"


class Hyperparameters(StoredModel):
    preset: Literal["transformers"] = stored_as("preset")
    epochs: int = stored_as("epochs")
    batch_size: int = stored_as("batch_size")
    learning_rate: float = stored_as("learning_rate")
    max_tokens: int | None = stored_as("max_tokens")  # None: the encoder's limit.
    weight_decay: float = stored_as("weight_decay")
    warmup: float = stored_as("warmup")
    class_weights: bool = stored_as("class_weights")
    metric: Metric = stored_as("metric")
    seed: int = stored_as("seed")
    lora_rank: int | None = stored_as("lora_rank", None)


class Tracking(StoredModel):
    """The experiment trackers that receive a model's training curves, and its names there."""

    trackers: tuple[str, ...] = stored_as("trackers")
    study_name: str = stored_as("study")
    run_name: str = stored_as("run")
    model_name: str = stored_as("model")


class TrainSpec(Spec):
    """The classes are the `labels` in the metadata of the training rows' result."""

    stage = "train"
    encoder: ArtifactRef = stored_as("encoder")
    # Several files only for a final model.
    training_rows: tuple[ArtifactRef, ...] = stored_as("training_rows")
    # By selection name. The best epoch on each is kept.
    validation_sets: dict[str, ArtifactRef] = stored_as("validation_sets")
    second_text_only: bool = stored_as("second_text_only")
    hyperparameters: Hyperparameters = stored_as("hyperparameters")
    tracking: Annotated[Tracking | None, EXCLUDE_FROM_HASH] = stored_as("tracking", None)

    @property
    def label(self) -> str:
        return f"{self.encoder.label} seed {self.hyperparameters.seed}"


class ImportModelSpec(Spec):
    """A checkpoint that is already fine-tuned, with its classes matched to a corpus's."""

    stage = "adopt"
    model: ArtifactRef = stored_as("model")
    classes: ArtifactRef = stored_as("classes")  # A result whose metadata has `labels`.
    label_mapping: dict[str, str] = stored_as("label_mapping")
    max_tokens: int | None = stored_as("max_tokens")

    @property
    def label(self) -> str:
        return self.model.label


class PredictionRequest(StoredModel):
    """Rows to predict, with the epoch that was best on the validation set named `selection`."""

    rows: ArtifactRef = stored_as("rows")
    selection: str = stored_as("selection", "dev")
    # For translate-test: the texts that the model reads in place of those of `rows`.
    inputs: ArtifactRef | None = stored_as("inputs", None)

    @property
    def file_name(self) -> str:
        return f"{hash_json(self.dump_hashed_fields())}.parquet"


class PredictSpec(Spec):
    stage = "predict"
    model: ArtifactRef = stored_as("model")  # A `TrainSpec` or `ImportModelSpec` result.
    requests: tuple[PredictionRequest, ...] = stored_as("requests")

    @property
    def label(self) -> str:
        return self.model.label


class ControlSpec(Spec):
    stage = "control"
    method: Literal["majority", "char-ngram"] = stored_as("method")
    training_rows: ArtifactRef = stored_as("training_rows")
    requests: tuple[PredictionRequest, ...] = stored_as("requests")
    class_weights: bool = stored_as("class_weights")

    @property
    def label(self) -> str:
        return self.method

"""The systems of a section, and the comparisons between them."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from crosslingo.study.base import DISTINCT, ONE_OR_MORE, ConfigModel
from crosslingo.study.config.types import Name, Names, Seeds, Sizes, TokenLimit

Tracker = Literal["tensorboard", "wandb"]


class Run(ConfigModel):
    """Models to fine-tune: one for each corpus, fold, seed and setting."""

    encoder: str
    """A catalogue name, a hub id or a directory."""
    name: Name | None = None
    """What tables call the run. Default: the encoder, and the settings that set it apart."""
    train_on: Names | None = None
    """Corpora to train on, one model each. Default: the section's `corpus`, or its only one."""
    evaluate_on: Names | None = None
    """Corpora whose test sets score it. Default: all."""
    seeds: Seeds | None = None
    """Replaces the study's seeds for this run."""
    training_preset: Literal["transformers"] = "transformers"
    """How to fine-tune. `transformers` is the method of the Trainer and of both papers."""
    epochs: PositiveInt = 5
    """Passes over the training rows. The best one is selected on dev."""
    learning_rate: Annotated[tuple[PositiveFloat, ...], ONE_OR_MORE, DISTINCT] | None = None
    """AdamW's peak rate, which decays linearly. A list is a sweep, selected on dev. Default: 2e-5,
    or 2e-4 with `lora_rank`."""
    batch_size: Sizes | None = None
    """Rows in a step. A list is a sweep. Default: 32, or 64 for `acceptability`."""
    max_tokens: TokenLimit | None = None
    """Longer examples are truncated, and counted. Default: the encoder's limit for
    `classification`, and 128 otherwise."""
    weight_decay: Annotated[float, Field(ge=0)] = 0
    """Above 0, every embedding row is trained, which is slower."""
    warmup: Annotated[float, Field(ge=0, lt=1)] = 0
    """The share of steps over which the rate rises."""
    class_weights: bool | None = None
    """Weigh the loss by the inverse of each class's share. Default: only for `acceptability`."""
    lora_rank: Annotated[int, Field(ge=1, le=1024)] | None = None
    """Train and store only LoRA adapters of this rank, which suits large models and decoders."""
    hypothesis_only: bool = False
    """A control that sees only the second text of a pair."""
    translate_test: bool = False
    """Predict test rows after the section's `translators` put them into the training language."""
    final_model: bool = False
    """Also fit one model on all the labelled rows, for `export` and `predict`. It is not scored."""
    report_to: Annotated[tuple[Tracker, ...], ONE_OR_MORE, DISTINCT] | None = None
    """Also send [training curves](../docs/running.md#training-curves) to these trackers."""

    @model_validator(mode="after")
    def _check_final_model(self) -> Self:
        if self.final_model and max(len(self.learning_rate or ()), len(self.batch_size or ())) > 1:
            raise ValueError(
                "`final_model` has no dev rows to select a setting on. Add a run with the "
                "`learning_rate` and `batch_size` that the sweep selected"
            )
        return self


class Checkpoint(ConfigModel):
    """A model that is already fine-tuned, scored with no training. A string stands for `path`."""

    path: str
    """A catalogue name, a hub id or a directory."""
    labels: dict[str, str] = Field(default_factory=dict)
    """Its class names to ours, where they differ: `{LABEL_0: entailment}`."""
    max_tokens: TokenLimit | None = None
    """Longer examples are truncated, and counted. The default is that of a run."""


class Comparison(ConfigModel):
    """A question that the study asks of two systems, on the same rows."""

    systems: Annotated[Names, Field(min_length=2, max_length=2)]
    """The two runs, as `scores.tsv` names them. The difference is the first minus the second."""
    description: str | None = None
    """The question, for the report."""
    corpus: str | None = None
    """The corpus to compare them on. Default: each that scores both."""
    equivalence_margin: Annotated[float, Field(gt=0, lt=1)] | None = None
    """The largest difference that does not matter, as a fraction. It allows `equivalent`."""

    def includes_corpus(self, name: str) -> bool:
        """`out-of-domain` stands for both of its protocols."""
        return self.corpus in (None, name) or (
            self.corpus == "out-of-domain" and name.startswith(self.corpus)
        )

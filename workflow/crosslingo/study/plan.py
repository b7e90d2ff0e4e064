"""A plan: the results that a study requires, with their display names."""

from functools import cached_property
from typing import Literal

from pydantic import Field

from crosslingo.study.base import FrozenModel, hash_json
from crosslingo.study.config.study import Study
from crosslingo.study.specs.base import ArtifactRef, FileRef
from crosslingo.study.specs.corpora import Splits
from crosslingo.study.specs.systems import PredictionRequest
from crosslingo.study.tasks import Task

# The names of the corpora that a section's `corpus`, `out_of_domain` and `gold` stand for.
IN_DOMAIN = "in-domain"
OUT_OF_DOMAIN = "out-of-domain"
GOLD = "gold"
# The two protocols that score on `out_of_domain`.
OUT_OF_DOMAIN_HALF = "out-of-domain-1"  # Fold 1's model, selected on the other half.
OUT_OF_DOMAIN_WHOLE = "out-of-domain-2"  # The fold that is best on dev.

type Suite = Literal["dev", "test", "mismatched", "gold", "gold-dev", "ood"]


class EvaluationSet(FrozenModel):
    """Rows that count towards one score. With swapped halves, a fold's test score has two."""

    corpus: str
    suite: Suite
    request: PredictionRequest
    # How the predictions of a run's folds make one score: each fold predicts other rows (`pool`),
    # all predict the same rows (`average`), or only the fold that is best on dev counts (`best`).
    fold_aggregation: Literal["pool", "average", "best"] | None = None


class System(FrozenModel):
    """A predictor: a fine-tuned model, a control, a checkpoint or a language model."""

    task: str
    run: str
    # A hypothesis-only model is a control.
    kind: Literal["model", "control", "checkpoint", "language_model"]
    encoder: str
    train_on: str | None = None
    seed: int | None = None
    fold: int | None = None
    setting: str | None = None  # The hyperparameter values; sweeps only.
    num_fewshot: int | None = None  # Prompted language models only.
    training_rows: ArtifactRef | None = None
    trained_model: ArtifactRef | None = None
    predictions: ArtifactRef
    evaluation_sets: tuple[EvaluationSet, ...]


class PlannedCorpus(FrozenModel):
    # `train`, `dev`, `test` and `mismatched`, where it has them. A cross-validated corpus has
    # `1-train`, `1-dev`, `1-test` and so on, `all`, and a `test` with a `fold` column.
    splits: Splits
    fold_count: int | None = None
    split_method: Literal["predefined", "divided", "cross-validated"]  # `divided`: from `matched`.
    parents: tuple[str, ...] = ()
    family: str | None = None  # The entry that made it, through `train_size` or `per_language`.
    train_size: int | None = None
    languages: tuple[str, ...] = ()  # Empty if unknown until the rows are read.
    source_language: str | None = None  # Translated corpora only.
    held_out_languages: tuple[str, ...] = ()
    translators: dict[str, str] = Field(default_factory=dict)  # Names, by language.
    translations: tuple[ArtifactRef, ...] = ()  # The shards that it, or its parent, reads.
    licences: tuple[str, ...] = ()
    category_names: dict[str, str] = Field(default_factory=dict)

    def get_split(self, split: str, fold: int | None) -> ArtifactRef:
        return self.splits[f"{fold}-{split}" if fold else split]


class PlannedSection(FrozenModel):
    task: Task  # With the section's `metric` first.
    corpora: dict[str, PlannedCorpus]  # With `in-domain` and `out-of-domain`; not `gold`.
    gold_rows: dict[Suite, ArtifactRef]  # The items of each gold suite, before crossing.
    qualities: dict[str, ArtifactRef]  # By translator.
    final_models: dict[str, ArtifactRef]  # By run.
    annotations: FileRef | None
    frequency_list: FileRef | None
    result_ids: tuple[str, ...]


class Plan(FrozenModel):
    study: Study
    sections: dict[str, PlannedSection]  # By task.
    systems: tuple[System, ...]
    results: dict[str, str]  # Result ids by display name, each after its dependencies.
    missing: dict[str, str]  # The remedy for each system that cannot run, by display name.
    input_paths: tuple[str, ...] = ()  # The user's files, which no step may overwrite or delete.
    # The results that send requests to an endpoint, and the rows needed to count the requests.
    endpoint_results: tuple[str, ...] = ()
    usage_inputs: tuple[str, ...] = ()

    @cached_property
    def json_text(self) -> str:
        return self.model_dump_json(by_alias=True, exclude_unset=True)

    @cached_property
    def id(self) -> str:
        return hash_json(self.json_text)

    def list_results(self, *stages: str) -> list[str]:
        result_ids = dict.fromkeys(self.results.values())
        return [result_id for result_id in result_ids if result_id.partition("/")[0] in stages]

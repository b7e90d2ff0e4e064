"""The stage registry: each stage's settings for the job runner, the rules and `clean`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from crosslingo.store.caches import (
    get_language_model_cache_id,
    get_prediction_cache_id,
    get_translation_cache_id,
)
from crosslingo.study.specs import corpora, language_models, sources, systems, translation
from crosslingo.study.specs.base import Spec
lazy from crosslingo.store import Store

type Predicate = Callable[[Any], bool]  # Takes a spec of the stage.


@dataclass(frozen=True)
class Stage:
    spec_type: type[Spec]
    # `module:function` in `crosslingo.jobs`, imported only by the job: some imports take seconds.
    function: str
    # `check`: cheap, and may find an error in the user's data, so it precedes every costly job.
    # `data`: any other stage that prepares rows. `system`: its failure affects one system only.
    kind: Literal["check", "data", "system"] = "data"
    rule: str | None = None  # Default: the stage's name.
    # A costly stage's jobs go to a cluster's queue, unless `is_unqueued` holds for their spec.
    is_costly: bool = False
    is_unqueued: Predicate | None = None
    uses_gpu: Predicate = lambda spec: False
    # A conservative estimate for one GPU and a model of 300 million parameters.
    rows_per_second: float | None = None
    mb_per_million_parameters: int = 0
    get_cache_id: Callable[[Store, Any], str | None] = lambda store, spec: None

    @property
    def rule_name(self) -> str:
        return self.rule or self.spec_type.stage

    def is_queued(self, spec: Spec) -> bool:
        return self.is_costly and not (self.is_unqueued and self.is_unqueued(spec))


STAGES = frozendict(
    (stage.spec_type.stage, stage)
    for stage in (
        Stage(sources.DownloadSpec, "download:download_resource", "check"),
        Stage(sources.ReadSpec, "read:read_rows", "check"),
        Stage(corpora.SplitSpec, "splits:split_corpus", "check"),
        Stage(corpora.FoldsSpec, "splits:split_folds", "check", rule="make_folds"),
        Stage(corpora.HalvesSpec, "splits:split_halves", "check"),
        Stage(corpora.DecontaminateSpec, "evaluation_sets:decontaminate_splits", "check"),
        Stage(corpora.InterleaveSpec, "derivation:interleave_table", "check"),
        Stage(corpora.GridSpec, "evaluation_sets:build_grid", "check"),
        Stage(corpora.SampleSpec, "derivation:sample_training_rows", "check"),
        Stage(corpora.DeriveSpec, "derivation:derive_corpus", "check"),
        Stage(corpora.ConcatSpec, "derivation:concatenate_corpora", "check"),
        Stage(translation.SentenceListSpec, "sentences:write_sentence_list"),
        Stage(
            translation.ConvertSpec,
            "translation:convert_translator",
            is_costly=True,
            mb_per_million_parameters=14,
        ),
        Stage(
            translation.TranslateSpec,
            "translation:translate_shard",
            is_costly=True,
            # A table takes seconds, and a web service needs the login node's network.
            is_unqueued=lambda spec: bool(spec.translator.table or spec.translator.is_web_service),
            uses_gpu=lambda spec: spec.translator.model is not None,
            rows_per_second=50,
            mb_per_million_parameters=8,
            get_cache_id=get_translation_cache_id,
        ),
        Stage(translation.TranslatedCorpusSpec, "translation:build_translated_corpus"),
        Stage(translation.TranslatedTestSpec, "translation:build_translated_test"),
        Stage(translation.QualitySpec, "translation:measure_quality"),
        Stage(
            systems.ImportModelSpec, "import_model:import_model", "check", rule="adopt_checkpoint"
        ),
        Stage(
            systems.TrainSpec,
            "models:train_model",
            "system",
            is_costly=True,
            uses_gpu=lambda spec: True,
            rows_per_second=300,
            mb_per_million_parameters=24,
        ),
        Stage(
            systems.PredictSpec,
            "models:predict_requests",
            "system",
            is_costly=True,
            uses_gpu=lambda spec: True,
            rows_per_second=1500,
            mb_per_million_parameters=10,
            get_cache_id=get_prediction_cache_id,
        ),
        Stage(
            language_models.PromptSpec,
            "prompting:prompt_model",
            "system",
            is_costly=True,
            is_unqueued=lambda spec: spec.uses_endpoint,
            uses_gpu=lambda spec: not spec.uses_endpoint,
            rows_per_second=300,
            mb_per_million_parameters=6,
            get_cache_id=get_language_model_cache_id,
        ),
        Stage(
            language_models.LikelihoodSpec,
            "likelihood:score_likelihoods",
            "system",
            is_costly=True,
            uses_gpu=lambda spec: True,
            rows_per_second=300,
            mb_per_million_parameters=6,
            get_cache_id=get_language_model_cache_id,
        ),
        Stage(language_models.ThresholdSpec, "likelihood:apply_threshold", "system"),
        Stage(systems.ControlSpec, "controls:run_control", "system"),
    )
)


def uses_gpu(spec: Spec) -> bool:
    return STAGES[spec.stage].uses_gpu(spec)

"""Planning which translator serves each language, and in how many jobs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import ceil

from crosslingo.errors import UserError, suggest_name
from crosslingo.study.config.data import Data
from crosslingo.study.config.translators import (
    NeuralTranslator,
    PromptedTranslator,
    Table,
    Translator,
    load_catalog_translators,
)
from crosslingo.study.planning.model_sources import (
    estimate_model_size,
    parse_million_parameters,
    plan_model_source,
)
from crosslingo.study.planning.planner import Planner
from crosslingo.study.planning.sources import plan_parallel_text
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.translation import (
    CHECKS_VERSION,
    ConvertSpec,
    SentenceListSpec,
    TextOrigin,
    TranslateSpec,
    TranslatorSpec,
)

SENTENCES_PER_SHARD = 50_000


def get_translator(planner: Planner, config_key: str, name: str) -> Translator:
    translators = load_catalog_translators() | planner.study.catalog.translators
    if name not in translators:
        hint = suggest_name(name, translators)
        raise UserError(f"{config_key}: unknown translator `{name}`. {hint}")
    return translators[name]


def assign_translators(
    planner: Planner, config_key: str, names: Sequence[str], source: str, targets: Iterable[str]
) -> dict[str, str]:
    """Map each target language to the first of `names` that covers it."""
    translators = {name: get_translator(planner, config_key, name) for name in names}
    assigned_names = {}
    for target in targets:
        if not (covering_names := _list_covering_translators(translators, source, target)):
            alternatives = ", ".join(
                _list_covering_translators(load_catalog_translators(), source, target)
            )
            remedy = (
                f"one of {alternatives}" if alternatives else "an entry of `catalog.translators`"
            )
            hint = "" if names else " To select rows and not translate, use `filter_languages`."
            raise UserError(
                f"{config_key}: no translator covers {source} to `{target}` "
                f"(listed: {', '.join(names) or 'none'}). Add {remedy} to `translators`.{hint}"
            )
        assigned_names[target] = covering_names[0]
    return assigned_names


def _list_covering_translators(
    translators: Mapping[str, Translator], source: str, target: str
) -> list[str]:
    return [name for name, settings in translators.items() if settings.covers(source, target)]


def _estimate_million_parameters(model_name: str) -> int:
    default = 100 if re.search("small|opus-mt", model_name) else 600
    return parse_million_parameters(model_name) or default


def plan_translator(planner: Planner, name: str, source: str, target: str) -> TranslatorSpec:
    config_key = f"translator {name}"
    settings, model, table = get_translator(planner, config_key, name), None, None
    if isinstance(settings, Table):
        data = Data.model_validate({"path": settings.path, "split": settings.split})
        table = plan_parallel_text(planner, config_key, data, hub_split="train")
    else:
        # Only these two languages' codes, so that adding another's invalidates nothing.
        codes = {code: settings.codes[code] for code in (source, target) if code in settings.codes}
        settings = settings.model_copy(update={"codes": codes})
    if isinstance(settings, NeuralTranslator):
        model_name = settings.get_model_name(source, target)
        download = planner.plan_model_download(config_key, model_name, settings.revision)
        million_parameters = _estimate_million_parameters(model_name)
        model = planner.add_spec(
            f"convert {model_name}", ConvertSpec(model=download), 0, million_parameters
        )
    language_model = None
    if isinstance(settings, PromptedTranslator):
        language_model = plan_model_source(planner, config_key, settings)
        model = language_model.download
    return TranslatorSpec(
        settings=settings,
        source_language=source,
        model=model,
        table=table,
        language_model=language_model,
        output_version=TranslateSpec.version if TranslateSpec.version > 1 else None,
        checks_version=CHECKS_VERSION,
    )


def plan_translators(
    planner: Planner, assigned_names: Mapping[str, str], source: str
) -> dict[str, TranslatorSpec]:
    return {
        target: plan_translator(planner, name, source, target)
        for target, name in assigned_names.items()
    }


def plan_shards(
    planner: Planner,
    display_name: str,
    translators: Mapping[str, TranslatorSpec],
    origin: TextOrigin,
    sentences_per_language: float,
) -> tuple[ArtifactRef, ...]:
    targets_by_cache = defaultdict(list)
    for target, translator in sorted(translators.items()):
        targets_by_cache[translator.cache_id].append(target)
    shards = []
    for targets in map(tuple, targets_by_cache.values()):
        translator, sentence_count = translators[targets[0]], sentences_per_language * len(targets)
        # Shards of a web service would multiply its rate limit, and a table needs none.
        is_sharded = not (translator.table or translator.is_web_service)
        shard_count = max(1, ceil(sentence_count / SENTENCES_PER_SHARD)) if is_sharded else 1
        sentence_list = None
        if shard_count > 1:
            list_spec = SentenceListSpec(
                origin=origin, source_language=translator.source_language, target_languages=targets
            )
            sentence_list = planner.add_spec(f"sentences of {display_name}", list_spec)
        model = translator.model
        model_size = planner.job_sizes[model.result_id].million_parameters if model else 0
        if translator.language_model:
            model_size = estimate_model_size(planner, translator.language_model.source)
        for shard_index in range(shard_count):
            spec = TranslateSpec(
                translator=translator,
                target_languages=targets,
                origin=origin,
                shard_index=shard_index,
                shard_count=shard_count,
                sentence_list=sentence_list,
            )
            shard_name = f"translate {display_name} by {spec.label}"
            shards.append(
                planner.add_spec(shard_name, spec, ceil(sentence_count / shard_count), model_size)
            )
    return tuple(shards)

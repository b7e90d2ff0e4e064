"""Planning the gold set's suites, and the measurement of translation quality against it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from crosslingo.errors import UserError
from crosslingo.study.config.data import Data, Gold
from crosslingo.study.plan import PlannedCorpus
from crosslingo.study.planning.context import Origin, SectionContext, list_seen_rows
from crosslingo.study.planning.datasets import HUB_SPLITS, DatasetPlanner, plan_decontamination
from crosslingo.study.planning.sources import get_dataset_name
from crosslingo.study.planning.translation import plan_shards, plan_translators
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.corpora import GridSpec, OverlapCheck
from crosslingo.study.specs.translation import QualitySpec

# For estimates. XNLI has 15 languages, and 1.4 distinct sentences for each pair.
USUAL_LANGUAGE_COUNT = 15
SENTENCES_PER_ITEM = 1.4


class GoldSplit(NamedTuple):
    items: ArtifactRef  # A row for each item and language.
    grid: ArtifactRef
    parallel_text: ArtifactRef
    languages: tuple[str, ...]  # Empty if unknown until the rows are read.


def _get_gold_data(config_key: str, gold: Gold, split: Literal["dev", "test"]) -> Data:
    if data := getattr(gold, split):
        return gold.apply_defaults(data)
    if not get_dataset_name(gold.test):
        raise UserError(
            f"{config_key}: `transfer_splits` lists dev, but the gold set has no dev split. "
            "Give one as `gold: {test: FILE, dev: FILE}`."
        )
    return gold.apply_defaults(gold.test).model_copy(update={"split": HUB_SPLITS[split]})


def plan_gold_split(
    context: SectionContext,
    split: Literal["dev", "test"],
    corpora: Iterable[PlannedCorpus],
    training_origins: Sequence[Sequence[Origin]],
) -> GoldSplit:
    planner, section, source = context.planner, context.section, context.source_language
    assert section.gold
    config_key = f"{context.task.name}.gold.{split}"
    languages = planner.resolve_languages(
        f"{context.task.name}.gold_languages", section.gold_languages
    )
    # The source language is read too, since overlap with the training rows shows there.
    read_languages = tuple(sorted({source, *languages})) if languages else None
    reader = DatasetPlanner(context, config_key, None, read_languages, read_languages, True)
    data = _get_gold_data(config_key, section.gold, split)
    sources = reader.plan_sources(data, "test", HUB_SPLITS[split])
    rows = reader.plan_test_set(config_key, "test", sources)
    planner.row_estimates[rows] = sources[0].row_estimate
    items = plan_decontamination(
        context,
        config_key,
        {"test": rows},
        [OverlapCheck(test_rows=rows, seen_rows=list_seen_rows(training_origins))],
        training_origins,
        max_rows=context.get_max_rows("gold"),
    )["test"]
    spec = GridSpec(
        rows=items,
        source_language=source,
        languages=languages or _list_study_languages(corpora) or None,
        require_languages=bool(languages),
        is_crossed=split == "test",
    )
    item_count = planner.row_estimates[items]
    language_count = min(len(spec.languages or ()) or USUAL_LANGUAGE_COUNT, USUAL_LANGUAGE_COUNT)
    cell_count = language_count ** (2 if spec.is_crossed else 1)
    estimates = {"grid": item_count * cell_count, "parallel": item_count}
    files = planner.add_corpus_spec(f"{config_key} grid", spec, estimates)
    return GoldSplit(items, files["grid"], files["parallel"], spec.languages or ())


def _list_study_languages(corpora: Iterable[PlannedCorpus]) -> tuple[str, ...]:
    """List the languages of the corpora that have machine-translated rows."""
    languages: set[str | None] = set()
    for corpus in corpora:
        if corpus.translators or corpus.held_out_languages:
            languages |= {*corpus.languages, *corpus.held_out_languages, corpus.source_language}
    return tuple(sorted(filter(None, languages)))


def plan_qualities(
    context: SectionContext, corpora: Iterable[PlannedCorpus], references: ArtifactRef
) -> dict[str, ArtifactRef]:
    """Plan the BLEU and chrF of each translator, from the section's source language."""
    planner, source = context.planner, context.source_language
    assigned_names: dict[str, dict[str, str]] = defaultdict(dict)
    for corpus in corpora:
        for language, name in (
            corpus.translators.items() if corpus.source_language == source else ()
        ):
            assigned_names[name][language] = name
    qualities = {}
    for name in sorted(assigned_names):
        translators = plan_translators(planner, assigned_names[name], source)
        share_with_references = min(1, (USUAL_LANGUAGE_COUNT - 1) / len(translators))
        sentences_per_language = (
            SENTENCES_PER_ITEM * planner.row_estimates[references] * share_with_references
        )
        spec = QualitySpec(
            translators=translators,
            translations=plan_shards(
                planner, "references", translators, references, sentences_per_language
            ),
            references=references,
            tokenizer=context.section.bleu_tokenizer,
        )
        qualities[name] = planner.add_spec(f"quality of {name}", spec)
    return qualities

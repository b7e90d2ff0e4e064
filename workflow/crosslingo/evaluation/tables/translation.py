"""Machine translation quality: automatic metrics, output checks and human validation."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from crosslingo.errors import UserError
from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.table import Column, Row, Topic, declare_table
from crosslingo.study.hashing import list_files
from crosslingo.study.specs.metadata import QualityMetadata, TranslateMetadata
from crosslingo.translation.checks import CHECKS
lazy from crosslingo.annotation.agreement import score_sheets

TRANSLATOR = Column(str, "The translator's name in the catalogue.")
QUALITY_COLUMNS = frozendict(
    bleu=Column(float, "BLEU against the reference translations, from 0 to 100."),
    chrf=Column(float, "chrF against the reference translations, from 0 to 100."),
)


@declare_table(
    "translation_quality",
    title="Translation quality",
    topic=Topic.TRANSLATION,
    row="translator and language",
    description="Machine translations of the gold or `parallel` texts against human ones.",
    columns=define_columns(
        "translator language bleu chrf signature n task",
        **QUALITY_COLUMNS,
        translator=TRANSLATOR,
        signature=Column(str, "SacreBLEU's record of its settings."),
        n=Column(int, "The number of sentences."),
    ),
)
def compute_translation_quality(evaluation: Evaluation) -> Iterator[Row]:
    for task, section in evaluation.plan.sections.items():
        for translator, quality in section.qualities.items():
            if evaluation.results.is_finished(quality.result_id):
                for score in evaluation.store.read_metadata(quality, QualityMetadata).scores:
                    keys = {"task": task, "translator": translator, "n": score.sentence_count}
                    yield keys | dict(score)


@declare_table(
    "translation_checks",
    title="Checks on translations",
    topic=Topic.TRANSLATION,
    row="corpus and language",
    description="Failed translations, by the first check that they fail. A derived corpus has "
    "its parent's counts.",
    columns=define_columns(
        "corpus translator language sentences retried failed",
        *CHECKS,
        "task",
        translator=TRANSLATOR,
        sentences=Column(int, "The number of sentences that were translated."),
        retried=Column(int, "Those that were translated a second time."),
        failed=Column(int, "Those that have no usable translation."),
        **{check: Column(int, "Those that failed this check.") for check in CHECKS},
    ),
)
def compute_translation_checks(evaluation: Evaluation) -> Iterator[Row]:
    for task, section in evaluation.plan.sections.items():
        for name, corpus in sorted(section.corpora.items()):
            totals: dict[str, Counter[str]] = defaultdict(Counter)
            for shard in corpus.translations:
                if evaluation.results.is_finished(shard.result_id):
                    metadata = evaluation.store.read_metadata(shard, TranslateMetadata)
                    for language, counts in metadata.check_counts.items():
                        totals[language].update(counts)
            # A derived corpus may lack some of its parent's languages.
            for language in sorted(totals.keys() & corpus.translators.keys()):
                keys = {"task": task, "corpus": name, "language": language}
                yield {**keys, "translator": corpus.translators[language], **totals[language]}


@declare_table(
    "human_validation",
    title="Human validation",
    topic=Topic.TRANSLATION,
    row="language of the filled sheets, and `overall`",
    description="How often annotators recover the label from the translated texts.",
    columns=define_columns(
        "task language annotators left_out n agreement",
        annotators=Column(int, "The number of annotators who count."),
        left_out=Column(int, "The number of annotators with an excluded sheet."),
        n=Column(int, "The number of answers."),
        agreement=Column(float, "The share of answers that equal the label."),
    ),
)
def compute_human_validation(evaluation: Evaluation) -> Iterator[Row]:
    for section in evaluation.plan.sections.values():
        if section.annotations:
            try:
                sheets = list_files(evaluation.store.locate_file(section.annotations))
                yield from score_sheets(sheets).iter_rows(named=True)
            except UserError as error:
                evaluation.missing["Human validation"] = str(error)

"""Descriptive statistics of the corpora."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from crosslingo.corpora.frequency import Frequencies, load_frequencies
from crosslingo.corpora.statistics import index_slices
from crosslingo.errors import UserError
from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.table import Column, Row, Topic, declare_table

COMMON_WORD_COUNT = 5000
SPLIT_COLUMNS = frozendict(
    split=Column(str, "`train`, `dev`, `test` or `mismatched`; `all` if it is cross-validated."),
    count=Column(int, "The number of rows."),
    share=Column(float, "Their share of the split."),
)


def _iterate_splits(evaluation: Evaluation) -> Iterator[tuple[Row, pl.LazyFrame]]:
    for task, section in evaluation.plan.sections.items():
        for name, corpus in section.corpora.items():
            for split, scan in evaluation.results.scan_splits(corpus).items():
                yield {"task": task, "corpus": name, "split": split}, scan


def _count_values(scan: pl.LazyFrame, *columns: str) -> list[Row]:
    if not scan.collect_schema().keys() >= {*columns}:
        return []
    counts = scan.group_by(columns).len("count").collect()
    shares = counts.with_columns(share=pl.col("count") / pl.sum("count"))
    return shares.drop_nulls().sort(columns).to_dicts()


@declare_table(
    "distributions",
    title="Languages, labels and genres",
    topic=Topic.DATA,
    row="corpus, split and value",
    description="How the rows of each split are distributed.",
    columns=define_columns(
        "corpus split by value count share task",
        **SPLIT_COLUMNS,
        by=Column(
            str,
            "`language`, `pair_language` (for `nli`: `premise_language`, `hypothesis_language`), "
            "`label` or `genre`.",
        ),
        value=Column(str, "The language, label or genre."),
    ),
)
def compute_distributions(evaluation: Evaluation) -> Iterator[Row]:
    for keys, scan in _iterate_splits(evaluation):
        column_names = evaluation.plan.sections[keys["task"]].task.column_names
        for column in ("language", "pair_language", "label", "genre"):
            for row in _count_values(scan, column):
                yield keys | row | {"by": column_names.get(column, column), "value": row[column]}


@declare_table(
    "pair_distribution",
    title="Pairs of languages in the corpora",
    topic=Topic.DATA,
    row="corpus of text pairs, split and pair of languages",
    description="How often each combination of languages occurs.",
    columns=define_columns(
        "corpus split premise_language hypothesis_language count share task",
        **SPLIT_COLUMNS,
        premise_language=Column(str, "The language of the first text."),
        hypothesis_language=Column(str, "The language of the second text."),
    ),
)
def compute_pair_distribution(evaluation: Evaluation) -> Iterator[Row]:
    for keys, scan in _iterate_splits(evaluation):
        for row in _count_values(scan, "language", "pair_language"):
            language_columns = {
                "premise_language": row["language"],
                "hypothesis_language": row["pair_language"],
            }
            yield keys | row | language_columns


def _iterate_single_text_corpora(evaluation: Evaluation) -> Iterator[tuple[str, str, pl.DataFrame]]:
    for task, name, scan in evaluation.results.scan_original_corpora():
        if "text_pair" not in scan.collect_schema():
            yield task, name, scan.collect()


def _load_frequencies(evaluation: Evaluation, task: str, rows: pl.DataFrame) -> Frequencies | None:
    """Return None, with a remedy in `evaluation.missing`, if no word list suits `rows`."""
    languages = rows["language"].drop_nulls().unique().to_list()
    frequency_list = evaluation.plan.sections[task].frequency_list
    if len(languages) > 1:
        return None
    if not (languages or frequency_list):
        remedy = f"Set `{task}.language`."
    else:
        try:
            path = evaluation.store.locate_file(frequency_list) if frequency_list else None
            return load_frequencies(next(iter(languages), "und"), path)
        except UserError as error:
            remedy = f"{error} The study's key is `{task}.frequency_list`."
    evaluation.missing["The share of common words"] = remedy
    return None


@declare_table(
    "corpus_statistics",
    title="Corpus statistics",
    topic=Topic.DATA,
    row="slice of a corpus of single texts",
    description=(
        "Words are counted for acceptability only. Chinese needs the package `jieba` for that, and "
        "Japanese and Korean need MeCab. Thai, Lao, Khmer, Burmese and Tibetan have no tokenizer. "
        "Without one, the statistics of words are empty, and `missing` says what to install."
    ),
    columns=define_columns(
        "corpus by value sentences share acceptable mean_length common_words frequency_list task",
        by=Column(str, "What defines the slice: `all`, `split`, `source`, `category`, `subtype`."),
        value=Column(str, "The slice."),
        sentences=Column(int, "The number of texts."),
        share=Column(float, "Their share of the corpus."),
        acceptable=Column(float, "The share of them that is acceptable."),
        mean_length=Column(float, "The mean number of words."),
        common_words=Column(
            float, f"The share of words among the language's {COMMON_WORD_COUNT:,} most frequent."
        ),
        frequency_list=Column(str, "The source of the word frequencies."),
    ),
)
def compute_corpus_statistics(evaluation: Evaluation) -> Iterator[Row]:
    for task, name, rows in _iterate_single_text_corpora(evaluation):
        preferred_label = evaluation.plan.sections[task].task.preferred_label
        words = evaluation.tokenize_texts(task, rows)
        frequencies = None if words is None else _load_frequencies(evaluation, task, rows)
        common_words = (
            list(frequencies.get_most_frequent(COMMON_WORD_COUNT)) if frequencies else None
        )
        slices = {("all", "all"): np.arange(rows.height)} | {
            (column, value): indices
            for column in ("split", "source", "category", "subtype")
            for value, indices in index_slices(
                rows, column, evaluation.get_category_names(task, name)
            ).items()
        }
        for (column, value), indices in slices.items():
            row: Row = {"task": task, "corpus": name, "by": column, "value": value}
            row |= {"sentences": len(indices), "share": len(indices) / rows.height}
            if preferred_label:
                row["acceptable"] = (rows["label"][indices] == preferred_label).mean()
            if words is not None:
                tokens = words[indices].explode().drop_nulls()
                row["mean_length"] = len(tokens) / len(indices)
                if frequencies and common_words:
                    row["common_words"] = tokens.is_in(common_words).mean()
                    row["frequency_list"] = frequencies.name
            yield row


@declare_table(
    "duplicates",
    title="Duplicate texts",
    topic=Topic.DATA,
    row="single text that occurs more than once in one language of a corpus",
    description="Exact duplicates, and whether their labels agree.",
    columns=define_columns(
        "corpus text count conflicting task",
        text=Column(str, "The text."),
        count=Column(int, "The number of its occurrences."),
        conflicting=Column(bool, "Whether they have different labels."),
    ),
)
def compute_duplicates(evaluation: Evaluation) -> Iterator[Row]:
    for task, name, rows in _iterate_single_text_corpora(evaluation):
        counts = rows.group_by("text", "language", maintain_order=True).agg(
            count=pl.len(), conflicting=pl.col("label").n_unique() > 1
        )
        for row in counts.filter(pl.col("count") > 1).iter_rows(named=True):
            yield row | {"task": task, "corpus": name}

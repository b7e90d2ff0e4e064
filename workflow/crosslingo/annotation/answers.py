"""One table of all answers, joined to the current version of the corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from crosslingo.annotation.corpus import Corpus, load_corpus
from crosslingo.annotation.keys import UNDETERMINED_LANGUAGE
from crosslingo.annotation.submissions import Submission

STRING_COLUMNS = (
    *("task", "language", "annotator", "corpus_path", "corpus_id", "content"),
    *("label", "answer", "comment"),
)
ITEM_COLUMNS = ("task", "language", "corpus_id", "content")


@dataclass(frozen=True)
class Answers:
    table: pl.DataFrame
    """`STRING_COLUMNS`, `is_excluded`, and the corpus's `row_index` where there is a corpus."""
    corpora: list[Corpus]
    notices: list[str]


def collect_answers(submissions: Sequence[Submission], corpus_path: Path | None = None) -> Answers:
    """Take labels from `corpus_path`, or else from the file that each key names."""
    table = _tabulate_submissions(submissions)
    if corpus_path:
        table = table.with_columns(corpus_path=pl.lit(str(corpus_path)))
    answer_tables, corpora = [], []
    notices: list[str] = []
    groups = table.with_row_index("order").group_by("corpus_path", "task", maintain_order=True)
    for (path, task), answers in groups:
        if path and Path(path).is_file():
            corpora.append(load_corpus(Path(path), task))
            answers = _match_corpus(answers, corpora[-1], notices)
        elif path:
            notices.append(f"{path} no longer exists, so the key's labels are used. Give --corpus.")
        answer_tables.append(answers)
    table = pl.concat(answer_tables or [table.with_row_index("order")], how="diagonal").sort(
        "order"
    )
    # Deduplicate by annotator and item, keeping the answer of the latest round.
    is_answered = pl.col("answer").is_not_null()
    deduplication_key = pl.struct(*ITEM_COLUMNS, "annotator", "is_excluded", is_answered)
    return Answers(
        table.filter(deduplication_key.is_last_distinct()).drop("order"), corpora, notices
    )


def _tabulate_submissions(submissions: Sequence[Submission]) -> pl.DataFrame:
    rows = [
        {
            "task": item.task,
            "language": item.language,
            "annotator": submission.annotator,
            "corpus_path": item.corpus_path and str(item.corpus_path.resolve()),
            "corpus_id": item.corpus_id,
            "content": item.content,
            "label": item.label,
            "answer": submission.answers.get(code),
            "comment": submission.comments.get(code),
            "is_excluded": submission.exclusion_reason is not None,
        }
        for submission in submissions
        for code, item in submission.items.items()
    ]
    table = pl.DataFrame(
        rows, dict.fromkeys(STRING_COLUMNS, pl.String) | {"is_excluded": pl.Boolean}
    )
    # Rounds written with and without `--languages` share annotators, so unify their language.
    language = pl.col("language").replace(UNDETERMINED_LANGUAGE, None)
    is_monolingual = language.drop_nulls().n_unique() == 1
    return table.with_columns(
        pl.when(is_monolingual).then(language.max()).otherwise("language").over("task")
    )


def _match_corpus(answers: pl.DataFrame, corpus: Corpus, notices: list[str]) -> pl.DataFrame:
    """Join `answers` to `corpus` by text and id, or else by text. Drop unmatched answers."""
    views = corpus.list_views().select("content", "source_id", "row_index", "label")
    answers_matched_by_id = answers.join(
        views.select("content", "row_index", corpus_id="source_id").unique(
            ["content", "corpus_id"], keep="first"
        ),
        on=["content", "corpus_id"],
        how="left",
        maintain_order="left",
    )
    unique_views = views.unique("content", keep="first")
    text_match = pl.col("content").replace_strict(
        unique_views["content"], unique_views["row_index"], default=None
    )
    answers = answers_matched_by_id.with_columns(row_index=pl.coalesce("row_index", text_match))
    void_rows = answers.filter(pl.col("row_index").is_null(), pl.col("answer").is_not_null())
    if void_rows.height:
        notices.append(
            f"Void, because {corpus.path} no longer has their text with a label: "
            f"{void_rows.height:,} answers to {void_rows['content'].n_unique():,} items, such as "
            f"`{void_rows['content'][0]}`."
        )
    answers = answers.drop_nulls("row_index")
    corpus_rows = corpus.rows[answers["row_index"]]
    if changed_count := answers.filter(answers["label"] != corpus_rows["label"])[
        "row_index"
    ].n_unique():
        notices.append(f"Using {corpus.path}. Labels that differ from the key: {changed_count:,}.")
    return answers.with_columns(label=corpus_rows["label"], corpus_id=corpus_rows["source_id"])


def list_annotators(table: pl.DataFrame) -> list[str]:
    """Return the names in `table`: numbers in numeric order, then names."""
    names = table["annotator"].unique()
    return sorted(names, key=lambda name: (int(name) if name.isdecimal() else float("inf"), name))

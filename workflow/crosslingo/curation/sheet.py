"""Build the review sheet: one row for each sentence, which a study can read as a corpus."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl

from crosslingo.curation.example import Example, Source
from crosslingo.curation.lexicon import Lexicon
from crosslingo.curation.marks import get_label
from crosslingo.curation.sentences import extract_sentences
from crosslingo.errors import UserError
from crosslingo.tables.read import read_table

CONFLICT_REASON = "occurs both with and without an asterisk"


def build_sheet(
    sources: Sequence[Source], lexicon: Lexicon, categories: Mapping[str, str], all_languages: bool
) -> pl.DataFrame:
    """Return the rows as strings, with null for an empty cell."""
    rows = [
        row for source in sources for row in _build_rows(source, lexicon, categories, all_languages)
    ]
    return pl.DataFrame(rows).select(pl.all().replace("", None))


def unlabel_conflicts(sheet: pl.DataFrame, other_rows: pl.DataFrame | None = None) -> pl.DataFrame:
    """Remove the label of each sentence that has another label in `sheet` or `other_rows`."""
    tables = [table.select("text", "label") for table in (sheet, other_rows) if table is not None]
    labelled_rows = pl.concat(tables).drop_nulls().unique()
    conflicting_texts = labelled_rows.filter(pl.len().over("text") > 1)["text"].implode()
    is_conflict = pl.col("label").is_not_null() & pl.col("text").is_in(conflicting_texts)
    return sheet.with_columns(
        pl.when(~is_conflict).then(pl.col("label", "suggested")).name.keep(),
        reason=pl.when(is_conflict).then(pl.lit(CONFLICT_REASON)).otherwise("reason"),
    )


def read_categories(path: Path) -> dict[str, str]:
    """Map each chapter's number or case-folded title to its category."""
    table = read_table(path, expected=("chapter", "category"))
    table = table.rename(lambda name: name.strip().lower())
    if not {"chapter", "category"} <= set(table.columns):
        raise UserError(f"{path} needs the columns `chapter` (its number or title) and `category`.")
    return {
        chapter.strip().casefold(): category.strip()
        for chapter, category in table.select("chapter", "category").iter_rows()
        if chapter and category
    }


def _build_rows(
    source: Source, lexicon: Lexicon, categories: Mapping[str, str], all_languages: bool
) -> Iterator[dict[str, str]]:
    group_counts: Counter[str] = Counter()
    id_counts: Counter[tuple[str, str]] = Counter()
    previous_example = None
    for sentence in extract_sentences(source.examples, lexicon, all_languages):
        example, chapter = sentence.example, sentence.example.chapter
        group = f"{source.name} {chapter.number or chapter.title} ({example.number})"
        group_counts[group] += _starts_group(example, previous_example)
        previous_example = example
        # The id is position-independent, so it is stable under other edits to the source.
        id_counts[key := (example.text, sentence.text)] += 1
        digest = hashlib.sha256(repr((source.name, key, id_counts[key])).encode()).hexdigest()
        reasons, label = sentence.review_reasons, get_label(sentence.mark) or ""
        category = categories.get(chapter.number.casefold()) or categories.get(
            chapter.title.casefold()
        )
        yield {
            "id": f"s{digest[:10]}",
            "text": sentence.text,
            "label": "" if reasons else label,
            "reason": "; ".join(reason.message for reason in reasons),
            "suggested": label if all(reason.suggest_label for reason in reasons) else "",
            "rare_words": ", ".join(
                lexicon.find_rare_words(sentence.text)
                if sentence.language == lexicon.language
                else ()
            ),
            "mark": sentence.mark,
            "as_printed": example.text,
            "language": sentence.language,
            "gloss": example.gloss,
            "translation": example.translation,
            "remarks": " ".join(dict.fromkeys(example.remarks)),
            "category": category or chapter.title or chapter.number,
            "source": source.name,
            "chapter": chapter.number,
            "number": example.number + example.letter,
            "file": example.file,
            "page": str(example.page or ""),
            "line": str(example.line),
            "group": f"{group} {group_counts[group]}" if group_counts[group] > 1 else group,
            "citation": source.citation,
            "licence": source.licence,
        }


def _starts_group(example: Example, previous: Example | None) -> bool:
    """Return whether `example` starts a group. Numbers restart in footnotes and exercises."""
    if example is previous or example.letter not in ("", "a"):
        return False
    # An unlettered alternative, or item `a`, continues the example with the same number.
    is_same_number = previous is not None and previous.number == example.number
    return not (previous and is_same_number and bool(previous.letter) != bool(example.letter))

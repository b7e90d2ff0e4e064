"""Rows in the corpus reader's output format, for the tests of corpora/."""

import polars as pl
from hypothesis import strategies as st

from crosslingo.corpora.groups import identify_rows
from crosslingo.study.specs.corpora import Grouping

LANGUAGES = ("ar", "de", "en", "no", "sw")
INFERENCE_LABELS = ("entailment", "neutral", "contradiction")
SEEDS = st.integers(0, 2**32 - 1)


def create_rows(columns, by_first_text=False, drop_overlap=True):
    rows = pl.DataFrame(columns)
    defaults = {"item": pl.int_range(pl.len()), "language": pl.lit("en"), "label": pl.lit("x")}
    rows = rows.with_columns(**{name: defaults[name] for name in defaults if name not in rows})
    grouping = Grouping(
        by_first_text=by_first_text, drop_overlap=drop_overlap, source_language="en"
    )
    return identify_rows(rows, grouping)


def create_pair_table(count, languages=("en",)):
    """Three pairs for each premise. A translation is the English text after its language's code."""
    return pl.DataFrame(
        {
            "item": index,
            "text": f"{prefix}Premise {index // 3}.",
            "text_pair": f"{prefix}Hypothesis {index}.",
            "label": INFERENCE_LABELS[index % 3],
            "language": language,
        }
        for language in languages
        for prefix in ["" if language == "en" else f"{language}: "]
        for index in range(count)
    )


def create_pair_rows(count, languages=("en",)):
    return create_rows(create_pair_table(count, languages), by_first_text=True)

"""Figures of the data: languages, language pairs, categories and translation quality."""

from collections.abc import Iterator

import polars as pl

from crosslingo.report.figures.heatmap import ColorScale, plot_heatmap
from crosslingo.report.figures.phenomena import MAX_SLICES, keep_largest_slices
from crosslingo.report.figures.plots import plot_bars
from crosslingo.report.figures.style import FigureMetadata, Plot
from crosslingo.report.formatting import METRIC_NAMES, capitalize_first
from crosslingo.report.study_tables import StudyTables, group_rows, list_unique

MAX_BAR_SERIES = 4
LANGUAGE_COLUMNS = ("premise_language", "hypothesis_language")


def plot_category_shares(tables: StudyTables, task: str) -> Iterator[Plot]:
    shares = tables["corpus_statistics"].filter(task=task, by="category").drop_nulls("share")
    shares = shares.filter(pl.col("corpus").is_in(list_unique(shares, "corpus")[:MAX_BAR_SERIES]))
    rows, caption_suffix = keep_largest_slices(shares, "value", "sentences", MAX_SLICES)
    if not rows.is_empty():
        figure = plot_bars(
            rows.with_columns(percent=100 * pl.col("share")),
            category="value",
            value="percent",
            series="corpus",
            value_label="Rows (%)",
        )
        caption = f"The share of each corpus's rows in each category.{caption_suffix}"
        yield (
            figure,
            FigureMetadata("category-shares", "Categories", caption, "data", qualifier=task),
        )


def plot_language_distributions(tables: StudyTables, task: str) -> Iterator[Plot]:
    is_featured = pl.col("corpus").is_in(tables.list_featured_corpora(task))
    counts = tables["pair_distribution"].filter(is_featured, task=task).drop_nulls("count")
    input_names = tables.get_input_names(task)
    for (corpus, split), rows in group_rows(counts, "corpus", "split").items():
        languages = sorted(list_unique(rows, *LANGUAGE_COLUMNS))
        if len(languages) < 2 or (split != "train" and tables.is_large(task)):
            continue
        section = "data" if split == "train" else None
        totals = pl.concat(
            rows.group_by(language=column).agg(pl.sum("count"), input=pl.lit(name)).sort("language")
            for column, name in zip(LANGUAGE_COLUMNS, input_names, strict=True)
        )
        figure = plot_bars(
            totals, category="language", value="count", series="input", value_label="Rows"
        )
        caption = f"Texts in each language, in the {split} split of {corpus}."
        name, title = f"languages-{corpus}-{split}", f"Languages: {split}"
        yield figure, FigureMetadata(name, title, caption, section, corpus, qualifier=task)

        first_label, second_label = (capitalize_first(f"{name} language") for name in input_names)
        figure = plot_heatmap(
            rows,
            row=LANGUAGE_COLUMNS[0],
            column=LANGUAGE_COLUMNS[1],
            value="count",
            axis_labels=(first_label, second_label),
            color_scale=ColorScale.fit_counts(rows["count"], "Rows"),
            order=languages,
        )
        caption = f"Rows in each language pair, in the {split} split of {corpus}. Grey is none."
        name, title = f"pairs-{corpus}-{split}", f"Language pairs: {split}"
        yield figure, FigureMetadata(name, title, caption, section, corpus, qualifier=task)


def plot_translation_quality(tables: StudyTables) -> Iterator[Plot]:
    scores = tables["translation_quality"].drop_nulls(["bleu", "chrf"])
    for (translator,), rows in group_rows(scores, "translator").items():
        bars = rows.sort("bleu", descending=True).unpivot(["bleu", "chrf"], index="language")
        figure = plot_bars(
            bars.with_columns(pl.col("variable").replace(dict(METRIC_NAMES))),
            category="language",
            value="value",
            series="variable",
            value_label="Score",
        )
        caption = "Scores against the reference translations, sorted by BLEU."
        name, title = f"translation-quality-{translator}", f"Translation quality of {translator}"
        yield figure, FigureMetadata(name, title, caption, "translation")

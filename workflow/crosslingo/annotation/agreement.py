"""Agreement of annotators with the corpus's labels, and with each other."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from statistics import fmean

import numpy as np
import polars as pl

from crosslingo.annotation.answers import ITEM_COLUMNS, collect_answers, list_annotators
from crosslingo.annotation.submissions import read_submissions
from crosslingo.stats.metrics import compute_score

OVERALL = "overall"
SCHEMA = frozendict(
    task=pl.String,
    language=pl.String,
    annotators=pl.Int64,
    left_out=pl.Int64,
    n=pl.Int64,
    agreement=pl.Float64,
    kappa=pl.Float64,
    alpha=pl.Float64,
)


def score_sheets(paths: Sequence[Path]) -> pl.DataFrame:
    """Return the agreement table of the filled sheets among `paths`."""
    submissions, _ = read_submissions(paths)
    return tabulate_agreement(collect_answers(submissions).table)


def tabulate_agreement(answers: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each task and language, then `overall`, with `mcc_NAME` columns."""
    rows = [
        row
        for (task,), task_answers in answers.sort("task").group_by("task", maintain_order=True)
        for row in _summarize_task(task, task_answers)
    ]
    annotator_names = list_annotators(answers.remove("is_excluded"))
    return pl.DataFrame(
        rows, {**SCHEMA, **{f"mcc_{name}": pl.Float64 for name in annotator_names}}
    ).fill_nan(None)


def _summarize_task(task: str, answers: pl.DataFrame) -> Iterator[dict[str, object]]:
    # Numeric annotator ids are scoped to a language; annotator names are global.
    is_numbered = pl.col("annotator").str.contains(r"^\d+$")
    person = pl.when(is_numbered).then(pl.format("{} {}", "language", "annotator"))
    answers = answers.with_columns(person=person.otherwise("annotator"))
    for language in [*sorted(answers["language"].unique()), OVERALL]:
        language_answers = answers if language == OVERALL else answers.filter(language=language)
        valid_answers = language_answers.remove("is_excluded").drop_nulls("answer")
        row: dict[str, object] = {
            "task": task,
            "language": language,
            "annotators": valid_answers["person"].n_unique(),
            "left_out": language_answers.filter("is_excluded")["person"].n_unique(),
            "n": valid_answers.height,
            "agreement": (valid_answers["answer"] == valid_answers["label"]).mean(),
        }
        if valid_answers.height:
            ratings = valid_answers.pivot("person", index=ITEM_COLUMNS, values="answer").drop(
                ITEM_COLUMNS
            )
            row |= {"kappa": compute_mean_kappa(ratings), "alpha": compute_alpha(ratings)}
        for (name,), annotator_answers in valid_answers.group_by("annotator"):
            if annotator_answers["person"].n_unique() == 1:
                row[f"mcc_{name}"] = score_labels(
                    "mcc", annotator_answers["label"], annotator_answers["answer"]
                )
        yield row


def score_labels(metric: str, reference: pl.Series, answers: pl.Series) -> float:
    class_indices = pl.concat([reference, answers]).rank("dense").to_numpy().astype(int) - 1
    return compute_score(metric, *np.split(class_indices, 2))


def compute_mean_kappa(ratings: pl.DataFrame) -> float | None:
    """Average Cohen's kappa over the pairs of columns, each on its non-null rows."""
    pairs = (ratings.select(pair).drop_nulls() for pair in combinations(ratings.columns, 2))
    kappas = [score_labels("kappa", *pair.get_columns()) for pair in pairs if pair.height]
    defined_kappas = [kappa for kappa in kappas if np.isfinite(kappa)]
    return fmean(defined_kappas) if defined_kappas else None


def compute_alpha(ratings: pl.DataFrame) -> float | None:
    """Compute nominal Krippendorff's alpha. A row is an item, and a null is a missing answer."""
    values = ratings.to_numpy()
    labels = ratings.unpivot()["value"].drop_nulls().unique()
    counts = np.array([(values == label).sum(1) for label in labels]).T.reshape(len(values), -1)
    counts = counts[counts.sum(1) > 1]
    item_totals, total = counts.sum(1), counts.sum()
    expected_disagreement = total**2 - (counts.sum(0) ** 2).sum()
    observed_disagreement = ((item_totals**2 - (counts**2).sum(1)) / (item_totals - 1)).sum()
    return (
        float(1 - (total - 1) * observed_disagreement / expected_disagreement)
        if expected_disagreement
        else None
    )

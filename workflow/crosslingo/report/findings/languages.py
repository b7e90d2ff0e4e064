"""Findings about languages, and about pairs of languages."""

from collections.abc import Iterator

import polars as pl

from crosslingo.report.findings.finding import (
    Finding,
    describe_interval,
    describe_missing_effect,
    get_table_id,
    state_comparison,
)
from crosslingo.report.formatting import (
    METRIC_NAMES,
    format_count,
    format_difference,
    format_list,
    format_names,
    format_score,
)
from crosslingo.report.study_tables import IS_BASELINE, StudyTables

MAX_STATED_COMPARISONS = 4


def describe_language_scores(tables: StudyTables, task: str) -> Iterator[Finding]:
    for suite in tables.list_main_suites(task, "same_language_average")[:1]:
        averages = suite.filter_rows(tables["same_language_average"]).remove(IS_BASELINE)
        for best_row in averages.drop_nulls("mean").top_k(1, by="mean").iter_rows(named=True):
            text = (
                f"Apart from the controls, `{best_row['run']}` has the highest average "
                f"{METRIC_NAMES[suite.metric]} over "
                f"{format_count(best_row['languages'], 'language')} "
                f"on {suite.description}: "
                f"{format_score(best_row, 'mean', suite.metric)}."
            )
            scores = suite.filter_rows(tables["by_language"]).filter(run=best_row["run"])
            rows = scores.drop_nulls("mean").sort("mean").to_dicts()
            if rows and rows[0]["mean"] < rows[-1]["mean"]:
                lowest, highest = (
                    f"{format_score(row, 'mean', suite.metric)} in "
                    f"{tables.get_language_name(row['language'])}"
                    for row in (rows[0], rows[-1])
                )
                text += f" Its scores range from {lowest} to {highest}; that order is not tested."
            yield Finding(
                "Same-language average",
                text,
                f"languages-{task}",
                details=describe_interval(best_row),
            )


def describe_transfer(tables: StudyTables, task: str) -> Iterator[Finding]:
    comparisons = tables["transfer_comparisons"].filter(task=task).head(MAX_STATED_COMPARISONS)
    for row in comparisons.iter_rows(named=True):
        language = tables.get_language_name(row["language"])
        exposure = "trained on it" if row["exposure_b"] == "trained" else "never saw it either"
        title = f"{language} held out of `{row['run_a']}`, against a run that {exposure}"
        evidence = get_table_id("transfer_comparisons")
        yield state_comparison(title, row, "accuracy", f"the gold set in {language}", evidence)


def describe_cross_language_penalty(tables: StudyTables, task: str) -> Iterator[Finding]:
    penalties = tables["cross_language_penalty"].filter(task=task).drop_nulls("difference")
    is_leading = pl.col("run").is_in(tables.list_leading_runs(task))
    for row in penalties.filter(is_leading).head(MAX_STATED_COMPARISONS).iter_rows(named=True):
        text = (
            f"On the gold set, its accuracy on same-language pairs minus that on mixed-language "
            f"pairs is {format_difference(row, 'accuracy')}."
        )
        if row["conclusion"] == "different":
            text += f" Mixed pairs are {'harder' if row['difference'] > 0 else 'easier'} for it."
        else:
            text += " " + describe_missing_effect([row["conclusion"]], "whether there is a penalty")
        yield Finding(
            f"Cross-language penalty of `{row['run']}`",
            text,
            get_table_id("cross_language_penalty"),
            row["conclusion"],
            describe_interval(row),
        )
    changes = tables["penalty_comparisons"].filter(task=task, conclusion="different")
    for row in changes.head(MAX_STATED_COMPARISONS).iter_rows(named=True):
        text = (
            f"On the gold set, the penalty of `{row['run_a']}` minus that of `{row['run_b']}` "
            f"is {format_difference(row, 'accuracy')}."
        )
        yield Finding(
            "Training changes the penalty",
            text,
            get_table_id("penalty_comparisons"),
            row["conclusion"],
            describe_interval(row),
            row["confounds"],
        )


def describe_position_effect(tables: StudyTables, task: str) -> Iterator[Finding]:
    effects = tables.select_system_rows("position_effect", task).drop_nulls(
        ["mean_absolute", "noise"]
    )
    first_input, second_input = tables.get_input_names(task)
    for largest in effects.top_k(1, by="mean_absolute").iter_rows(named=True):
        text = (
            f"On the gold set, moving a language from the {first_input} to the {second_input} "
            f"changes the accuracy of `{largest['run']}` by {100 * largest['mean_absolute']:.2f} "
            f"points on average{', the most of any run' if len(effects) > 1 else ''}; noise alone "
            f"would give {100 * largest['noise']:.2f}. "
        )
        if runs := effects.filter(conclusion="different")["run"].to_list():
            text += f"The test finds an effect for {format_names(runs)}."
        else:
            text += describe_missing_effect(effects["conclusion"], "whether position matters")
        yield Finding("Position effect", text, get_table_id("position_effect"))


def describe_quality_correlation(tables: StudyTables, task: str) -> Iterator[Finding]:
    correlations = tables.select_system_rows("quality_correlation", task).drop_nulls("languages")
    if correlations.is_empty():
        return
    languages = format_count(max(correlations["languages"]), "translated language")
    descriptions = [
        f"`{row['run']}` ({METRIC_NAMES[row['measure']]}, ρ = {row['spearman']:.2f})"
        for row in correlations.filter(conclusion="different").drop_nulls("spearman").to_dicts()
    ]
    if descriptions:
        text = (
            f"Over {languages}, accuracy on the gold set is correlated with translation quality "
            f"for {format_list(descriptions)}. This does not show a cause."
        )
    else:
        subject = f"whether accuracy on the gold set follows translation quality over {languages}"
        text = describe_missing_effect(correlations["conclusion"], subject)
    yield Finding("Translation quality", text, get_table_id("quality_correlation"))

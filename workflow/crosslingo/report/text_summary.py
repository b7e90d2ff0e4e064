"""The report's summary as plain text, printed to the terminal at the end of a run."""

import textwrap
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from crosslingo.files import write_text
from crosslingo.report.findings.cautions import list_cautions
from crosslingo.report.findings.comparisons import describe_declared_comparisons
from crosslingo.report.formatting import format_score
from crosslingo.report.study_tables import IS_BASELINE, StudyTables, Suite, list_unique

LINE_WIDTH = 100
MAX_SYSTEMS, MAX_BASELINES, MAX_COMPARISONS = 5, 2, 3


def write_text_summary(tables_directory: Path, path: Path) -> None:
    tables = StudyTables.load_directory(tables_directory)
    write_text(path, "\n".join(iterate_summary_lines(tables)).strip() + "\n")


def iterate_summary_lines(tables: StudyTables) -> Iterator[str]:
    for task, title in tables["tasks"].select("task", "title").iter_rows():
        for suite in tables.list_main_suites(task)[:1]:
            yield f"{title}. {suite.format_title()}, with 95% intervals:"
            yield from _format_scores(tables, suite)
            for finding in islice(describe_declared_comparisons(tables, task), MAX_COMPARISONS):
                yield _wrap_text(f"  {finding.title}")
                yield _wrap_text(f"    {finding.text}")
            yield ""
    for finding in list_cautions(tables):
        yield _wrap_text(f"Warning. {finding.title}: {finding.text}")
    for warning in list_unique(tables["cost"], "warning"):
        yield _wrap_text(f"Warning. {warning}")


def _format_scores(tables: StudyTables, suite: Suite) -> Iterator[str]:
    ranking = tables.rank_runs(suite)
    systems, baselines = ranking.remove(IS_BASELINE), ranking.filter(IS_BASELINE)
    rows = [*systems.head(MAX_SYSTEMS).to_dicts(), *baselines.head(MAX_BASELINES).to_dicts()]
    names = [row["run"] + " (control)" * (row["kind"] == "control") for row in rows]
    for name, row in zip(names, rows, strict=True):
        yield f"  {name:<{max(map(len, names))}}  {format_score(row, 'mean', suite.metric)}"
    if len(systems) > MAX_SYSTEMS:
        yield f"  The report has {len(systems) - MAX_SYSTEMS:,} more."


def _wrap_text(text: str) -> str:
    return textwrap.fill(
        text, LINE_WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )

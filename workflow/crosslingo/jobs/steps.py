"""The steps that write `results/<name>/`, each with the files that its rule declares."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from crosslingo.evaluation import data_files
from crosslingo.store import Store
from crosslingo.study.hashing import list_files
from crosslingo.study.plan import Plan, PlannedCorpus
lazy from crosslingo.evaluation.outputs import write_early_table, write_scores
lazy from crosslingo.jobs.endpoint_usage import write_endpoint_usage
lazy from crosslingo.report.figures.draw import write_figures
lazy from crosslingo.report.page.render import write_page
lazy from crosslingo.report.text_summary import write_text_summary

# The packages and directories whose source code the tables depend on.
SCORING_SOURCES = ("annotation", "catalog", "corpora", "evaluation", "stats", "tables")
FIGURES = "figures"
REPORT = "report.html"
SUMMARY = "summary.txt"
ENDPOINT_USAGE = "endpoint_usage.tsv"


@dataclass(frozen=True)
class Step:
    """A step runs again when its settings, its source code, its inputs or its files change."""

    rule_name: str
    # Writes into the results directory, and returns every file that it wrote.
    write: Callable[[Plan, Store, Path], list[Path]]
    # The declared outputs, relative to the results directory. A plan with none skips the step.
    list_outputs: Callable[[Plan], list[str]]
    list_inputs: Callable[[Plan], list[str]] = lambda plan: []  # Result ids.
    previous_step: Step | None = None
    sources: tuple[str, ...] = ()
    get_settings: Callable[[Plan], object] = lambda plan: plan.id


def _list_corpus_results(plan: Plan, predicate: Callable[[PlannedCorpus], object]) -> list[str]:
    corpora = (corpus for section in plan.sections.values() for corpus in section.corpora.values())
    splits = (rows for corpus in filter(predicate, corpora) for rows in corpus.splits.values())
    return sorted({rows.result_id for rows in splits})


def _list_quality_results(plan: Plan) -> list[str]:
    sections = plan.sections.values()
    return [quality.result_id for section in sections for quality in section.qualities.values()]


def _create_table_step(name: str, list_inputs: Callable[[Plan], list[str]]) -> Step:
    """Create the step of a table that needs no model, and so has a target of its own."""
    return Step(
        f"view_{name}",
        lambda plan, store, directory: write_early_table(name, plan, store, directory),
        lambda plan: [f"tables/{name}.tsv"] if name in data_files.list_early_tables(plan) else [],
        list_inputs,
        sources=SCORING_SOURCES,
    )


def _list_score_outputs(plan: Plan) -> list[str]:
    has_grid = any(
        section.gold_rows and section.task.inputs == "pair" for section in plan.sections.values()
    )
    return ["tables/scores.tsv", *(["tables/grid.tsv"] if has_grid else [])]


def _write_figures(plan: Plan, store: Store, directory: Path) -> list[Path]:
    write_figures(directory)
    return list_files(directory / FIGURES)


def _write_page(plan: Plan, store: Store, directory: Path) -> list[Path]:
    write_page(directory)
    write_text_summary(directory / "tables", directory / SUMMARY)
    return [directory / REPORT, directory / SUMMARY]


USAGE_STEP = Step(
    "endpoint_usage",
    lambda plan, store, directory: write_endpoint_usage(plan, store, directory / ENDPOINT_USAGE),
    lambda plan: [ENDPOINT_USAGE] if plan.endpoint_results else [],
    lambda plan: list(plan.usage_inputs),
)
SCORE_STEP = Step(
    "score",
    lambda plan, store, directory: write_scores(plan, store, directory),
    _list_score_outputs,
    lambda plan: list(dict.fromkeys(plan.results.values())),
    sources=SCORING_SOURCES,
)
FIGURES_STEP = Step(
    "figures",
    _write_figures,
    lambda plan: [FIGURES],
    previous_step=SCORE_STEP,
    sources=("report",),
)
PAGE_STEP = Step(
    "report_page",
    _write_page,
    lambda plan: [REPORT],
    previous_step=FIGURES_STEP,
    sources=("report",),
)
STEPS = frozendict(
    (step.rule_name, step)
    for step in (
        Step(
            "view_corpora",
            data_files.write_corpora,
            lambda plan: list(data_files.list_corpus_files(plan)),
            lambda plan: _list_corpus_results(plan, lambda corpus: not corpus.fold_count),
            sources=("evaluation/data_files.py",),
            get_settings=lambda plan: repr(data_files.list_corpus_files(plan)),
        ),
        Step(
            "view_folds",
            data_files.write_folds,
            lambda plan: list(data_files.list_fold_files(plan)),
            lambda plan: _list_corpus_results(plan, lambda corpus: corpus.fold_count),
            sources=("evaluation/data_files.py",),
            get_settings=lambda plan: repr(data_files.list_fold_files(plan)),
        ),
        _create_table_step("translation_quality", _list_quality_results),
        _create_table_step(
            "human_agreement",
            lambda plan: _list_corpus_results(plan, lambda corpus: not corpus.translations),
        ),
        USAGE_STEP,
        SCORE_STEP,
        FIGURES_STEP,
        PAGE_STEP,
    )
)

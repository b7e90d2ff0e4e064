"""Load a study's tables, and select the suites and runs that the report leads with."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

import polars as pl
import polars.selectors as cs

from crosslingo.evaluation.registry import load_tables
from crosslingo.report.formatting import (
    METRIC_NAMES,
    capitalize_first,
    describe_suite,
    format_suite,
)

IS_BASELINE = pl.col("kind").is_in(["control", "human"]).fill_null(False)
SUITE_PRIORITY = frozendict(gold=0, test=1, ood=2, mismatched=3)
MAX_MAIN_SUITES = 3
MIN_LEADING_RUNS = 3
MAX_SMALL_STUDY_SIZE = 10


@dataclass(frozen=True)
class Suite:
    """A set of test rows, and the leading metric of its task."""

    task: str
    corpus: str
    suite: str
    metric: str

    @property
    def name(self) -> str:
        return format_suite(self.corpus, self.suite)

    @property
    def description(self) -> str:
        return describe_suite(self.corpus, self.suite)

    def format_title(self, breakdown: str = "") -> str:
        """Return a title such as `MCC by category on the gold set`."""
        words = [METRIC_NAMES[self.metric], breakdown, "on", self.description]
        return capitalize_first(" ".join(filter(None, words)))

    def filter_rows(self, table: pl.DataFrame) -> pl.DataFrame:
        """Filter `table` by each field of this suite that is one of its columns."""
        return table.filter(**{key: value for key, value in vars(self).items() if key in table})


class StudyTables:
    """Tables by name. An absent table is empty, with its declared columns; NaN is null."""

    def __init__(self, tables: Mapping[str, pl.DataFrame]) -> None:
        finite_floats = pl.when(cs.float().is_finite()).then(cs.float())
        self.tables = {
            name: table.with_columns(finite_floats)
            for name, table in tables.items()
            if not table.is_empty()
        }

    @classmethod
    def load_directory(cls, directory: Path) -> Self:
        paths = sorted(directory.glob("*.parquet"))
        return cls({path.stem: pl.read_parquet(path, glob=False) for path in paths})

    def __getitem__(self, name: str) -> pl.DataFrame:
        return self.tables[name] if name in self.tables else load_tables()[name].schema.to_frame()

    def get_provenance(self, item: str) -> str | None:
        return next(iter(self["provenance"].filter(item=item)["value"]), None)

    def get_metric(self, task: str) -> str:
        return self["tasks"].filter(task=task)["metric"].item()

    def get_input_names(self, task: str) -> tuple[str, str]:
        """Return the user-facing names of the two inputs of `task`, such as `premise`."""
        names = self["tasks"].filter(task=task)["inputs"].item().split(",")
        return names[0].strip(), names[-1].strip()

    def get_language_name(self, code: str) -> str:
        return self._language_names.get(code) or code

    @cached_property
    def _language_names(self) -> dict[str, str]:
        return dict(self["languages"].select("language", "name").iter_rows())

    @cached_property
    def declared_comparisons(self) -> pl.DataFrame:
        return self["comparisons"].filter(family="declared")

    @cached_property
    def suites(self) -> list[Suite]:
        """All suites: first those of declared comparisons, then the most used and broadest."""
        key_columns = ["task", "corpus", "suite"]
        declared_suites = self.declared_comparisons.select(key_columns).unique(maintain_order=True)
        corpora = self["corpora"].select("task", "corpus", "language_count", "train_rows")
        ranking = (
            self["summary"]
            .join(self["tasks"], on=["task", "metric"], how="semi", maintain_order="left")
            .group_by(*key_columns, "metric", maintain_order=True)
            .agg(pl.max("n"), system_count=pl.col("mean").filter(~IS_BASELINE).count().cast(int))
            .join(
                declared_suites.with_row_index(), on=key_columns, how="left", maintain_order="left"
            )
            .join(corpora, on=["task", "corpus"], how="left", maintain_order="left")
            .sort(
                "index",
                -pl.col("system_count"),
                pl.col("suite").replace_strict(dict(SUITE_PRIORITY), default=None),
                -pl.col("language_count"),
                pl.col("train_rows").is_null(),
                -pl.col("n"),
                nulls_last=True,
                maintain_order=True,
            )
        )
        return [Suite(*row) for row in ranking.select(*key_columns, "metric").iter_rows()]

    def list_main_suites(self, task: str, table_name: str = "summary") -> list[Suite]:
        """List the first MAX_MAIN_SUITES suites of `task` that have rows in a table."""
        keys = self[table_name].select(cs.by_name("task", "corpus", "suite", require_all=False))
        keys = keys.unique()
        suites = (suite for suite in self.suites if suite.task == task)
        return list(
            islice((suite for suite in suites if len(suite.filter_rows(keys))), MAX_MAIN_SUITES)
        )

    def rank_runs(self, suite: Suite) -> pl.DataFrame:
        """Return the scored rows of `summary` on `suite`, in descending order of `mean`."""
        rows = suite.filter_rows(self["summary"]).drop_nulls("mean")
        return rows.sort("mean", descending=True, maintain_order=True)

    def list_leading_runs(self, task: str) -> list[str]:
        """List the runs of declared comparisons, then the best runs on the task's first suite."""
        pairs = self.declared_comparisons.filter(task=task).select("run_a", "run_b")
        runs = [run for pair in pairs.iter_rows() for run in pair]
        declared_count = len(set(runs))
        for suite in self.list_main_suites(task)[:1]:
            ranking = self.rank_runs(suite).remove(IS_BASELINE)["run"]
            runs.extend(ranking.head(max(1, MIN_LEADING_RUNS - declared_count)))
        return list(dict.fromkeys(runs))

    def is_large(self, task: str) -> bool:
        """Whether `task` has too many runs or corpora to draw figures for each."""
        run_count = len(self["systems"].filter(~IS_BASELINE, task=task))
        corpus_count = len(self["corpora"].filter(task=task).drop_nulls("train_rows"))
        return max(run_count, corpus_count) > MAX_SMALL_STUDY_SIZE

    def list_featured_runs(self, task: str) -> list[str]:
        """List the runs that get figures of their own: all in a small study, else the leading."""
        # A fine-tuned control, such as hypothesis-only, has a learning curve and counts as a run.
        fine_tuned_runs = list_unique(self["learning_curves"].filter(task=task), "run")
        is_included = ~IS_BASELINE | pl.col("run").is_in(fine_tuned_runs)
        runs = self["systems"].filter(is_included, task=task)["run"]
        leading_runs = self.list_leading_runs(task)
        if self.is_large(task):
            return leading_runs
        return list(dict.fromkeys([*leading_runs, *runs]))

    def select_featured_rows(self, table_name: str, task: str) -> pl.DataFrame:
        return self[table_name].filter(
            pl.col("run").is_in(self.list_featured_runs(task)), task=task
        )

    def select_system_rows(self, table_name: str, task: str) -> pl.DataFrame:
        """Return the rows of `task` in a table, without those of controls."""
        controls = list_unique(self["systems"].filter(IS_BASELINE, task=task), "run")
        return self[table_name].filter(~pl.col("run").is_in(controls), task=task)

    def list_featured_systems(self, task: str) -> list[str]:
        return list_unique(self.select_featured_rows("systems", task), "system")

    def list_featured_corpora(self, task: str) -> list[str]:
        """List the corpora that get figures of their own, by the rule of `list_featured_runs`."""
        corpora = list_unique(self["corpora"].filter(task=task), "corpus")
        if not self.is_large(task):
            return corpora
        return list_unique(self.select_featured_rows("systems", task), "train_on") or corpora[:1]


def list_unique(table: pl.DataFrame, *columns: str) -> list[Any]:
    """List the non-null values of `columns`, in order of first occurrence."""
    values = pl.concat(table[column] for column in columns)
    return values.drop_nulls().unique(maintain_order=True).to_list()


def group_rows(table: pl.DataFrame, *columns: str) -> dict[tuple[Any, ...], pl.DataFrame]:
    return table.partition_by(*columns, as_dict=True, maintain_order=True)

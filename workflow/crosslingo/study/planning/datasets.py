"""Planning the corpora that are read from files: their own splits, or folds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from crosslingo.catalog.entries import get_dataset_entry
from crosslingo.errors import UserError
from crosslingo.study.config.data import SPLIT_KEYS, Data, Dataset
from crosslingo.study.plan import PlannedCorpus
from crosslingo.study.planning.context import CorpusNode, Origin, SectionContext
from crosslingo.study.planning.sources import (
    PlannedSource,
    get_dataset_name,
    plan_read,
    plan_sources,
)
from crosslingo.study.planning.split_probe import probe_splits
from crosslingo.study.specs.base import ArtifactRef, FileRef
from crosslingo.study.specs.corpora import (
    DecontaminateSpec,
    FoldsSpec,
    OverlapCheck,
    Splits,
    SplitSpec,
)
from crosslingo.study.specs.sources import ReadSpec, Source

DEFAULT_FOLD_COUNT = 5
STANDARD_SPLITS = ("train", "dev", "test")
HUB_SPLITS = frozendict(
    train="train", dev="validation", test="test", matched="validation", mismatched="test"
)
# For estimates: a split's usual share of the rows without a split value.
SPLIT_SHARES = frozendict(train=0.8, dev=0.1, test=0.1)


@dataclass(frozen=True)
class DatasetPlanner:
    context: SectionContext
    config_key: str
    language: str | None = None  # The default for rows without a language value.
    filter_languages: Sequence[str] | None = None  # Files in other languages are not read.
    read_languages: tuple[str, ...] | None = None  # Rows in other languages are not read.
    is_parallel: bool = False

    def plan_corpus(self, dataset: Dataset, needs_training_rows: bool = False) -> CorpusNode:
        tables = list_tables(dataset)
        sources = {split: self.plan_sources(data, split) for split, data in tables.items()}
        # Read separately, so that changing the second test set does not change any model's id.
        mismatched_sources = sources.pop("mismatched", [])
        main_sources = [source for split_sources in sources.values() for source in split_sources]
        rows = self.plan_read(self.config_key, main_sources, dataset.extra_columns)
        splits = () if dataset.folds else self._find_splits(main_sources, tables.get(None))
        if splits and ("train" in splits or not needs_training_rows):
            corpus = self._plan_predefined(rows, splits, main_sources)
            seen_rows = tuple(corpus.splits[split] for split in splits if split != "test")
        else:
            corpus = self._plan_folds(rows, dataset.folds or DEFAULT_FOLD_COUNT)
            seen_rows = (corpus.splits["all"],)
        if mismatched_sources:
            mismatched = self._plan_mismatched(mismatched_sources, seen_rows)
            corpus = corpus.model_copy(update={"splits": corpus.splits | mismatched})
        tested_splits = ("all" if corpus.fold_count else "test", "mismatched")
        origin = Origin(
            seen_rows,
            tuple(corpus.splits[split] for split in tested_splits if split in corpus.splits),
            is_cross_validated=bool(corpus.fold_count),
        )
        languages = {planned_source.source.language for planned_source in main_sources}
        category_names: dict[str, str] = {}
        for data in tables.values():
            category_names |= get_dataset_entry(get_dataset_name(data) or "").get("categories", {})
        return CorpusNode(corpus, (origin,) if seen_rows else (), (origin,)).update_corpus(
            languages=() if None in languages else tuple(sorted(filter(None, languages))),
            licences=list_licences(*tables.values()),
            category_names=category_names | self.context.section.category_names,
        )

    def plan_sources(
        self, data: Data, split: str | None, hub_split: str | None = None
    ) -> list[PlannedSource]:
        return plan_sources(
            self.context.planner,
            self.config_key,
            data,
            split=split,
            hub_split=hub_split,
            language=self.language,
            filter_languages=self.filter_languages,
        )

    def plan_read(
        self, display_name: str, sources: Sequence[PlannedSource], extra_columns: Data | None = None
    ) -> ArtifactRef:
        spec = self._build_read_spec([planned_source.source for planned_source in sources])
        if extra_columns:
            extra_source, *other_sources = self.plan_sources(extra_columns, None)
            if other_sources:
                raise UserError(f"{self.config_key}.extra_columns: name one file.")
            spec = spec.model_copy(update={"extra_columns": extra_source.source})
        return plan_read(self.context.planner, display_name, spec, sources)

    def plan_test_set(
        self, display_name: str, split: str, sources: Sequence[PlannedSource]
    ) -> ArtifactRef:
        """Plan one split that is read by itself, in full."""
        planner, rows = self.context.planner, self.plan_read(display_name, sources)
        spec, estimates = self._build_split_spec(rows, (split,), {}), planner.row_estimates
        return planner.add_corpus_spec(f"{display_name} rows", spec, {split: estimates[rows]})[
            split
        ]

    def _build_read_spec(self, sources: Sequence[Source]) -> ReadSpec:
        return ReadSpec(
            task=self.context.task.name,
            sources=tuple(sources),
            languages=self.read_languages,
            is_parallel=self.is_parallel,
            group_by=self.context.section.group_by,
        )

    def _build_split_spec(
        self, rows: ArtifactRef, splits: tuple[str, ...], max_rows: dict[str, int]
    ) -> SplitSpec:
        return SplitSpec(
            rows=rows,
            splits=splits,
            grouping=self.context.grouping,
            label_merges=self.context.task.label_merges,
            max_rows=max_rows,
            matched_by_row=self.context.section.split_by == "row",
            seed=self.context.seed,
        )

    def _find_splits(
        self, sources: Sequence[PlannedSource], unsplit_data: Data | None
    ) -> tuple[str, ...]:
        """Return the predefined splits, or none if the rows must be cross-validated."""
        marks = {planned_source.source.split for planned_source in sources}
        if unsplit_data and None in marks:
            marks = self._read_split_marks(sources, unsplit_data)
        if "train" in marks:
            return STANDARD_SPLITS if marks & {"test", "matched"} else ()
        return ("test",) if marks - {"dev"} == {"test"} else ()

    def _read_split_marks(self, sources: Sequence[PlannedSource], data: Data) -> set[str | None]:
        entry = get_dataset_entry(get_dataset_name(data) or "")
        if data.split or entry.get("has_test_rows") is False:
            return {None}
        local_sources = []
        for planned_source in sources:
            source, download = planned_source.source, planned_source.download
            if download and (not isinstance(download.origin, FileRef) or data.config):
                return set(STANDARD_SPLITS)  # Planning is offline; the job checks this.
            if source.language == sources[0].source.language:
                file = download.origin if download else source.file
                local_sources.append(source.model_copy(update={"file": file}))
        spec = self._build_read_spec(local_sources)
        return probe_splits(self.config_key, spec, self.context.planner.hash_cache)

    def _plan_predefined(
        self, rows: ArtifactRef, splits: tuple[str, ...], sources: Sequence[PlannedSource]
    ) -> PlannedCorpus:
        context = self.context
        is_divided = any(planned_source.source.split == "matched" for planned_source in sources)
        sampled_splits = ("train", "matched") if is_divided else splits
        max_rows = {
            split: limit for split in sampled_splits if (limit := context.get_max_rows(split))
        }
        estimates = {}
        for split in sampled_splits:
            count = sum(
                planned_source.row_estimate * (SPLIT_SHARES.get(split, 0) if mark is None else 1)
                for planned_source in sources
                if (mark := planned_source.source.split) in (split, None)
            )
            estimates[split] = min(1 + int(count), max_rows.get(split, 1 + int(count)))
        if matched_count := estimates.pop("matched", None):
            estimates |= {"dev": matched_count * 7 // 10, "test": matched_count * 3 // 10}
        spec = self._build_split_spec(rows, splits, max_rows)
        return PlannedCorpus(
            splits=context.planner.add_corpus_spec(f"{self.config_key} splits", spec, estimates),
            split_method="divided" if is_divided else "predefined",
        )

    def _plan_folds(self, rows: ArtifactRef, fold_count: int) -> PlannedCorpus:
        context = self.context
        spec = FoldsSpec(
            rows=rows,
            fold_count=fold_count,
            grouping=context.grouping,
            max_rows=context.get_max_rows("train"),
            swap_halves=context.section.swap_halves,
            seed=context.seed,
        )
        row_count = context.planner.estimate_rows({"all": rows}, spec.max_rows)["all"]
        half_count = row_count // fold_count // 2
        fold_estimates = {
            "train": row_count - 2 * half_count,
            "dev": half_count,
            "test": half_count,
        }
        estimates = {"all": row_count, "test": row_count} | {
            f"{fold}-{split}": count
            for fold in range(1, fold_count + 1)
            for split, count in fold_estimates.items()
        }
        return PlannedCorpus(
            splits=context.planner.add_corpus_spec(f"{self.config_key} folds", spec, estimates),
            fold_count=fold_count,
            split_method="cross-validated",
        )

    def _plan_mismatched(
        self, sources: Sequence[PlannedSource], seen_rows: tuple[ArtifactRef, ...]
    ) -> Splits:
        display_name = f"{self.config_key}.mismatched"
        rows = self.plan_test_set(display_name, "mismatched", sources)
        return plan_decontamination(
            self.context,
            display_name,
            {"mismatched": rows},
            [OverlapCheck(test_rows=rows, seen_rows=seen_rows)],
            [[Origin(seen_rows, ())]],
            max_rows=self.context.get_max_rows("mismatched"),
        )


def list_tables(dataset: Dataset) -> dict[str | None, Data]:
    """List a data set's tables by split. The key is None if a column gives the split."""
    tables: dict[str | None, Data] = {}
    if dataset.path:
        unsplit_data = Data(path=dataset.path, split=dataset.split)
        hub_splits = get_dataset_entry(get_dataset_name(unsplit_data) or "").get("splits")
        if hub_splits and not dataset.split:
            tables = {key: Data(path=dataset.path, split=name) for key, name in hub_splits.items()}
        else:
            tables = {None: unsplit_data}
    for split in SPLIT_KEYS:
        if data := getattr(dataset, split):
            hub_split = data.split or (HUB_SPLITS[split] if get_dataset_name(data) else None)
            tables[split] = data.model_copy(update={"split": hub_split})
    return {split: dataset.apply_defaults(data) for split, data in tables.items()}


def list_licences(*tables: Data) -> tuple[str, ...]:
    entries = [get_dataset_entry(get_dataset_name(data) or "") for data in tables]
    return tuple(sorted({f"{entry['credit']}: {entry['licence']}" for entry in entries if entry}))


def plan_decontamination(
    context: SectionContext,
    display_name: str,
    splits: Splits,
    checks: Sequence[OverlapCheck],
    training_origins: Iterable[Sequence[Origin]],
    max_rows: int | None = None,
) -> Splits:
    """`training_origins` has the origins of each corpus whose models score `splits`."""
    class_sources = {
        tuple(origin.seen_rows[0] for origin in origins) for origins in training_origins
    }
    spec = DecontaminateSpec(
        splits=splits,
        checks=tuple(checks) if context.grouping.drop_overlap else (),
        grouping=context.grouping,
        class_sources=tuple(sorted(class_sources, key=repr)),
        label_merges=context.task.label_merges,
        max_rows=max_rows,
        seed=context.seed,
    )
    estimates = context.planner.estimate_rows(splits, max_rows)
    return context.planner.add_corpus_spec(f"{display_name} without overlap", spec, estimates)

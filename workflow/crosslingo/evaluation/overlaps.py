"""Matching training rows against scored rows, by their texts before translation."""

from functools import cache
from typing import NamedTuple

import polars as pl
import polars.selectors as cs

from crosslingo.corpora.keys import normalize_text
from crosslingo.corpora.near_duplicates import NearDuplicateIndex, join_source_texts
from crosslingo.corpora.rows import list_text_columns
from crosslingo.evaluation.results import StudyResults
from crosslingo.study.plan import EvaluationSet, System
from crosslingo.study.specs.base import ArtifactRef

TEXT_HASHES = cs.starts_with("hash_")


class Overlap(NamedTuple):
    """Overlap counts between one file of scored rows and one file of training rows."""

    row_count: int
    same_example_count: int
    same_group_count: int
    near_duplicate_items: pl.Series  # An entry for each row. Exact duplicates are among them.


class ScoredTexts(NamedTuple):
    """All the scored rows of one task, so that each training set is matched only once."""

    files: list[ArtifactRef]
    rows: pl.DataFrame  # With `file_index`.
    near_duplicates: NearDuplicateIndex


def _select_keys(rows: pl.LazyFrame, *columns: str) -> pl.LazyFrame:
    hashes = {
        f"hash_{side.text}": normalize_text(side.source_text).hash()
        for side in list_text_columns(rows)
    }
    keys = rows.select("group", *columns, text=join_source_texts(rows), **hashes)
    return keys.with_columns(example=pl.struct(TEXT_HASHES).hash())


class OverlapFinder:
    def __init__(self, results: StudyResults) -> None:
        self._results = results
        self._read_scored_texts = cache(self._read_scored_texts_uncached)
        self._match = cache(self._match_uncached)

    def get_overlap(self, system: System, evaluation_set: EvaluationSet) -> Overlap | None:
        """Return None unless `system` has training rows, and both files are finished."""
        rows = system.training_rows
        if not (rows and self._results.is_finished(rows.result_id)):
            return None
        return self._match(system.task, rows).get(self._get_file(system.task, evaluation_set))

    def _get_file(self, task: str, evaluation_set: EvaluationSet) -> ArtifactRef:
        gold_rows = self._results.plan.sections[task].gold_rows
        return gold_rows.get(evaluation_set.suite, evaluation_set.request.rows)

    def _read_scored_texts_uncached(self, task: str) -> ScoredTexts | None:
        results, plan = self._results, self._results.plan
        all_files = dict.fromkeys(
            self._get_file(task, evaluation_set)
            for system in plan.systems
            if system.task == task
            for evaluation_set in system.evaluation_sets
        )
        files = [file for file in all_files if results.is_finished(file.result_id)]
        source_language, scans = plan.study.sections[task].source_language, []
        for file_index, file in enumerate(files):
            scan = results.store.scan_table(file)
            is_gold = file in plan.sections[task].gold_rows.values()
            if is_gold and source_language in results.read_languages(file):
                scan = scan.filter(language=source_language)
            scans.append(_select_keys(scan, "item").with_columns(file_index=file_index))
        if not scans:
            return None
        rows = pl.concat(scans, how="diagonal").collect()
        return ScoredTexts(files, rows.drop("text"), NearDuplicateIndex(rows["text"]))

    def _match_uncached(self, task: str, training_rows: ArtifactRef) -> dict[ArtifactRef, Overlap]:
        if (scored_texts := self._read_scored_texts(task)) is None:
            return {}
        training_keys = _select_keys(self._results.store.scan_table(training_rows)).collect()
        candidates = training_keys
        if len(hash_columns := training_keys.select(TEXT_HASHES).columns) > 1:
            # Two pairs that differ by one word have their other text in common.
            candidates = training_keys.filter(
                pl.any_horizontal(
                    pl.col(column).is_in(scored_texts.rows[column].implode())
                    for column in hash_columns
                )
            )
        is_same_example = pl.col("example").is_in(training_keys["example"].implode())
        matches = scored_texts.rows.with_columns(
            is_same=is_same_example,
            is_same_group=pl.col("group").is_in(training_keys["group"].implode()),
            is_near=is_same_example
            | pl.Series(scored_texts.near_duplicates.match(candidates["text"])),
        )
        counts = matches.group_by("file_index").agg(
            pl.len(), pl.sum("is_same"), pl.sum("is_same_group"), pl.col("item").filter("is_near")
        )
        return {
            scored_texts.files[file_index]: Overlap(*fields)
            for file_index, *fields in zip(*counts.iter_columns(), strict=True)
        }

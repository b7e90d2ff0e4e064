"""The stages that divide the rows that were read into splits."""

import polars as pl

from crosslingo.corpora.classes import list_labels, list_training_classes, map_to_classes
from crosslingo.corpora.folds import make_folds, split_dev_test
from crosslingo.corpora.groups import identify_rows, merge_near_duplicate_groups
from crosslingo.corpora.overlap import drop_shared_items
from crosslingo.corpora.sampling import divide_items, sample_items
from crosslingo.errors import UserError
from crosslingo.jobs.corpus_writer import OUTSIDE_SAMPLE, CorpusWriter, read_classes
from crosslingo.jobs.job import Job
from crosslingo.study.specs.corpora import FoldsSpec, HalvesSpec, SplitSpec
from crosslingo.study.specs.metadata import RowsMetadata

MATCHED_DEV_SHARE = 0.7
TRAIN_SHARE_WITHOUT_DEV = 0.9
OVERLAP_REMEDY = "Give separate sets, or set `overlap: keep`."


def split_corpus(spec: SplitSpec, job: Job) -> RowsMetadata:
    writer, rows = CorpusWriter(job), identify_rows(job.read_table(spec.rows), spec.grouping)
    splits = _partition_by_split(rows, spec, writer)
    if "train" not in spec.splits:
        classes = list_labels(pl.concat(splits.values()))
    else:
        classes = list_training_classes(splits["train"])
        splits = {
            split: map_to_classes(split_rows, classes, spec.label_merges, split)
            for split, split_rows in splits.items()
        }
    if spec.grouping.drop_overlap:
        _drop_overlap(splits, spec, writer)
    language, seed = spec.grouping.source_language, spec.seed
    if "train" in splits and not splits.keys() & {"dev", "matched"}:
        splits["train"], splits["dev"] = divide_items(
            splits["train"], TRAIN_SHARE_WITHOUT_DEV, language, True, seed
        )
    for split, split_rows in splits.items():
        by_group = split != "train" and not (split == "matched" and spec.matched_by_row)
        sample = sample_items(split_rows, spec.max_rows.get(split), language, by_group, seed)
        splits[split] = writer.keep_rows(split, split_rows, sample, OUTSIDE_SAMPLE)
    if "matched" in splits:
        splits["dev"], splits["test"] = divide_items(
            splits["matched"], MATCHED_DEV_SHARE, language, not spec.matched_by_row, seed
        )
        if splits["dev"].is_empty():
            raise UserError(
                "`matched` needs at least two different premises or groups, for dev and test. "
                "Give more rows, or raise `max_rows.matched`."
            )
    for split in spec.splits:
        writer.write_split(split, splits[split], OVERLAP_REMEDY)
    return writer.get_metadata(classes)


def _partition_by_split(
    rows: pl.DataFrame, spec: SplitSpec, writer: CorpusWriter
) -> dict[str, pl.DataFrame]:
    splits = {}
    for (split,), split_rows in rows.partition_by("split", as_dict=True).items():
        if split in (*spec.splits, "matched"):
            splits[split] = split_rows
        else:
            reason = f"in the unused split `{split}`" if split else "no split"
            writer.count_dropped("", len(split_rows), reason)
    for split in sorted(set(spec.splits) - {"dev"} - splits.keys()):
        if not (split == "test" and "matched" in splits):
            raise UserError(
                f"The data has no labelled {split} rows. Name them with `{split}: FILE`, or "
                "cross-validate the other rows with `folds: 5`."
            )
    return splits


def _drop_overlap(splits: dict[str, pl.DataFrame], spec: SplitSpec, writer: CorpusWriter) -> None:
    """Test rows are never dropped, so that scores stay comparable with published ones."""
    splits_by_priority = [split for split in ("test", "matched", "dev", "train") if split in splits]
    for index, split in enumerate(splits_by_priority[1:], start=1):
        other_tables = [splits[other_split] for other_split in splits_by_priority[:index]]
        kept_rows = drop_shared_items(splits[split], other_tables, spec.grouping.by_first_text)
        reason = f"also in {' or '.join(reversed(splits_by_priority[:index]))}"
        splits[split] = writer.keep_rows(split, splits[split], kept_rows, reason)


def split_folds(spec: FoldsSpec, job: Job) -> RowsMetadata:
    writer, rows = CorpusWriter(job), identify_rows(job.read_table(spec.rows), spec.grouping)
    classes = list_training_classes(rows)
    sample = sample_items(rows, spec.max_rows, spec.grouping.source_language, True, spec.seed)
    rows = writer.keep_rows("all", rows, sample, OUTSIDE_SAMPLE)
    if spec.grouping.drop_overlap:
        max_group_size = len(rows) // (4 * spec.fold_count)  # Half of a fold's dev rows.
        rows = merge_near_duplicate_groups(rows, spec.grouping.source_language, max_group_size)
    splits = make_folds(rows, spec.fold_count, spec.seed)
    tested_rows = pl.concat(
        splits[f"{fold}-{half}"].with_columns(fold=fold)
        for fold in range(1, spec.fold_count + 1)
        for half in (("test", "dev") if spec.swap_halves else ("test",))
    )
    for split, split_rows in ({"all": rows} | splits | {"test": tested_rows}).items():
        writer.write_split(split, split_rows)
    return writer.get_metadata(classes)


def split_halves(spec: HalvesSpec, job: Job) -> RowsMetadata:
    writer = CorpusWriter(job)
    dev, test = split_dev_test(job.read_table(spec.rows), spec.seed)
    writer.write_split("dev", dev)
    writer.write_split("test", test)
    return writer.get_metadata(read_classes(job, [spec.rows]))

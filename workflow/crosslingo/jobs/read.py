"""Reading users' files and downloaded data sets into validated tables."""

from crosslingo.corpora.reading.corpus import read_corpus
from crosslingo.corpora.reading.parallel import read_parallel
from crosslingo.corpora.reading.source import TableSource, locate_source
from crosslingo.jobs.job import Job
from crosslingo.store import Store
from crosslingo.study.specs.metadata import RowCount, RowsMetadata
from crosslingo.study.specs.sources import ROWS_FILE, ReadSpec
from crosslingo.study.tasks import load_tasks


def read_rows(spec: ReadSpec, job: Job) -> RowsMetadata:
    sources, extra_columns = _locate_files(spec, job.store)
    if spec.task is None:
        result, labels = read_parallel(sources), []
    else:
        task = load_tasks()[spec.task]
        result = read_corpus(
            task, sources, spec.languages, spec.is_parallel, spec.group_by, extra_columns
        )
        labels = sorted(result.table["label"].unique())
    # A file that was edited while it was read must not be stored under its old hash.
    _locate_files(spec, job.store)
    result.table.write_parquet(job.output_directory / ROWS_FILE)
    dropped_counts = [
        RowCount(split="", event="dropped", count=count, reason=reason)
        for reason, count in result.dropped.items()
    ]
    read_count = RowCount(split="", event="read", count=result.read_count)
    return RowsMetadata(labels=tuple(labels), row_counts=(read_count, *dropped_counts))


def _locate_files(spec: ReadSpec, store: Store) -> tuple[list[TableSource], TableSource | None]:
    sources = [file for source in spec.sources for file in locate_source(source, store)]
    return sources, locate_source(spec.extra_columns, store)[0] if spec.extra_columns else None

"""Print the split marks that have labelled rows, for the `ReadSpec` on standard input.

The planner runs this as a subprocess, since parsing a study imports no numerical library. A
source is a file, or a directory laid out as a hub data set.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from crosslingo.corpora.reading.corpus import build_options, read_sources
from crosslingo.corpora.reading.rows import DROP_REASON, drop_rows
from crosslingo.corpora.reading.source import expand_local_source
from crosslingo.errors import handle_user_errors
from crosslingo.study.specs.sources import ReadSpec
from crosslingo.study.tasks import load_tasks


def list_split_marks(spec: ReadSpec, scratch_directory: Path) -> list[str | None]:
    task = load_tasks()[str(spec.task)]
    sources = [
        file
        for spec_source in spec.sources
        for file in expand_local_source(spec_source, scratch_directory)
    ]
    extra_source = None
    if spec.extra_columns:
        extra_source = expand_local_source(spec.extra_columns, scratch_directory)[0]
    options = build_options(task, sources, spec.languages, spec.group_by, extra_source)
    table, _ = read_sources(task, sources, options)
    kept_rows = drop_rows(
        table.select("split", DROP_REASON), (source.path for source in sources)
    ).table
    return kept_rows["split"].unique(maintain_order=True).to_list()


if __name__ == "__main__":
    with handle_user_errors(), TemporaryDirectory() as temporary_directory:
        request = ReadSpec.model_validate_json(sys.stdin.buffer.read())
        print(json.dumps(list_split_marks(request, Path(temporary_directory))))

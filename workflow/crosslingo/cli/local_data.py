"""Reading the paths on a command line as a study would."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from crosslingo.catalog.languages import normalize_language
from crosslingo.corpora.reading.corpus import read_corpus
from crosslingo.corpora.reading.rows import ReadResult
from crosslingo.corpora.reading.source import TableSource, expand_local_source
from crosslingo.errors import UserError
from crosslingo.study.planning.path_templates import expand_template
from crosslingo.study.specs.base import FileRef
from crosslingo.study.specs.sources import Source
from crosslingo.study.tasks import Task


def read_paths(
    task: Task,
    templates: Sequence[str],
    columns: Mapping[str, str | tuple[str, ...]],
    labels: Mapping[str, str],
    extra_columns: Path | None,
) -> ReadResult:
    """Read files, data set directories, or paths with `{language}` and `{split}`, as one corpus."""
    layout = {"columns": dict(columns), "labels": dict(labels)}
    with TemporaryDirectory() as temporary_directory:
        sources = [
            file
            for source in _list_sources(templates)
            for file in expand_local_source(
                source.model_copy(update=layout), Path(temporary_directory)
            )
        ]
        extra_source = TableSource(extra_columns) if extra_columns else None
        return read_corpus(task, sources, extra_columns=extra_source)


def _list_sources(templates: Sequence[str]) -> Iterator[Source]:
    for template in templates:
        for path, code, split in expand_template("The path", template):
            language = code and normalize_language(code)
            if code and not language:
                raise UserError(
                    f"{path}: `{code}` is not a language code. Rename or move the file."
                )
            name = Path(path).stem if len(templates) > 1 else None
            yield Source(
                file=FileRef(sha256="", path=path), language=language, split=split, name=name
            )

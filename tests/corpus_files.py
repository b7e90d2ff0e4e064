"""Reading test files as a corpus."""

from crosslingo.corpora.reading.corpus import read_corpus
from crosslingo.corpora.reading.source import TableSource
from crosslingo.study.tasks import load_tasks


def read_files(task_name, paths, columns=frozendict(), labels=frozendict(), **options):
    """Read a list of paths or `{language: path}`, with the sources that the planner would make."""
    if isinstance(paths, dict):
        sources = [TableSource(path, columns, labels, language) for language, path in paths.items()]
    else:
        sources = [
            TableSource(path, columns, labels, name=path.stem if len(paths) > 1 else None)
            for path in paths
        ]
    return read_corpus(load_tasks()[task_name], sources, **options)

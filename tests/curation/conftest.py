import pytest

from crosslingo.cli.curate import curate_sources
from crosslingo.tables.read import read_table


@pytest.fixture
def curate_file(tmp_path):
    """Curate a file in `tmp_path`, first writing `content` to it, and return the sheet."""

    def run_curate(name, content=None, language="de", output="sheet.tsv", **options):
        if content is not None:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        curate_sources([tmp_path / name], language, tmp_path / output, **options)
        return read_table(tmp_path / output).drop("_row")

    return run_curate

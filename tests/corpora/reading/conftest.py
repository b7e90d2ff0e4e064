import pytest


@pytest.fixture
def write_tsv(tmp_path):
    """Write lines as a TSV file, with `|` standing for the tab."""

    def write_lines(*lines, name="table.tsv"):
        (tmp_path / name).write_text("\n".join(lines).replace("|", "\t"), encoding="utf-8")
        return tmp_path / name

    return write_lines

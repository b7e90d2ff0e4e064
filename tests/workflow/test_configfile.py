"""Snakemake reads `--configfile` before the Snakefile, so the default profile checks it."""

import pytest
from projects import Project


@pytest.mark.parametrize(
    ("filename", "content", "message"),
    [
        ("studdy.yaml", "name: x", "Did you mean studdy.yaml?"),
        ("study.yaml", "name: x\nnli:\n\tsource: a/b", "line 3"),
        ("study.yaml", "name: " + "[" * 1000, "limit of 20 levels"),
    ],
    ids=["mistyped", "tab", "nested"],
)
def test_invalid_configfile_gives_error_message_without_traceback(
    tmp_path, filename, content, message
):
    (tmp_path / filename).write_text(content)
    assert message in Project(tmp_path).run_snakemake("--dry-run", fails=True)

import pytest

from crosslingo.study.load import load_study
from crosslingo.study.planning.study import plan_study


@pytest.fixture
def plan_text(tmp_path, monkeypatch):
    """A function that plans a study from its YAML text, in an empty directory."""
    monkeypatch.chdir(tmp_path)

    def plan_study_text(text, **overrides):
        (tmp_path / "study.yaml").write_text(text)
        return plan_study(load_study([tmp_path / "study.yaml"], overrides))

    return plan_study_text

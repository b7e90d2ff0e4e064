import pytest
from projects import CUES, NOUNS, VERBS, Project
from tiny_models import save_tiny_encoder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    words = [*NOUNS, *VERBS, *CUES.values(), "the en de fr"]
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"), texts=words)


@pytest.fixture
def new_project(tmp_path, encoder):
    """The small study, with an empty store."""
    return Project.create(tmp_path / "project", encoder)


@pytest.fixture(scope="session")
def finished_project(tmp_path_factory, encoder):
    """The completed small study, read-only. Tests that modify it use `project`."""
    project = Project.create(tmp_path_factory.mktemp("finished") / "project", encoder)
    (project.directory / "terminal.txt").write_text(project.run_snakemake())
    return project


@pytest.fixture
def project(finished_project, tmp_path):
    return finished_project.copy_to(tmp_path / "moved projéct")

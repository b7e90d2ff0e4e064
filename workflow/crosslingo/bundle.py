"""Paths of the workflow's files, in an installed wheel or in a source checkout."""

from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).parent


def get_bundle_directory() -> Path:
    """Return the directory that holds `Snakefile`, `workflow/`, `config/` and the profiles."""
    bundled_directory = PACKAGE_DIRECTORY / "bundled"
    return bundled_directory if bundled_directory.is_dir() else PACKAGE_DIRECTORY.parents[1]


def get_default_study_path() -> Path:
    path = Path("config/config.yaml")
    return path if path.exists() else get_bundle_directory() / path

"""Naming runs in the tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Final

from crosslingo.errors import UserError
from crosslingo.study.config.systems import Run

CONTROL_NAMES: Final = ("majority", "char-ngram")
NON_SETTING_KEYS = frozenset(
    {"name", "seeds", "train_on", "evaluate_on", "final_model", "report_to"}
)


def _format_value(value: object) -> str:
    return ",".join(map(_format_value, value)) if isinstance(value, tuple) else str(value).lower()


def name_runs(config_key: str, runs: Sequence[Run]) -> list[str]:
    """Name each run by its encoder, and by the settings that differ from similar runs'."""
    settings = [run.model_dump(exclude=set(NON_SETTING_KEYS)) for run in runs]
    stems = [
        run.name
        or Path(run.encoder).name
        + "+hypothesis-only" * run.hypothesis_only
        + "+translate-test" * run.translate_test
        for run in runs
    ]
    names = []
    for index, (run, stem) in enumerate(zip(runs, stems, strict=True)):
        conflicting_settings = [
            settings[other_index]
            for other_index, other_run in enumerate(runs)
            if other_index != index
            and stems[other_index] == stem
            and set(other_run.train_on or ()) & set(run.train_on or ())
        ]
        is_duplicate = settings[index] in conflicting_settings
        if is_duplicate or (conflicting_settings and run.name) or stem in CONTROL_NAMES:
            raise UserError(
                f"{config_key}[{index}]: `{stem}` repeats another run. "
                "Remove one, or give each a `name` of its own."
            )
        differences = [
            f"{key}={_format_value(value)}"
            for key, value in settings[index].items()
            if any(other[key] != value for other in conflicting_settings)
        ]
        names.append("+".join([stem, *differences]))
    return names

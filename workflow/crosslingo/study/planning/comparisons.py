"""Checking a section's `comparisons` against its planned systems, before any job runs."""

from collections import defaultdict
from pathlib import Path

from crosslingo.errors import UserError, suggest_name
from crosslingo.study.planning.context import SectionContext
from crosslingo.study.planning.systems import find_available_encoder


def check_comparisons(context: SectionContext) -> None:
    """Raise `UserError` unless each comparison names two runs that share a test corpus."""
    planner, task_name = context.planner, context.task.name
    test_corpora: dict[str, set[str]] = defaultdict(set)
    for system in planner.systems:
        if system.task == task_name:
            test_corpora[system.run] |= {
                item.corpus for item in system.evaluation_sets if item.suite != "dev"
            }
    unavailable_names = tuple(
        run.name or Path(run.encoder).name
        for run in context.section.runs
        if not find_available_encoder(planner, task_name, run.encoder)
    )
    for index, comparison in enumerate(context.section.comparisons):
        config_key = f"{task_name}.comparisons[{index}]"
        unknown_names = [name for name in comparison.systems if name not in test_corpora]
        for name in unknown_names:
            if not name.startswith(unavailable_names):
                suggestion = suggest_name(name, test_corpora)
                raise UserError(f"{config_key}.systems: unknown run `{name}`. {suggestion}")
        if unknown_names:
            continue
        shared_corpora = sorted(
            set.intersection(*map(test_corpora.__getitem__, comparison.systems))
        )
        if not shared_corpora:
            raise UserError(f"{config_key}: the runs share no corpus. Extend their `evaluate_on`.")
        if not any(map(comparison.includes_corpus, shared_corpora)):
            raise UserError(
                f"{config_key}.corpus: `{comparison.corpus}` does not score both runs. "
                f"{suggest_name(str(comparison.corpus), shared_corpora)}"
            )

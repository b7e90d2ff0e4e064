"""Refusing a study that is too large to plan, by counting before its specs are built."""

from crosslingo.errors import UserError
from crosslingo.study.config.study import Study

MAX_MODELS = 5_000
MAX_RUNS = 500
MAX_CORPORA = 500
MAX_EVALUATIONS = 100_000


def _check_count(count: int, limit: int, description: str) -> None:
    if count > limit:
        raise UserError(
            f"The study has {count:,} {description}, above the limit of {limit:,}. "
            "Shorten those lists, or divide it into several studies."
        )


def check_entry_counts(study: Study) -> None:
    sections = study.sections.values()
    run_count = sum(
        len(section.runs) + len(section.checkpoints) + len(section.language_models)
        for section in sections
    )
    _check_count(run_count, MAX_RUNS, "entries under `runs`, `checkpoints` and `language_models`")
    check_corpus_count(max(len(section.corpora) for section in sections))


def check_corpus_count(corpus_count: int) -> None:
    _check_count(corpus_count, MAX_CORPORA, "corpora")


def check_language_model_count(system_count: int) -> None:
    factors = "template × num_fewshot × seeds × corpora × folds"
    _check_count(system_count, MAX_MODELS, f"systems, with its language models ({factors})")


def check_model_counts(model_count: int, evaluation_count: int) -> None:
    factors = "learning_rate × batch_size × seeds × corpora × folds"
    _check_count(model_count, MAX_MODELS, f"models ({factors})")
    _check_count(
        evaluation_count, MAX_EVALUATIONS, "evaluations (models × corpora in `evaluate_on`)"
    )

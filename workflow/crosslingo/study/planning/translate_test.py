"""Planning translate-test: a model predicts test rows translated into its training language."""

from dataclasses import replace

from crosslingo.errors import UserError
from crosslingo.study.plan import GOLD, IN_DOMAIN, EvaluationSet
from crosslingo.study.planning.protocol import EvaluationProtocol, TrainingSetup
from crosslingo.study.planning.translation import assign_translators, plan_shards, plan_translator
from crosslingo.study.specs.translation import TestTexts, TranslatedTestSpec


def plan_translate_test(
    protocol: EvaluationProtocol, config_key: str, setup: TrainingSetup
) -> TrainingSetup:
    """Return `setup` with translated inputs for each test set that has another language."""
    languages = protocol.nodes[setup.corpus].corpus.languages
    if len(languages) != 1:
        raise UserError(
            f"{config_key}: the corpus `{setup.corpus}` must have one known language to translate "
            "into. Give it a `language`, or one code in `filter_languages`."
        )
    sets = (
        _translate_set(protocol, config_key, evaluation_set, *languages)
        for evaluation_set in setup.evaluation_sets
    )
    return replace(setup, evaluation_sets=tuple(sets))


def _list_languages(
    protocol: EvaluationProtocol, config_key: str, evaluation_set: EvaluationSet
) -> tuple[str, ...]:
    if evaluation_set.corpus == GOLD and evaluation_set.suite in protocol.gold_splits:
        languages, remedy = protocol.gold_splits[evaluation_set.suite].languages, "`gold_languages`"
    else:
        node = protocol.nodes[IN_DOMAIN if evaluation_set.suite == "ood" else evaluation_set.corpus]
        languages, remedy = node.corpus.languages, "its `language` or `filter_languages`"
    if not languages:
        raise UserError(
            f"{config_key}: the languages of `{evaluation_set.corpus}` must be known in advance, "
            "to choose "
            f"translators. Set {remedy}."
        )
    return languages


def _translate_set(
    protocol: EvaluationProtocol, config_key: str, evaluation_set: EvaluationSet, target: str
) -> EvaluationSet:
    context, planner, rows = protocol.context, protocol.context.planner, evaluation_set.request.rows
    languages = _list_languages(protocol, config_key, evaluation_set)
    if not (sources := [language for language in languages if language != target]):
        return evaluation_set
    display_name = f"{evaluation_set.corpus}: {evaluation_set.suite} into {target}"
    # A crossed gold set repeats each text for every language of the other text.
    text_count = planner.row_estimates[rows] / len(languages) ** (
        2 if evaluation_set.suite == "gold" else 1
    )
    translators, shards = {}, {}
    for source in sources:
        names = context.section.translators or ()
        name = assign_translators(planner, config_key, names, source, [target])[target]
        translators[source] = plan_translator(planner, name, source, target)
        shards[source] = plan_shards(
            planner,
            f"{display_name} from {source}",
            {target: translators[source]},
            TestTexts(test_rows=rows),
            text_count * (1 if context.task.inputs == "single" else 2),
        )
    spec = TranslatedTestSpec(rows=rows, translators=translators, translations=shards)
    estimates = {"test": planner.row_estimates[rows]}
    inputs = planner.add_corpus_spec(f"corpus {display_name}", spec, estimates)["test"]
    return evaluation_set.model_copy(
        update={"request": evaluation_set.request.model_copy(update={"inputs": inputs})}
    )

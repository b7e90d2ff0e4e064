"""Plans each system's training, validation and test sets without data leakage.

All systems are scored on the same rows of a corpus: those that overlap no training set.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from crosslingo.study.plan import (
    GOLD,
    IN_DOMAIN,
    OUT_OF_DOMAIN,
    OUT_OF_DOMAIN_HALF,
    OUT_OF_DOMAIN_WHOLE,
    EvaluationSet,
    PlannedCorpus,
    Suite,
)
from crosslingo.study.planning.context import CorpusNode, Origin, SectionContext, list_seen_rows
from crosslingo.study.planning.datasets import DatasetPlanner, plan_decontamination
from crosslingo.study.planning.gold import GoldSplit, plan_gold_split
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.corpora import HalvesSpec, OverlapCheck, Splits
from crosslingo.study.specs.systems import PredictionRequest


@dataclass(frozen=True)
class TrainingSetup:
    """The training, validation and evaluation sets of one model, for a corpus or a fold."""

    corpus: str
    fold: int | None
    training_rows: ArtifactRef
    validation_sets: dict[str, ArtifactRef]
    evaluation_sets: tuple[EvaluationSet, ...]


def _create_evaluation_set(
    corpus: str,
    suite: Suite,
    rows: ArtifactRef,
    fold_aggregation: Literal["pool", "average", "best"] | None,
    selection: str = "dev",
) -> EvaluationSet:
    request = PredictionRequest(rows=rows, selection=selection)
    return EvaluationSet(
        corpus=corpus, suite=suite, request=request, fold_aggregation=fold_aggregation
    )


class EvaluationProtocol:
    def __init__(
        self,
        context: SectionContext,
        nodes: Mapping[str, CorpusNode],
        test_corpora: Mapping[str, Sequence[str]],
    ) -> None:
        """`test_corpora` maps the name of each training corpus to those of its test corpora."""
        self.context, self.nodes, section = context, nodes, context.section
        self._test_splits = {
            name: self._plan_test_splits(
                name,
                [
                    training_name
                    for training_name, test_names in test_corpora.items()
                    if name in test_names
                ],
            )
            for name in nodes
        }
        self.gold_splits: dict[Suite, GoldSplit] = {}
        if section.gold:
            corpora = [node.corpus for node in nodes.values()]
            origins = self._list_training_origins(test_corpora)
            self.gold_splits["gold"] = plan_gold_split(context, "test", corpora, origins)
            if "dev" in section.transfer_splits:
                self.gold_splits["gold-dev"] = plan_gold_split(context, "dev", corpora, origins)
        self.out_of_domain = self._plan_out_of_domain() if section.out_of_domain else None

    def list_training_setups(self, name: str, test_corpora: Sequence[str]) -> list[TrainingSetup]:
        fold_count = self.nodes[name].corpus.fold_count
        folds = range(1, fold_count + 1) if fold_count else [None]
        return [self._create_setup(name, fold, test_corpora) for fold in folds]

    def list_evaluation_sets(self, test_corpora: Iterable[str]) -> tuple[EvaluationSet, ...]:
        """List the test sets of a system that the study does not train."""
        evaluation_sets = [
            *(item for name in test_corpora for item in self._list_full_test_sets(name, None)),
            *self._list_gold_sets(None),
        ]
        if corpus := self.out_of_domain:
            evaluation_sets.append(
                _create_evaluation_set(OUT_OF_DOMAIN_HALF, "ood", corpus.splits["test"], None)
            )
            evaluation_sets.append(
                _create_evaluation_set(OUT_OF_DOMAIN_WHOLE, "ood", corpus.splits["all"], None)
            )
        return tuple(evaluation_sets)

    def _create_setup(
        self, name: str, fold: int | None, test_corpora: Sequence[str]
    ) -> TrainingSetup:
        node, swap_halves = self.nodes[name], self.context.section.swap_halves
        validation_sets = {"dev": node.corpus.get_split("dev", fold)}
        if fold and swap_halves:
            validation_sets["test"] = node.corpus.get_split("test", fold)
        evaluation_sets = [
            _create_evaluation_set(name, "dev", validation_sets["dev"], "pool" if fold else None)
        ]
        for test_name in test_corpora:
            origins, splits = self.nodes[test_name].test_origins, self._test_splits[test_name]
            shares_folds = any(
                origin.is_cross_validated and origin in node.training_origins for origin in origins
            )
            if shares_folds:
                evaluation_sets.append(
                    _create_evaluation_set(test_name, "test", splits[f"{fold}-test"], "pool")
                )
            if shares_folds and swap_halves:
                evaluation_sets.append(
                    _create_evaluation_set(test_name, "test", splits[f"{fold}-dev"], "pool", "test")
                )
            full_test_sets = self._list_full_test_sets(test_name, fold)
            evaluation_sets += [
                item for item in full_test_sets if not (shares_folds and item.suite == "test")
            ]
        evaluation_sets += self._list_gold_sets(fold)
        if name == IN_DOMAIN and (corpus := self.out_of_domain):
            if fold in (None, 1):
                validation_sets["ood"] = corpus.splits["dev"]
                evaluation_sets.append(
                    _create_evaluation_set(
                        OUT_OF_DOMAIN_HALF, "ood", corpus.splits["test"], None, "ood"
                    )
                )
            aggregation: Literal["best"] | None = "best" if fold else None
            evaluation_sets.append(
                _create_evaluation_set(
                    OUT_OF_DOMAIN_WHOLE, "ood", corpus.splits["all"], aggregation
                )
            )
        training_rows = node.corpus.get_split("train", fold)
        return TrainingSetup(name, fold, training_rows, validation_sets, tuple(evaluation_sets))

    def _list_full_test_sets(self, name: str, fold: int | None) -> Iterator[EvaluationSet]:
        suites: tuple[Suite, ...] = ("test", "mismatched")
        for suite in suites:
            if rows := self._test_splits[name].get(suite):
                yield _create_evaluation_set(name, suite, rows, "average" if fold else None)

    def _list_gold_sets(self, fold: int | None) -> Iterator[EvaluationSet]:
        for suite, gold in self.gold_splits.items():
            yield _create_evaluation_set(GOLD, suite, gold.grid, "average" if fold else None)

    def _list_training_origins(self, names: Iterable[str]) -> list[tuple[Origin, ...]]:
        return list({self.nodes[name].training_origins for name in names})

    def _plan_test_splits(self, name: str, training_corpus_names: Iterable[str]) -> Splits:
        """Return the corpus's test rows, minus any that a corpus of another origin trains on."""
        node, origins = self.nodes[name], self._list_training_origins(training_corpus_names)
        splits = {
            split: artifact
            for split, artifact in node.corpus.splits.items()
            if split.endswith(("test", "mismatched", "-dev"))
        }
        checks = [
            OverlapCheck(test_rows=test_rows, seen_rows=seen_rows)
            for test_origin in node.test_origins
            for test_rows in test_origin.test_rows
            if (seen_rows := list_seen_rows(origins, excluded_origin=test_origin))
        ]
        if not checks:
            return splits
        return plan_decontamination(self.context, f"corpus {name}: tests", splits, checks, origins)

    def _plan_out_of_domain(self) -> PlannedCorpus:
        context, in_domain = self.context, self.nodes[IN_DOMAIN]
        assert context.section.out_of_domain
        config_key, languages = f"{context.task.name}.out_of_domain", in_domain.corpus.languages
        dataset_planner = DatasetPlanner(
            context, config_key, languages[0] if len(languages) == 1 else None
        )
        sources = dataset_planner.plan_sources(context.section.out_of_domain, "test")
        rows, (origin,) = (
            dataset_planner.plan_test_set(config_key, "test", sources),
            in_domain.training_origins,
        )
        check = OverlapCheck(test_rows=rows, seen_rows=origin.seen_rows + origin.test_rows[:1])
        splits = plan_decontamination(
            context,
            config_key,
            {"all": rows},
            [check],
            [[origin]],
            context.get_max_rows("test"),
        )
        spec = HalvesSpec(rows=splits["all"], seed=context.seed)
        estimates = dict.fromkeys(
            ("dev", "test"), context.planner.row_estimates[splits["all"]] // 2
        )
        splits |= context.planner.add_corpus_spec(f"{OUT_OF_DOMAIN} halves", spec, estimates)
        return in_domain.corpus.model_copy(
            update={"splits": splits, "fold_count": None, "split_method": "divided", "licences": ()}
        )

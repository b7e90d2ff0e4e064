"""Planning the steps that derive one corpus from others."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from crosslingo.errors import UserError
from crosslingo.study.config.corpus import Corpus
from crosslingo.study.plan import PlannedCorpus
from crosslingo.study.planning.context import CorpusNode, Origin, SectionContext
from crosslingo.study.planning.datasets import DatasetPlanner, list_licences
from crosslingo.study.planning.translation import (
    assign_translators,
    get_translator,
    plan_shards,
    plan_translators,
)
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.corpora import (
    ConcatSpec,
    DeriveSpec,
    InterleaveSpec,
    SampleSpec,
    Splits,
)
from crosslingo.study.specs.translation import LanguageAssignment, TranslatedCorpusSpec

TEST_SPLITS = ("test", "mismatched")


def _partition_splits(splits: Splits, separate_tests: bool = False) -> Iterator[tuple[str, Splits]]:
    """Yield the splits that one job may process together, with a name for each part.

    Splits from different results are separate, so a change to one keeps the others' ids.
    """
    parts: dict[str, Splits] = defaultdict(dict)
    for split, artifact in splits.items():
        key = "tests" if separate_tests and split in TEST_SPLITS else artifact.result_id
        parts[key][split] = artifact
    for part in parts.values():
        yield " ".join(part) if len(part) <= 3 else "folds", part


@dataclass(frozen=True)
class Derivation:
    """The steps of the corpus `name`. Each takes a corpus and returns the derived one."""

    context: SectionContext
    config_key: str
    name: str
    config: Corpus

    def concatenate_corpora(self, nodes: Sequence[CorpusNode]) -> CorpusNode:
        """With a cross-validated corpus among `nodes`, the others only add training rows."""
        planner, corpora = self.context.planner, [node.corpus for node in nodes]
        fold_counts = {corpus.fold_count for corpus in corpora if corpus.fold_count}
        if len(fold_counts) > 1:
            raise UserError(f"{self.config_key}.concat: the corpora must have the same `folds`.")
        fold_count = max(fold_counts, default=None)
        tested_nodes = [node for node in nodes if node.corpus.fold_count == fold_count]
        parts = defaultdict(list)
        for node in tested_nodes:
            for split, artifact in node.corpus.splits.items():
                parts[split].append(artifact)
        for corpus in corpora:
            if corpus.fold_count != fold_count and "train" in corpus.splits:
                for split in ("all", *(split for split in parts if split.endswith("train"))):
                    parts[split].append(corpus.splits["train"])
        splits: Splits = {}
        for is_test in (False, True):
            inputs = {
                split_name: tuple(parts[split_name])
                for split_name in parts
                if (split_name in TEST_SPLITS) == is_test
            }
            estimates = {
                split_name: sum(map(planner.row_estimates.__getitem__, inputs[split_name]))
                for split_name in inputs
            }
            if inputs:
                spec = ConcatSpec(splits=inputs, grouping=self.context.grouping)
                display_name = (
                    f"corpus {self.name}: joined {'test' if is_test else 'training'} rows"
                )
                splits |= planner.add_corpus_spec(display_name, spec, estimates)

        def merge_values(field: str) -> tuple[Any, ...]:
            return tuple(
                dict.fromkeys(value for corpus in corpora for value in getattr(corpus, field))
            )

        has_known_languages = all(corpus.languages for corpus in corpora)
        corpus = PlannedCorpus(
            splits=splits,
            fold_count=fold_count,
            split_method=tested_nodes[0].corpus.split_method,
            languages=tuple(sorted(merge_values("languages"))) if has_known_languages else (),
            translators={
                language_code: translator_name
                for corpus in corpora
                for language_code, translator_name in corpus.translators.items()
            },
            translations=merge_values("translations"),
            licences=merge_values("licences"),
            category_names=tested_nodes[0].corpus.category_names,
        )
        training_origins = (origin for node in nodes for origin in node.training_origins)
        test_origins = (origin for node in tested_nodes for origin in node.test_origins)
        return CorpusNode(
            corpus, tuple(dict.fromkeys(training_origins)), tuple(dict.fromkeys(test_origins))
        )

    def filter_languages(self, node: CorpusNode, languages: tuple[str, ...]) -> CorpusNode:
        if node.corpus.languages == languages:
            return node
        share = min(1, len(languages) / (len(node.corpus.languages) or 1))
        node = self._derive_corpus(
            node, "filtered", share, languages=languages, require_languages=True
        )
        return self._restrict_languages(node, set(languages))

    def sample_training_rows(self, node: CorpusNode, train_size: int) -> CorpusNode:
        planner, splits = self.context.planner, node.corpus.splits
        training_splits = {split: splits[split] for split in splits if split.endswith("train")}
        if not training_splits:
            raise UserError(f"{self.config_key}.train_size: the corpus has no training rows.")
        # A smoke test's sample may be smaller than `train_size`.
        size = min(train_size, (planner.study.sample or 3 * train_size) // 3)
        spec = SampleSpec(splits=training_splits, size=size, seed=self.context.seed)
        estimates = dict.fromkeys(training_splits, size)
        samples = planner.add_corpus_spec(f"corpus {self.name}: sample", spec, estimates)
        return node.update_corpus(splits=splits | samples, train_size=train_size)

    def translate_corpus(self, node: CorpusNode) -> CorpusNode:
        context, config, planner = self.context, self.config, self.context.planner
        languages = planner.resolve_languages(f"{self.config_key}.languages", config.languages)
        is_monolingual = len(node.corpus.languages) == 1
        source = node.corpus.languages[0] if is_monolingual else context.source_language
        listed_names = config.translators or context.section.translators or ()
        targets = [language for language in languages if language != source]
        translator_names = assign_translators(
            planner, self.config_key, listed_names, source, targets
        )
        translators = plan_translators(planner, translator_names, source)
        source_splits = dict(node.corpus.splits)
        splits: Splits = {}
        shards: list[ArtifactRef] = []
        if config.train_from:
            node, splits["train"] = self._plan_train_from(node, languages, source)
            del source_splits["train"]
        # An edited test row may need a translator, which no model's rows should wait for.
        for part_name, part in _partition_splits(source_splits, separate_tests=bool(targets)):
            is_copied = config.pairing == "all" and any(split.endswith("train") for split in part)
            assignment = LanguageAssignment(
                splits=part,
                languages=languages,
                pairing="same" if config.pairing == "all" and not is_copied else config.pairing,
                seed=context.seed,
            )
            copy_count, estimates = len(languages) if is_copied else 1, planner.estimate_rows(part)
            text_count = 1 if context.task.inputs == "single" else 2
            sentence_count = text_count * estimates.get("all", sum(estimates.values()))
            display_name = f"{self.name}: {part_name}"
            sentences_per_language = sentence_count * copy_count / len(languages)
            part_shards = plan_shards(
                planner, display_name, translators, assignment, sentences_per_language
            )
            spec = TranslatedCorpusSpec(
                assignment=assignment,
                source_language=source,
                translators=translators,
                translations=part_shards,
            )
            estimates = {split: count * copy_count for split, count in estimates.items()}
            splits |= planner.add_corpus_spec(f"corpus {display_name}", spec, estimates)
            shards += part_shards
        licence_terms = {
            f"Translations by {name}: "
            f"{get_translator(planner, self.config_key, name).licence or 'see its terms'}"
            for name in translator_names.values()
        }
        return node.update_corpus(
            splits={split: splits[split] for split in node.corpus.splits},
            languages=languages,
            source_language=source,
            translators=translator_names,
            translations=tuple(shards),
            licences=tuple(sorted({*node.corpus.licences, *licence_terms})),
        )

    def _plan_train_from(
        self, node: CorpusNode, languages: tuple[str, ...], source: str
    ) -> tuple[CorpusNode, ArtifactRef]:
        context, config_key, splits = (
            self.context,
            f"{self.config_key}.train_from",
            node.corpus.splits,
        )
        assert self.config.train_from
        if "train" not in splits:
            raise UserError(f"{config_key}: the corpus needs a predefined train split to replace.")
        table = DatasetPlanner(context, config_key, is_parallel=True)
        sources = table.plan_sources(self.config.train_from, "train", hub_split="train")
        spec = InterleaveSpec(
            rows=table.plan_read(config_key, sources),
            languages=languages,
            grouping=context.grouping.model_copy(update={"source_language": source}),
            held_out_rows=(splits["dev"], splits["test"]),
            label_merges=context.task.label_merges,
            max_rows=context.get_max_rows("train"),
            seed=context.seed,
        )
        estimates = context.planner.estimate_rows({"train": spec.rows}, spec.max_rows)
        rows = context.planner.add_corpus_spec(f"corpus {self.name}: train", spec, estimates)[
            "train"
        ]
        node = replace(node, training_origins=(*node.training_origins, Origin((rows,), ())))
        licences = (*node.corpus.licences, *list_licences(self.config.train_from))
        return node.update_corpus(licences=licences), rows

    def hold_out_languages(self, node: CorpusNode) -> CorpusNode:
        corpus, config_key = node.corpus, f"{self.config_key}.hold_out"
        languages = self.context.planner.resolve_languages(config_key, self.config.hold_out)
        translated_languages = list(corpus.translators) if corpus.source_language else []
        for language in languages:
            if language not in translated_languages:
                raise UserError(
                    f"{config_key}: `{language}` is not one of the corpus's translated languages "
                    f"({', '.join(translated_languages) or 'it has none'})."
                )
        source = corpus.source_language
        node = self._derive_corpus(node, "held out", 1, source_language=source, hold_out=languages)
        node = node.update_corpus(held_out_languages=(*corpus.held_out_languages, *languages))
        return self._restrict_languages(node, {*corpus.languages, str(source)} - {*languages})

    def drop_uncovered_rows(self, node: CorpusNode) -> CorpusNode:
        planner, config_key = self.context.planner, f"{self.config_key}.covered_by"
        codes = planner.resolve_encoder(
            config_key, encoder := str(self.config.covered_by)
        ).languages
        if codes is None:
            raise UserError(
                f"{config_key}: the languages of `{encoder}` are not known. "
                "List them in its entry under `catalog.encoders`."
            )
        languages, drop_when = (
            planner.resolve_languages(config_key, codes),
            self.config.drop_uncovered,
        )
        node = self._derive_corpus(node, "covered", 1, languages=languages, drop_when=drop_when)
        if drop_when == "both":
            return node
        return self._restrict_languages(node, set(node.corpus.languages) & set(languages))

    def _derive_corpus(
        self, node: CorpusNode, step: str, kept_share: float, **fields: Any
    ) -> CorpusNode:
        planner = self.context.planner
        splits: Splits = {}
        for part_name, part in _partition_splits(node.corpus.splits):
            estimates = {
                split_name: int(row_count * kept_share)
                for split_name, row_count in planner.estimate_rows(part).items()
            }
            spec = DeriveSpec(splits=part, **fields)
            splits |= planner.add_corpus_spec(
                f"corpus {self.name}: {step} {part_name}", spec, estimates
            )
        return node.update_corpus(splits={split: splits[split] for split in node.corpus.splits})

    @staticmethod
    def _restrict_languages(node: CorpusNode, languages: set[str]) -> CorpusNode:
        translators = node.corpus.translators
        return node.update_corpus(
            languages=tuple(sorted(languages)),
            translators={code: translators[code] for code in translators if code in languages},
        )

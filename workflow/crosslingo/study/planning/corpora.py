"""Planning all the corpora of a section, each after those that it is derived from."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from crosslingo.catalog.entries import get_dataset_entry
from crosslingo.errors import UserError, suggest_name
from crosslingo.study.config.corpus import Corpus
from crosslingo.study.config.data import Data, Dataset
from crosslingo.study.plan import GOLD, IN_DOMAIN, OUT_OF_DOMAIN
from crosslingo.study.planning.context import CorpusNode, SectionContext
from crosslingo.study.planning.datasets import DatasetPlanner
from crosslingo.study.planning.derivation import Derivation
from crosslingo.study.planning.limits import check_corpus_count
from crosslingo.study.planning.sources import get_dataset_name


class Member(NamedTuple):
    """One of the corpora that an entry of `corpora` stands for."""

    stem: str
    train_size: int | None = None  # Set only for a point of a learning curve.

    @property
    def name(self) -> str:
        return f"{self.stem}-{self.train_size}" if self.train_size else self.stem


class CorpusGraph:
    def __init__(self, context: SectionContext) -> None:
        self.context, section = context, context.section
        self.nodes: dict[str, CorpusNode] = {}
        self._members: dict[str, list[Member]] = {}  # By entry.
        self._reserved_names = {GOLD: section.gold, OUT_OF_DOMAIN: section.out_of_domain}
        if dataset := section.corpus:
            dataset = dataset.model_copy(update={"folds": dataset.folds or section.folds})
            reader = self._create_reader(f"{context.task.name}.corpus", dataset)
            self._add_node(IN_DOMAIN, reader.plan_corpus(dataset, needs_training_rows=True))
        for name in section.corpora:
            self._plan_entry(name, ())

    def expand_names(self, config_key: str, names: Iterable[str]) -> list[str]:
        """Replace the name of an entry with `train_size` or `per_language` by its corpora's."""
        expanded_names = []
        for name in names:
            if name not in self._members and name not in self.nodes:
                hint = suggest_name(name, [*self.context.section.corpora, *self.nodes])
                raise UserError(f"{config_key}: unknown corpus `{name}`. {hint}")
            expanded_names += [member.name for member in self._members.get(name, [Member(name)])]
        return list(dict.fromkeys(expanded_names))

    def list_trainable_corpora(self) -> list[str]:
        nodes = self.nodes.items()
        return [name for name, node in nodes if {"train", "1-train"} & node.corpus.splits.keys()]

    def check_trainable_corpora(self, config_key: str, names: Iterable[str]) -> None:
        if test_only_names := set(names) - set(self.list_trainable_corpora()):
            raise UserError(
                f"{config_key}: `{min(test_only_names)}` has only test rows. "
                "Give it `train: FILE`, or "
                "cross-validate it with `folds: 5`."
            )

    def list_test_corpora(self, config_key: str, names: Iterable[str] | None) -> list[str]:
        """List the corpora to score on. By default, those that have test rows of their own."""
        if names is None:
            sampled_names = {name for name, node in self.nodes.items() if node.corpus.train_size}
            unsampled_test_splits = {
                self.nodes[name].corpus.splits["test"] for name in self.nodes.keys() - sampled_names
            }
            names = [
                name
                for name, node in self.nodes.items()
                if name not in sampled_names
                or node.corpus.splits["test"] not in unsampled_test_splits
            ]
        expanded_names = self.expand_names(config_key, names)
        stems = {
            member.name: member.stem for members in self._members.values() for member in members
        }
        return sorted({stems.get(name, name) for name in expanded_names})

    def _add_node(self, name: str, node: CorpusNode) -> None:
        if name in self.nodes or self._reserved_names.get(name):
            raise UserError(f"{self.context.task.name}.corpora: two corpora are named `{name}`.")
        self.nodes[name] = node

    def _create_reader(
        self, config_key: str, dataset: Dataset, filter_languages: tuple[str, ...] | None = None
    ) -> DatasetPlanner:
        code = dataset.language or self.context.section.language
        language = code and self.context.planner.resolve_language(f"{config_key}.language", code)
        return DatasetPlanner(self.context, config_key, language, filter_languages)

    @cached_property
    def _source(self) -> CorpusNode:
        """Only the rows in the source language are read."""
        context, dataset = self.context, self.context.section.source
        assert dataset
        hub_id = get_dataset_name(Data(path=dataset.path)) if dataset.path else None
        if hub_id and not get_dataset_entry(hub_id).get("splits"):
            table = Data(path=(hub_id,))
            tables = {"path": None, "train": dataset.train or table}
            tables |= {} if dataset.dev or dataset.test else {"matched": dataset.matched or table}
            dataset = dataset.model_copy(update=tables)
        config_key, language = f"{context.task.name}.source", context.source_language
        if dataset.language:
            language = context.planner.resolve_language(f"{config_key}.language", dataset.language)
        reader = DatasetPlanner(context, config_key, language, (language,), (language,))
        return reader.plan_corpus(dataset, needs_training_rows=True)

    def _plan_entry(self, name: str, dependents: tuple[str, ...]) -> None:
        if name in self._members:
            return
        config = self.context.section.corpora[name]
        config_key = f"{self.context.task.name}.corpora.{name}"
        if name in dependents:
            raise UserError(f"{config_key}: `{name}` is derived from itself.")
        members = []
        for start, parents in self._list_parents(config_key, Member(name), config, dependents):
            node = self._plan_start(
                Derivation(self.context, config_key, start.name, config), parents
            )
            node = node.update_corpus(parents=parents, train_size=start.train_size)
            for member, languages in self._list_filters(config_key, start, config, node):
                derivation = Derivation(self.context, config_key, member.name, config)
                filtered_node = derivation.filter_languages(node, languages) if languages else node
                members += self._plan_sizes(derivation, member, filtered_node)
        self._members[name] = members
        for member in members:
            family = None if member.name == name else name
            self.nodes[member.name] = self.nodes[member.name].update_corpus(family=family)
        # The points of a curve share their test sets, which keep the name without the size.
        for stem, member in {
            member.stem: member for member in members if member.train_size
        }.items():
            splits = (node := self.nodes[member.name]).corpus.splits
            test_splits = {split: splits[split] for split in splits if not split.endswith("train")}
            self._add_node(stem, node.update_corpus(splits=test_splits))

    def _list_parents(
        self, config_key: str, entry: Member, config: Corpus, dependents: tuple[str, ...]
    ) -> list[tuple[Member, tuple[str, ...]]]:
        """List the corpora that an entry starts, each with its parents' names.

        If a parent stands for several corpora, so does the entry: one for each of them.
        """
        config_key += ".concat" if config.concat else ".from"
        names = config.concat or ((config.parent,) if config.parent else ())
        for name in names:
            for other_name in self._find_entries(name, (*dependents, entry.stem)):
                self._plan_entry(other_name, (*dependents, entry.stem))
        families = [name for name in names if self.expand_names(config_key, [name]) != [name]]
        if not families:
            return [(entry, names)]
        if len(families) > 1 or config.per_language or len(config.train_size or ()) > 1:
            raise UserError(
                f"{config_key}: an entry can vary in one way only, and `{families[0]}` already "
                f"stands for several corpora. Name one: `{self._members[families[0]][0].name}`."
            )
        return [
            (
                Member(entry.stem + member.stem.removeprefix(families[0]), member.train_size),
                tuple(member.name if name == families[0] else name for name in names),
            )
            for member in self._members[families[0]]
        ]

    def _find_entries(self, name: str, dependents: tuple[str, ...]) -> list[str]:
        """Find the entry called `name`, or else those that may expand to a corpus of that name."""
        entries = self.context.section.corpora
        if name in entries:
            return [name]
        return [
            entry_name
            for entry_name in entries
            if name.startswith(f"{entry_name}-") and entry_name not in dependents
        ]

    def _plan_start(self, derivation: Derivation, parents: tuple[str, ...]) -> CorpusNode:
        config_key, config = derivation.config_key, derivation.config
        if config.has_files:
            reader = self._create_reader(config_key, config, config.filter_languages)
            return reader.plan_corpus(config)
        if parents:
            nodes = [self.nodes[parent] for parent in parents]
            return derivation.concatenate_corpora(nodes) if config.concat else nodes[0]
        if not self.context.section.source:
            raise UserError(
                f"{config_key}: give its `path`, `from` or `concat`, or the section's `source`."
            )
        return self._source

    def _list_filters(
        self, config_key: str, start: Member, config: Corpus, node: CorpusNode
    ) -> list[tuple[Member, tuple[str, ...]]]:
        """List the corpora that `per_language` makes of `start`, each with its languages."""
        languages = self.context.planner.resolve_languages(config_key, config.filter_languages)
        if not config.per_language:
            return [(start, languages)]
        if not (languages := languages or node.corpus.languages):
            raise UserError(f"{config_key}.per_language: list the `filter_languages`.")
        return [(Member(f"{start.stem}-{language}"), (language,)) for language in languages]

    def _plan_sizes(self, derivation: Derivation, member: Member, node: CorpusNode) -> list[Member]:
        """Plan a corpus for each `train_size`, with the steps that follow sampling."""
        config, sizes = derivation.config, derivation.config.train_size or (None,)
        check_corpus_count(len(self.nodes) + len(sizes))
        members = [Member(member.stem, size) for size in sizes] if len(sizes) > 1 else [member]
        for sized_member, size in zip(members, sizes, strict=True):
            derivation = replace(derivation, name=sized_member.name)
            derived_node = derivation.sample_training_rows(node, size) if size else node
            derived_node = (
                derivation.translate_corpus(derived_node) if config.languages else derived_node
            )
            derived_node = (
                derivation.hold_out_languages(derived_node) if config.hold_out else derived_node
            )
            derived_node = (
                derivation.drop_uncovered_rows(derived_node) if config.covered_by else derived_node
            )
            self._add_node(sized_member.name, derived_node)
        return members

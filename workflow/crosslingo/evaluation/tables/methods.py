"""A methods paragraph for a paper, written from the plan, and its bibliography."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import polars as pl

from crosslingo.catalog.entries import read_entries
from crosslingo.catalog.references import find_citation_key, format_bibtex, format_citation
from crosslingo.evaluation.columns import METRIC_NAMES, define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.grouping import group_by
from crosslingo.evaluation.results import is_baseline
from crosslingo.evaluation.table import Column, Row, Topic, declare_table
from crosslingo.evaluation.tables.study_design import compute_corpora, compute_tasks
from crosslingo.files import write_text
from crosslingo.study.plan import GOLD, System
from crosslingo.study.specs.systems import TrainSpec
from crosslingo.tables.latex import SCRIPT_PREAMBLE, escape_latex

MAX_LISTED_ITEMS = 8
# Marks a citation key in a sentence. No name or path can contain it.
CITATION_DELIMITER = "\0"


def _cite_name(name: str, cited_name: str | None = None) -> str:
    key = find_citation_key(cited_name or name)
    return f"{name} {CITATION_DELIMITER}{key}{CITATION_DELIMITER}" if key else name


def _cite_origin(corpus: Row) -> str:
    return re.sub(r"[^\s,]+", lambda word: _cite_name(word[0]), corpus["origin"])


def _cite_model(evaluation: Evaluation, name: str, catalog: str) -> str:
    """Name an entry of `encoders` or `translators` by its hub id, and a directory by its name."""
    study_entry = getattr(evaluation.plan.study.catalog, catalog).get(name)
    entry = dict(study_entry) if study_entry else read_entries(catalog).get(name, {})
    model = entry.get("model") or name
    is_hub_id = re.fullmatch(r"\w[^/]*/[^/]+", model)
    return _cite_name(model if is_hub_id else Path(model).name, model)


def _join_words(values: Iterable[object], conjunction: str = "and") -> str:
    *others, last = dict.fromkeys(map(str, values))
    if len(others) >= MAX_LISTED_ITEMS:
        others, last = others[: MAX_LISTED_ITEMS - 1], f"{len(others) + 2 - MAX_LISTED_ITEMS} more"
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def _pluralize_noun(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _describe_corpus(corpus: Row) -> str:
    origin = _cite_origin(corpus)
    languages = corpus["languages"].split()
    details = [origin]
    if languages:
        details.append(
            _join_words(languages) if len(languages) < 4 else f"{len(languages)} languages"
        )
    sizes = [
        f"{corpus[f'{split}_rows']:,} {name}"
        for split, name in {"train": "training", "dev": "development", "test": "test"}.items()
        if corpus[f"{split}_rows"]
    ]
    subject = f"The corpus {corpus['corpus']} ({'; '.join(details)})"
    if corpus["folds"]:
        test_size = f", which test on {corpus['test_rows']:,} examples" if sizes else ""
        return f"{subject} is cross-validated in {corpus['folds']} folds{test_size}."
    if corpus["splitting"] == "test only":
        example_count = (corpus["dev_rows"] or 0) + (corpus["test_rows"] or 0)
        return f"{subject} has {example_count:,} examples and is not trained on."
    return f"{subject} has {_join_words(sizes or ['no'])} examples."


def _describe_data(evaluation: Evaluation, task: str) -> Iterator[str]:
    section, corpora = evaluation.plan.sections[task], compute_corpora(evaluation).filter(task=task)
    families = group_by(
        corpora.iter_rows(named=True),
        lambda row: (
            (row["corpus"] != GOLD and section.corpora[row["corpus"]].family) or row["corpus"]
        ),
    )
    for family, members in families.items():
        if len(members) == 1:
            yield _describe_corpus(members[0])
            continue
        sizes = sorted({member["train_rows"] for member in members} - {None})
        origin = _cite_origin(members[0])
        variant_count = sum(member["train_rows"] is not None for member in members)
        sizes_text = _join_words([f"{size:,}" for size in sizes] or ["no"], "or")
        yield (
            f"The corpus {family} ({origin}) has {variant_count} variants, with {sizes_text} "
            "training examples."
        )
    translator_names = [
        name for corpus in section.corpora.values() for name in corpus.translators.values()
    ]
    if translator_names:
        translators = (
            _cite_model(evaluation, name, "translators") for name in sorted({*translator_names})
        )
        yield f"We translate with {_join_words(translators)}."


def _describe_fine_tuning(evaluation: Evaluation, systems: list[System]) -> str:
    """Describe the `systems` of one run, without their training corpus."""
    models = [system.trained_model for system in systems if system.trained_model]
    specs = [evaluation.store.read_spec(model.result_id) for model in models]
    settings = [spec.hyperparameters for spec in specs if isinstance(spec, TrainSpec)]
    first_setting = settings[0]
    learning_rates = _join_words((f"{setting.learning_rate:g}" for setting in settings), "or")
    batch_sizes = _join_words((setting.batch_size for setting in settings), "or")
    details = [f"a peak learning rate of {learning_rates}", f"batches of {batch_sizes}"]
    optional_details = {
        f"warm-up over {first_setting.warmup:.0%} of the steps": first_setting.warmup,
        f"a weight decay of {first_setting.weight_decay:g}": first_setting.weight_decay,
        f"at most {first_setting.max_tokens} tokens": first_setting.max_tokens,
        "a class-weighted loss": first_setting.class_weights,
        f"{_cite_name('LoRA')} adapters of rank {first_setting.lora_rank}": first_setting.lora_rank,
    }
    details += [text for text, value in optional_details.items() if value]
    is_control = systems[0].kind == "control"
    subject = "As a control that sees only the second text, we" if is_control else "We"
    encoder = _cite_model(evaluation, systems[0].encoder, "encoders")
    seeds = _pluralize_noun(len({system.seed for system in systems}), "random seed")
    return (
        f"{subject} fine-tune {encoder} for {_pluralize_noun(first_setting.epochs, 'epoch')} with "
        f"{_join_words(details)} ({seeds})"
    )


def _describe_systems(evaluation: Evaluation, task: str) -> Iterator[str]:
    systems = [system for system in evaluation.plan.systems if system.task == task]
    fine_tuned = [system for system in systems if system.trained_model]
    runs = group_by(fine_tuned, lambda system: system.run).values()
    for method, method_runs in group_by(runs, partial(_describe_fine_tuning, evaluation)).items():
        corpora = _join_words(models[0].train_on for models in method_runs)
        yield f"{method}, {'separately ' * (len(method_runs) > 1)}on {corpora}."
    if fine_tuned:
        is_swept = any(system.setting for system in fine_tuned)
        yield (
            f"We use {_cite_name('AdamW')} with linear decay, and select the epoch"
            f"{' and the hyperparameters' * is_swept} on development data."
        )
    if any(run.translate_test for run in evaluation.plan.study.sections[task].runs):
        yield "For translate-test, the test examples are translated into the training language."
    for (kind, name), entries in group_by(
        systems, lambda system: (system.kind, system.encoder)
    ).items():
        model = _cite_model(evaluation, name, "encoders")
        shot_counts = [count for system in entries if (count := system.num_fewshot) is not None]
        if kind == "checkpoint":
            yield f"We evaluate the fine-tuned model {model} without further training."
        elif shot_counts:
            yield f"We prompt {model} with {_join_words(shot_counts, 'or')} training examples."
        elif kind == "language_model":
            yield f"We judge sentences by their likelihood under {model}."
    if any(map(is_baseline, systems)):
        yield "The baselines are the majority class and logistic regression on character n-grams."


def _describe_statistics(evaluation: Evaluation, task: Row) -> Iterator[str]:
    runs = [run for run in evaluation.scored_runs if run.task == task["task"]]
    has_seeds = any(len(run.seeds) > 1 for run in runs)
    yield (
        f"We report {METRIC_NAMES[task['metric']]}{', averaged over seeds' * has_seeds}, with 95% "
        "confidence intervals from a jackknife over independent groups of test examples."
    )
    if has_seeds:
        yield "Where a system has several seeds, intervals and tests also cover their variance."
    yield (
        "Systems are compared by paired tests on the same examples, corrected by "
        + _cite_name("Holm's method")
        + "."
    )


def _write_methods(paragraphs: pl.DataFrame, path: Path) -> None:
    write_text(
        path, "% Needs natbib.\n" + SCRIPT_PREAMBLE + "\n\n".join(paragraphs["latex"]) + "\n"
    )


@declare_table(
    "methods",
    title="Methods paragraph",
    topic=Topic.PROVENANCE,
    row="task",
    description="A draft of a paper's methods section, written from the study.",
    columns=define_columns(
        "task paragraph latex citations",
        paragraph=Column(str, "The paragraph as plain text."),
        latex=Column(str, "The paragraph as LaTeX, which `methods.tex` holds."),
        citations=Column(str, "The keys that it cites, separated by spaces."),
    ),
    writers={"tex": _write_methods},
)
def compute_methods(evaluation: Evaluation) -> Iterator[Row]:
    for task in compute_tasks(evaluation).iter_rows(named=True):
        sentences = [
            *_describe_data(evaluation, task["task"]),
            *_describe_systems(evaluation, task["task"]),
            *_describe_statistics(evaluation, task),
        ]
        texts_and_keys = " ".join(sentences).split(CITATION_DELIMITER)
        texts, keys = texts_and_keys[::2], texts_and_keys[1::2]
        paragraph, latex = texts[0], rf"\paragraph{{{task['title']}.}} {_typeset_text(texts[0])}"
        for index, (key, text) in enumerate(zip(keys, texts[1:], strict=True)):
            if key in keys[:index]:  # Cite each publication once.
                paragraph, latex = paragraph.removesuffix(" "), latex.removesuffix(" ")
            else:
                paragraph, latex = (
                    f"{paragraph}({format_citation(key)})",
                    rf"{latex}\citep{{{key}}}",
                )
            paragraph, latex = paragraph + text, latex + _typeset_text(text)
        citations = " ".join(dict.fromkeys(keys))
        yield task | {"paragraph": paragraph, "latex": latex, "citations": citations}


def _typeset_text(text: str) -> str:
    """Escape each word, keep the spaces around `text`, and allow line breaks inside long names."""
    words = (escape_latex(word) for word in text.split(" "))
    return re.sub(r"(/|\\_)", r"\1\\allowbreak{}", " ".join(words))


def _write_bibliography(references: pl.DataFrame, path: Path) -> None:
    write_text(path, "\n\n".join(references["bibtex"]) + "\n")


@declare_table(
    "references",
    title="References",
    topic=Topic.PROVENANCE,
    row="publication that `methods` cites",
    description="The data sets, models and methods that crosslingo's catalogue knows.",
    columns=define_columns(
        "key citation title bibtex",
        key=Column(str, "Its citation key."),
        citation=Column(str, "Its authors and year."),
        title=Column(str, "Its title."),
        bibtex=Column(str, "Its entry in `references.bib`."),
    ),
    writers={"bib": _write_bibliography},
)
def compute_references(evaluation: Evaluation) -> Iterator[Row]:
    for key in sorted(set(" ".join(compute_methods(evaluation)["citations"]).split())):
        title = re.sub("[{}]", "", read_entries("references")[key]["title"])
        yield {
            "key": key,
            "citation": format_citation(key),
            "title": title,
            "bibtex": format_bibtex(key),
        }

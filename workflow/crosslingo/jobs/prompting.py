"""The stage that classifies rows by prompting a language model."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from crosslingo.corpora.rows import list_input_columns
from crosslingo.errors import UserError
from crosslingo.jobs.corpus_writer import read_classes
from crosslingo.jobs.examples import build_predictions
from crosslingo.jobs.job import Job
from crosslingo.jobs.model_sources import open_endpoint, open_local_model
from crosslingo.language_models.inference import LabelScores, generate_labels, score_labels
from crosslingo.language_models.prompts import Example, Prompt, Texts, sample_examples
from crosslingo.study.specs.language_models import FewshotSample, PromptSpec, PromptTemplate
from crosslingo.study.specs.metadata import LanguageModelMetadata
from crosslingo.study.specs.systems import PredictionRequest


def _list_texts(rows: pl.DataFrame) -> list[Texts]:
    return rows.select(list_input_columns(rows, second_text_only=False)).rows()


def _draw_examples(sample: FewshotSample, job: Job) -> list[Example]:
    rows = job.read_table(sample.training_rows)
    examples = sample_examples(
        map(Example, _list_texts(rows), rows["label"], strict=True), sample.count, sample.seed
    )
    if len(examples) < sample.count:
        raise UserError(
            f"num_fewshot={sample.count} exceeds the corpus's {len(examples)} training rows."
        )
    return examples


def _select_label_words(template: PromptTemplate, classes: Sequence[str]) -> dict[str, str]:
    words = dict(template.label_words) or {label: label.replace("_", " ") for label in classes}
    words = {label: word for label, word in words.items() if label in classes}
    if len({word.casefold() for word in words.values()}) < len(classes):
        raise UserError(
            f"The template's `label_words` must give a different word for each of "
            f"{', '.join(classes)}, but they are {dict(template.label_words)}."
        )
    return words


def _select_template_text(template: PromptTemplate, is_pair: bool) -> str:
    """For single texts, omit each line with `{text_pair}`, so one template suffices."""
    lines = template.text.split("\n")
    text = "\n".join(line for line in lines if is_pair or "{text_pair}" not in line)
    if "{text" not in text:
        raise UserError("The template has `{text_pair}`, but the corpus has one text in a row.")
    return text


def iterate_prompts(
    spec: PromptSpec, job: Job
) -> Iterator[tuple[PredictionRequest, pl.DataFrame, Prompt, list[Texts]]]:
    """Yield each request with its rows, its prompt, and each row's input texts."""
    examples = _draw_examples(spec.examples, job) if spec.examples else []
    for request in spec.requests:
        rows = job.read_table(request.rows)
        classes = read_classes(
            job, [spec.examples.training_rows if spec.examples else request.rows]
        )
        prompt = Prompt(
            _select_template_text(spec.template, "text_pair" in rows.columns),
            _select_label_words(spec.template, classes),
            spec.template.instruction,
            examples,
        )
        yield request, rows, prompt, _list_texts(rows)


def _write_predictions(
    spec: PromptSpec, job: Job, classify: Callable[[Prompt, list[Texts]], LabelScores]
) -> LanguageModelMetadata:
    too_long_counts, unparsed_counts = {}, {}
    for request, rows, prompt, texts in iterate_prompts(spec, job):
        scores = classify(prompt, texts)
        weights = np.exp(scores.log_likelihoods - scores.log_likelihoods.max(1, keepdims=True))
        probabilities = weights / weights.sum(1, keepdims=True)
        predictions = build_predictions(rows["id"], probabilities, list(prompt.label_words))
        predictions.write_parquet(job.output_directory / request.file_name)
        too_long_counts[request.file_name] = scores.too_long_count
        unparsed_counts[request.file_name] = scores.unparsed_count
    return LanguageModelMetadata(too_long_counts=too_long_counts, unparsed_counts=unparsed_counts)


def prompt_model(spec: PromptSpec, job: Job) -> LanguageModelMetadata:
    cache_directory = job.store.get_cache_directory(spec)
    if spec.max_output_tokens is None:
        model = open_local_model(spec.model, job)
        classify = partial(score_labels, model, cache_directory=cache_directory)
        return _write_predictions(spec, job, classify).model_copy(update=model.describe_device())
    # One job at a time, so that `concurrency` holds for all of them and none repeats a request.
    with job.store.lock_result(str(cache_directory.relative_to(job.store.root))):
        endpoint = open_endpoint(spec.model, cache_directory)
        classify = partial(generate_labels, endpoint, max_tokens=spec.max_output_tokens)
        return _write_predictions(spec, job, classify)

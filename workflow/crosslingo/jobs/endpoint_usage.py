"""The step that counts the requests and tokens that a study will send to endpoints."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from pathlib import Path

import polars as pl

from crosslingo.jobs.job import Job
from crosslingo.jobs.model_sources import open_endpoint
from crosslingo.jobs.prompting import iterate_prompts
from crosslingo.jobs.sentences import read_shard
from crosslingo.jobs.translation import open_backend
from crosslingo.language_models.endpoint import Endpoint, Usage
from crosslingo.language_models.prompts import Conversation
from crosslingo.store import Store
from crosslingo.study.plan import Plan
from crosslingo.study.specs.language_models import PromptSpec
from crosslingo.study.specs.translation import TranslateSpec
from crosslingo.tables.write import write_tsv
from crosslingo.translation.prompted import PromptedBackend
from crosslingo.translation.translate import list_segments

COLUMNS = ("model", "stage", "requests", "input_tokens", "max_output_tokens", "uncounted_jobs")


def _iterate_requests(
    spec: PromptSpec | TranslateSpec, job: Job
) -> Iterator[tuple[Conversation, int]]:
    """Yield each conversation with its limit on output tokens."""
    if isinstance(spec, PromptSpec):
        assert spec.max_output_tokens
        for _, _, prompt, row_texts in iterate_prompts(spec, job):
            yield from (
                (prompt.build_conversation(texts), spec.max_output_tokens) for texts in row_texts
            )
        return
    backend = open_backend(spec.translator, job)
    assert isinstance(backend, PromptedBackend)
    for (target,), rows in read_shard(spec, job).group_by("language"):
        for text in list_segments(backend, rows["source"].to_list()):
            yield backend.build_conversation(text, target), backend.max_tokens


def _open_endpoint(spec: PromptSpec | TranslateSpec, job: Job) -> Endpoint:
    model = spec.model if isinstance(spec, PromptSpec) else spec.translator.language_model
    assert model
    return open_endpoint(model, job.store.get_cache_directory(spec))


def _estimate_usage(
    specs: Sequence[PromptSpec | TranslateSpec], job: Job
) -> tuple[Endpoint, Usage]:
    """`specs` share a cache, so a request that several of them make counts once."""
    endpoint = _open_endpoint(specs[0], job)
    ready_specs = (spec for spec in specs if all(map(job.store.is_finished, spec.dependencies)))
    requests = (request for spec in ready_specs for request in _iterate_requests(spec, job))
    return endpoint, endpoint.estimate_usage(requests)


def report_endpoint_usage(plan: Plan, store: Store) -> pl.DataFrame:
    """Print and return the estimated request and token counts of the unfinished jobs of `plan`."""
    job, specs_by_cache = Job(store, store.root, threads=1), defaultdict(list)
    for result_id in plan.endpoint_results:
        if not store.is_finished(result_id):
            spec = store.read_spec(result_id)
            assert isinstance(spec, PromptSpec | TranslateSpec)
            specs_by_cache[store.get_cache_directory(spec)].append(spec)
    rows = []
    for specs in specs_by_cache.values():
        endpoint, usage = _estimate_usage(specs, job)
        blocked_job_count = sum(
            not all(map(store.is_finished, spec.dependencies)) for spec in specs
        )
        rows.append((endpoint.model, specs[0].stage, *astuple(usage), blocked_job_count))
    table = (
        pl.DataFrame(
            rows, dict(zip(COLUMNS, [pl.String] * 2 + [pl.Int64] * 4, strict=True)), orient="row"
        )
        .group_by("model", "stage", maintain_order=True)
        .sum()
    )
    for model, stage, requests, input_tokens, output_tokens, blocked_job_count in table.iter_rows():
        if requests or not blocked_job_count:
            print(
                f"To {stage}, {model} needs {requests:,} requests that are not cached, with about "
                f"{input_tokens:,} input tokens and at most {output_tokens:,} output tokens."
            )
        if blocked_job_count:
            print(
                f"Not yet counted: {blocked_job_count:,} `{stage}` jobs of {model}, whose rows "
                "must first be translated. Run the target `corpora`, and then `endpoint_usage`."
            )
    if not rows:
        print("The study needs no further request to an endpoint.")
    return table


def write_endpoint_usage(plan: Plan, store: Store, path: Path) -> list[Path]:
    write_tsv(report_endpoint_usage(plan, store), path)
    return [path]

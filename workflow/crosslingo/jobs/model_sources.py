"""Opening the language model that a spec refers to."""

from pathlib import Path

from crosslingo.jobs.job import Job
from crosslingo.language_models.cache import ResponseCache
from crosslingo.language_models.endpoint import Endpoint
from crosslingo.language_models.local import LocalModel
from crosslingo.study.config.language_models import ENDPOINT_KEYS
from crosslingo.study.specs.language_models import LanguageModelRef


def open_local_model(model: LanguageModelRef, job: Job) -> LocalModel:
    assert model.download
    directory = job.store.get_path(model.download / "model")
    return LocalModel(directory, job.threads, model.use_chat_template)


def open_endpoint(model: LanguageModelRef, cache_directory: Path) -> Endpoint:
    source = model.source
    assert source.endpoint
    options = {key: getattr(source, key) for key in ENDPOINT_KEYS}
    return Endpoint(source.endpoint, source.model, ResponseCache(cache_directory), **options)

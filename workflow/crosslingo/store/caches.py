"""The ids of the caches, which let a result reuse the work of another with different rows."""

import re
from collections.abc import Mapping, Sequence

from crosslingo.study.base import hash_json
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.language_models import LikelihoodSpec, PromptSpec
from crosslingo.study.specs.metadata import RowsMetadata
from crosslingo.study.specs.systems import ImportModelSpec, PredictSpec
from crosslingo.study.specs.translation import TranslateSpec
lazy from crosslingo.store import Store


def get_translation_cache_id(store: Store, spec: TranslateSpec) -> str:
    return spec.translator.cache_id


def get_prediction_cache_id(store: Store, spec: PredictSpec) -> str | None:
    """Return None while the model is unfinished, since the id depends on its weights."""
    if not (manifest := store.find_manifest(spec.model.result_id)):
        return None
    model = store.read_spec(spec.model.result_id)
    if not isinstance(model, ImportModelSpec):
        return get_trained_cache_id(spec.model, manifest.files)
    download, corpus = (store.find_manifest(ref.result_id) for ref in (model.model, model.classes))
    if not (download and corpus):
        return None
    classes = RowsMetadata.model_validate(corpus.metadata).labels
    return get_imported_cache_id(model, download.files, classes)


def get_language_model_cache_id(store: Store, spec: PromptSpec | LikelihoodSpec) -> str | None:
    """Return None while a local model's download is unfinished."""
    model, key = spec.model, spec.model.dump_hashed_fields()
    if model.download:
        if not (manifest := store.find_manifest(model.download.result_id)):
            return None
        key |= {"download": manifest.files, "stage": [spec.stage, spec.version]}
    label = re.sub(r"[^\w.]+", "-", model.label)[:60].strip(".")
    return f"cache/predictions/{label}-{hash_json(key)}"


def get_trained_cache_id(model: ArtifactRef, file_hashes: Mapping[str, str]) -> str:
    return _format_prediction_cache_id(model.label, file_hashes)


def get_imported_cache_id(
    spec: ImportModelSpec, file_hashes: Mapping[str, str], classes: Sequence[str]
) -> str:
    settings = [spec.label_mapping, spec.max_tokens, list(classes)]
    return _format_prediction_cache_id(spec.label, [file_hashes, settings])


def _format_prediction_cache_id(label: str, key: object) -> str:
    return f"cache/predictions/{label}-{hash_json([PredictSpec.version, key])}"

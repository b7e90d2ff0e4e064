"""Resolving a language model to its download, or to its name at an endpoint."""

import json
import re
from math import ceil

from crosslingo.errors import UserError
from crosslingo.study.config.language_models import ModelSource
from crosslingo.study.planning.planner import Planner
from crosslingo.study.specs.language_models import LanguageModelRef


def parse_million_parameters(model_name: str) -> int | None:
    """Read the size that many models state in their name: 600M, 3b."""
    if size := re.search(r"(\d+(?:\.\d+)?)([mb])\b", model_name.lower()):
        return ceil(float(size[1]) * (1000 if size[2] == "b" else 1))
    return None


def estimate_model_size(planner: Planner, source: ModelSource) -> int:
    """Return the millions of parameters that a job loads."""
    if source.endpoint:
        return 0
    encoder = planner.resolve_encoder("model", source.model)
    return parse_million_parameters(source.model) or encoder.million_parameters


def plan_model_source(planner: Planner, config_key: str, settings: ModelSource) -> LanguageModelRef:
    source = ModelSource(**{key: getattr(settings, key) for key in ModelSource.model_fields})
    if not source.endpoint:
        encoder = planner.resolve_encoder(config_key, source.model)
        revision = source.revision or encoder.revision
        download = planner.plan_model_download(config_key, encoder.model, revision)
        return LanguageModelRef(
            download=download, use_chat_template=source.chat_template, source=source
        )
    first_url = planner.endpoints.setdefault((source.model, source.revision), source.endpoint)
    if first_url != source.endpoint:
        raise UserError(
            f"{config_key}: `{source.model}` is at both {first_url} and {source.endpoint}, and "
            "they would share cached replies. Give each a `revision` of its own."
        )
    return LanguageModelRef(
        use_chat_template=True,
        served_name=source.model,
        served_revision=source.revision,
        request_options=json.dumps(source.request_options, sort_keys=True),
        source=source,
    )

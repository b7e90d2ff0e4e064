"""Pydantic's validation errors, restated in the terms of a study file."""

import reprlib
from collections.abc import Iterator, Sequence
from typing import Any, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from crosslingo.study.base import ConfigModel, UnknownKeyError
from crosslingo.study.config.section import Section
from crosslingo.study.config.study import Study
from crosslingo.study.tasks import load_tasks

MAX_LOCATIONS = 4
# What Transformers and other tools call these keys.
KEY_SYNONYMS = frozendict(
    (synonym, key)
    for key, synonyms in {
        "encoder": ("model", "model_name", "model_name_or_path"),
        "learning_rate": ("lr",),
        "epochs": ("num_train_epochs",),
        "batch_size": ("per_device_train_batch_size",),
        "max_tokens": ("max_length", "max_seq_length"),
        "dev": ("validation", "valid", "val"),
        "corpus": ("data", "dataset"),
        "runs": ("models",),
    }.items()
    for synonym in synonyms
)


def describe_validation_error(error: ErrorDetails) -> str:
    # Pydantic also lists the union members and validators that it went through.
    location_parts = [step for step in error["loc"] if isinstance(step, int) or "[" not in step]
    config_key = "".join(
        f"[{step}]" if isinstance(step, int) else f".{step}" for step in location_parts
    )
    return f"{config_key.lstrip('.') or 'top level'}: {_describe_cause(error, location_parts)}"


def _describe_cause(error: ErrorDetails, location_parts: Sequence[int | str]) -> str:
    field, value = _find_field(location_parts), reprlib.repr(error["input"])
    meaning = f" ({' '.join(field.description.split())})" if field and field.description else ""
    match error["type"]:
        case "missing":
            return f"this key is required; add it.{meaning}"
        case "value_error" if isinstance(exception := error["ctx"]["error"], UnknownKeyError):
            return _describe_unknown_key(exception, location_parts)
        case "value_error":
            return error["msg"].removeprefix("Value error, ")
        case "string_pattern_mismatch":
            return f"`{error['input']}` names files, so use only letters, digits and . _ + -"
        case "tuple_type":
            return f"expected a list, not {value}. Start each entry with `- `, or use `[...]`."
        case "dict_type":
            return f"expected a mapping, `{{KEY: VALUE}}`, not {value}.{meaning}"
        case "model_type":
            models = _iterate_models(field.annotation if field else Section)
            fields = next(models, Section).model_fields
            key = next((name for name in fields if fields[name].is_required()), "KEY")
            return f"expected a mapping, `{{{key}: ...}}`, not {value}."
        case "too_short" if error["ctx"]["min_length"] > 1:
            return f"expected at least {error['ctx']['min_length']} values, not {value}.{meaning}"
    expectation = error["msg"].partition(", unable to parse")[0]
    if isinstance(error["input"], list) and location_parts[1:2] == ["runs"]:
        return f"{expectation}, not {value}. Add an entry to `runs` for each value."
    return f"{expectation}, not {value}.{meaning}"


def _describe_unknown_key(error: UnknownKeyError, location_parts: Sequence[int | str]) -> str:
    if (key := KEY_SYNONYMS.get(error.key)) in error.known_keys:
        return f"unknown key `{error.key}`. Did you mean `{key}`?"
    task = (
        str(location_parts[0]) if location_parts and location_parts[0] in load_tasks() else "<task>"
    )
    locations = {
        **dict.fromkeys(_find_key_locations(error.key, Study, "")),
        **dict.fromkeys(_find_key_locations(error.key, Section, task)),
    }
    if locations:
        nearest_locations = sorted(locations, key=lambda location: location.count("."))[
            :MAX_LOCATIONS
        ]
        return f"`{error.key}` does not belong here, but {' or '.join(nearest_locations)}."
    if not location_parts and not error.suggestion.startswith("Did you mean"):
        return f"{error} A task of your own goes under `classification`."
    return str(error)


def _iterate_models(annotation: Any) -> Iterator[type[ConfigModel]]:
    if isinstance(annotation, type) and issubclass(annotation, ConfigModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _iterate_models(argument)


def _find_field(location_parts: Sequence[int | str]) -> FieldInfo | None:
    """Return the innermost field on the path `location_parts`."""
    is_section = bool(location_parts) and location_parts[0] in load_tasks()
    annotation: Any = Section if is_section else Study
    field = None
    for step in location_parts[is_section:]:
        if get_origin(annotation) is dict:  # `step` is a user-defined key.
            annotation = get_args(annotation)[1]
        elif (model := next(_iterate_models(annotation), None)) and step in model.list_keys():
            field = [*model.model_fields.values()][model.list_keys().index(str(step))]
            annotation = field.annotation
    return field


def _find_key_locations(key: str, annotation: Any, location: str) -> Iterator[str]:
    """Yield the locations at or below `location` that accept `key`."""
    for model in _iterate_models(annotation):
        if key in model.list_keys():
            yield f"in `{location}`" if location else "at the top level"
        for name, field in model.model_fields.items():
            yield from _find_key_locations(key, field.annotation, f"{location}.{name}".lstrip("."))

"""The base classes of the study's settings, the specs and the plan."""

import hashlib
import json
from collections import Counter
from typing import Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    WrapSerializer,
    model_validator,
)

from crosslingo.errors import suggest_name


def _serialize_unless_hashing(
    value: object, serialize: SerializerFunctionWrapHandler, info: SerializationInfo
) -> object:
    return None if info.context == "hash" else serialize(value)


def to_list(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _check_distinct(values: tuple[object, ...]) -> tuple[object, ...]:
    for value, count in Counter(values).items():
        if count > 1:
            raise ValueError(f"`{value}` is listed twice")
    if not values:
        raise ValueError("the list is empty")
    return values


# Marks a field that does not affect the result: `Annotated[int, EXCLUDE_FROM_HASH]`.
EXCLUDE_FROM_HASH = WrapSerializer(_serialize_unless_hashing)
ONE_OR_MORE = BeforeValidator(to_list)
DISTINCT = AfterValidator(_check_distinct)


def hash_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _drop_nulls(value: Any) -> Any:
    """Omit null fields, so that adding an optional field changes no stored id."""
    if isinstance(value, dict):
        return {key: _drop_nulls(item) for key, item in value.items() if item is not None}
    return [_drop_nulls(item) for item in value] if isinstance(value, list) else value


class FrozenModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def dump_hashed_fields(self) -> dict[str, Any]:
        return dict(_drop_nulls(self.model_dump(mode="json", by_alias=True, context="hash")))


class UnknownKeyError(ValueError):
    def __init__(self, key: str, known_keys: list[str]) -> None:
        self.key, self.known_keys = key, known_keys
        self.suggestion = suggest_name(key, known_keys)
        super().__init__(f"unknown key `{key}`. {self.suggestion}")


class ConfigModel(FrozenModel):
    """A mapping in the study file. Its fields' docstrings are the reference page."""

    model_config = ConfigDict(
        coerce_numbers_to_str=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @classmethod
    def list_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, settings: object) -> object:
        for key in settings if isinstance(settings, dict) else ():
            if key not in cls.list_keys():
                raise UnknownKeyError(str(key), cls.list_keys())
        return settings

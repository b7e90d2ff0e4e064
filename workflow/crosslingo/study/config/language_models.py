"""An entry of a section's `language_models`, and how a language model is reached."""

import json
from contextlib import suppress
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from crosslingo.study.base import DISTINCT, EXCLUDE_FROM_HASH, ONE_OR_MORE, ConfigModel
from crosslingo.study.config.types import Name, Names, Seeds

ENDPOINT_KEYS = ("api_key_variable", "concurrency", "timeout", "retries", "request_options")
PROMPT_KEYS = ("endpoint", "template", "num_fewshot", "seeds", "chat_template", "max_output_tokens")


def _parse_scalars(value: Any) -> Any:
    """The study's loader leaves numbers and booleans as text, which a server would reject."""
    if isinstance(value, dict):
        return {key: _parse_scalars(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_parse_scalars, value))
    with suppress(TypeError, ValueError):
        if isinstance(number := json.loads(value), int | float):
            return number
    return value


def _check_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("write a URL such as `http://localhost:8000/v1`")
    if "@" in parts.netloc or parts.query:
        raise ValueError(
            "the URL is stored with the results, so it may have no credentials or query. Put the "
            "key in an environment variable, and name that in `api_key_variable`"
        )
    return url.rstrip("/").removesuffix("/chat/completions")


def _check_variable_name(name: str) -> str:
    if not (name.isidentifier() and name.isupper()):
        raise ValueError("write the name of an environment variable in capitals, and never the key")
    return name


class ModelSource(ConfigModel):
    """A spec hashes what decides a reply through `LanguageModelRef`, so no field here is hashed."""

    model: Annotated[str, EXCLUDE_FROM_HASH]
    """A catalogue name, a hub id or a directory. With `endpoint`, the server's name for it."""
    revision: Annotated[str | None, EXCLUDE_FROM_HASH] = None
    """The hub commit, branch or tag. With `endpoint`, any label: change it when the server's
    weights change under the same name, so that cached replies are not reused."""
    chat_template: Annotated[bool, EXCLUDE_FROM_HASH] = True
    """Use a local model's chat template, if it has one."""
    endpoint: Annotated[Annotated[str, AfterValidator(_check_url)] | None, EXCLUDE_FROM_HASH] = None
    """The base URL of a server with OpenAI's API, such as `http://localhost:8000/v1`."""
    api_key_variable: Annotated[
        Annotated[str, AfterValidator(_check_variable_name)] | None, EXCLUDE_FROM_HASH
    ] = None
    """The environment variable that holds the server's key. By default, no key is sent."""
    concurrency: Annotated[int, Field(ge=1, le=256), EXCLUDE_FROM_HASH] = 4
    """The most requests in flight. Jobs that share a model's cache run one at a time."""
    timeout: Annotated[PositiveFloat, EXCLUDE_FROM_HASH] = 120
    """Seconds to wait for a reply."""
    retries: Annotated[int, Field(ge=0, le=100), EXCLUDE_FROM_HASH] = 6
    """How often a failed request is sent again, with exponential backoff."""
    request_options: Annotated[
        dict[str, Any], BeforeValidator(_parse_scalars), EXCLUDE_FROM_HASH
    ] = Field(default_factory=dict)
    """Fields to add to each request. `null` removes `temperature` or `max_tokens`."""

    @model_validator(mode="after")
    def _check_endpoint_keys(self) -> Self:
        if not self.endpoint and (keys := self.list_changed_keys(ENDPOINT_KEYS)):
            raise ValueError(f"`{keys[0]}` needs an `endpoint`")
        if self.endpoint and not self.chat_template:
            raise ValueError("`chat_template` is for a local model: a server applies its own")
        return self

    def list_changed_keys(self, keys: tuple[str, ...]) -> list[str]:
        fields = type(self).model_fields
        return [
            key
            for key in keys
            if getattr(self, key) != fields[key].get_default(call_default_factory=True)
        ]


def _wrap_text(value: object) -> object:
    return {"text": value} if isinstance(value, str) else value


class Template(ConfigModel):
    """The wording of a prompt. A string stands for `text`."""

    text: str | None = None
    """What the model reads for each row, with `{text}` and `{text_pair}` (or `{premise}`,
    `{hypothesis}`, `{sentence}`) and `{labels}`. Default: the task's own."""
    instruction: str = ""
    """Text that comes once, before any examples."""
    label_words: dict[str, Annotated[str, Field(pattern=r"^\S(.*\S)?$")]] | None = None
    """The reply that stands for each label. Default: the task's words, or the labels themselves."""
    name: Name | None = None
    """What tables call it in a sweep. Default: its position in the list."""


class LanguageModel(ModelSource):
    """A language model that is scored without fine-tuning."""

    method: Literal["likelihood", "prompt"]
    """`likelihood` judges a sentence by its probability. `prompt` asks the model for the label."""
    name: Name | None = None
    """What tables call it. Default: the last part of `model`."""
    template: Annotated[
        tuple[Annotated[Template, BeforeValidator(_wrap_text)], ...],
        Field(min_length=1),
        ONE_OR_MORE,
    ] = (Template(),)
    """The prompt. A list is a sweep, selected on dev."""
    num_fewshot: Annotated[tuple[NonNegativeInt, ...], ONE_OR_MORE, DISTINCT] = (0,)
    """The number of training rows in the prompt. A list gives a run for each."""
    seeds: Seeds | None = None
    """Replaces the study's seeds, each of which draws its own examples."""
    train_on: Names | None = None
    """The corpora whose train and dev rows give the examples, the threshold and the choice of
    template: a run for each. Default: the section's `corpus`, or all that have training rows."""
    evaluate_on: Names | None = None
    """Corpora whose test sets score it, and `gold`. Default: all, except that a run on one of
    several default `train_on` corpora is not scored on the others."""
    max_output_tokens: PositiveInt = 16
    """The length limit of an endpoint's reply. A reasoning model needs thousands."""

    @model_validator(mode="after")
    def _check_method_keys(self) -> Self:
        if self.method == "likelihood" and (keys := self.list_changed_keys(PROMPT_KEYS)):
            raise ValueError(f"`{keys[0]}` needs `method: prompt`")
        return self

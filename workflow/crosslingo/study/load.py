"""Loading and validating a study from YAML files and `--config` values."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

import yaml
from pydantic import ValidationError
from yaml.reader import ReaderError

from crosslingo.errors import UserError, suggest_path
from crosslingo.study.config.study import Study
from crosslingo.study.validation_errors import describe_validation_error

MAX_STUDY_SIZE = 100_000
MAX_DEPTH = 20
MAX_REPORTED_ERRORS = 20
DEPTH_LIMIT_MESSAGE = f"lists and mappings are nested deeper than the limit of {MAX_DEPTH} levels"
BRACES_HINT = '\nPut a path that has braces in quotes: "data/{language}.tsv".'
SIZE_LIMIT_MESSAGE = (
    f"with its aliases expanded, it is above the limit of {MAX_STUDY_SIZE:,} characters"
)


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for the models to convert: YAML would make `no` a boolean."""

    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith(("null", "merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def get_single_node(self) -> yaml.Node | None:
        try:
            root = super().get_single_node()
        except RecursionError:
            raise yaml.MarkedYAMLError(
                problem=DEPTH_LIMIT_MESSAGE, problem_mark=self.get_mark()
            ) from None
        if root:
            _check_nodes(root)
        return root


for _tag in ("bool", "int", "float", "timestamp"):
    yaml.add_constructor(f"tag:yaml.org,2002:{_tag}", _TextLoader.construct_scalar, _TextLoader)


def _check_nodes(root: yaml.Node) -> None:
    """Reject duplicate keys, and a document that is too large or deep with its aliases expanded."""
    stack, size = [(root, 0)], 0
    while stack:
        node, depth = stack.pop()
        children = []
        if isinstance(node, yaml.MappingNode):
            _check_keys(node)
            children = list(chain.from_iterable(node.value))
        elif isinstance(node, yaml.SequenceNode):
            children = node.value
        size += len(node.value)  # A scalar's characters, or a collection's entries.
        if size > MAX_STUDY_SIZE or depth > MAX_DEPTH:
            problem = DEPTH_LIMIT_MESSAGE if depth > MAX_DEPTH else SIZE_LIMIT_MESSAGE
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        stack += [(child, depth + 1) for child in children]


def _check_keys(mapping: yaml.MappingNode) -> None:
    seen_keys = set()
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen_keys:
                raise yaml.MarkedYAMLError(
                    problem=f"`{key.value}` is given twice", problem_mark=key.start_mark
                )
            seen_keys.add(key.value)


def read_settings(path: Path) -> Mapping[str, Any]:
    try:
        if path.stat().st_size > MAX_STUDY_SIZE:
            raise UserError(f"{path} is above the limit of {MAX_STUDY_SIZE:,} bytes for a study.")
        with path.open("rb") as file:
            content = yaml.load(file, _TextLoader)
    except OSError as error:
        hint = suggest_path(path)
        raise UserError(f"Cannot read the study {path}: {error.strerror}.{hint}") from None
    except ReaderError as error:
        line = path.read_bytes().count(b"\n", 0, error.position) + 1
        raise UserError(
            f"{path}, line {line}: {error.reason}. Save the study as plain text in UTF-8."
        ) from None
    except yaml.YAMLError as error:
        hint = BRACES_HINT if "but got '{'" in str(error) else ""
        raise UserError(f"{path} cannot be read as YAML: {error}{hint}") from None
    if not isinstance(content, dict):
        raise UserError(f"{path}: a study is a mapping with `name` and a section for a task.")
    return content


def _merge_settings(base: Any, update: Any) -> Any:
    if isinstance(base, Mapping) and isinstance(update, Mapping):
        return {
            **base,
            **{key: _merge_settings(base.get(key), value) for key, value in update.items()},
        }
    return update


def load_study(paths: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> Study:
    settings: Any = {}
    for layer in [*map(read_settings, paths), overrides or {}]:
        settings = _merge_settings(settings, layer)
    study = validate_study(settings, ", ".join(map(str, paths)))
    return study.model_copy(update={"name": f"{study.name}-sample"}) if study.sample else study


def validate_study(settings: Mapping[str, Any], description: str) -> Study:
    try:
        return Study.model_validate(settings)
    except ValidationError as validation_error:
        errors = validation_error.errors()[:MAX_REPORTED_ERRORS]
        problems = "\n".join(
            f"  {line}" for line in dict.fromkeys(map(describe_validation_error, errors))
        )
        raise UserError(f"{description} has a mistake:\n{problems}") from None


def parse_overrides(entries: Sequence[str]) -> dict[str, Any]:
    """`KEY=VALUE` entries, as Snakemake's `--config` takes them."""
    overrides = {}
    for entry in entries:
        key, _, value = entry.partition("=")
        try:
            overrides[key] = yaml.load(value, _TextLoader)
        except yaml.YAMLError as error:
            raise UserError(f"--config {key}: the value is not valid YAML: {error}") from None
    return overrides

"""The value types that several parts of the study file share."""

from typing import Annotated

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, StringConstraints

from crosslingo.catalog.languages import get_language_sets
from crosslingo.study.base import DISTINCT, ONE_OR_MORE, ConfigModel, to_list


def _expand_language_sets(value: object) -> object:
    return [code for name in to_list(value) for code in get_language_sets().get(str(name), [name])]


def wrap_path(value: object) -> object:
    return value if isinstance(value, dict | ConfigModel) else {"path": value}


# YAML reads an unquoted `no`, Norwegian, as false.
FALSE_IS_NO = BeforeValidator(lambda code: "no" if code is False else code)
BARE_PATH = BeforeValidator(wrap_path)

# Names and codes become directory names and program arguments, so each is one word.
Name = Annotated[str, Field(pattern=r"^\w[\w.+-]*$", max_length=100)]
LanguageCode = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][\w-]*$"), FALSE_IS_NO]
LanguageCodes = Annotated[
    tuple[LanguageCode, ...], Field(min_length=1), BeforeValidator(_expand_language_sets)
]
Names = Annotated[tuple[str, ...], ONE_OR_MORE, DISTINCT]
Seed = Annotated[NonNegativeInt, Field(lt=2**32)]
Seeds = Annotated[tuple[Seed, ...], ONE_OR_MORE, DISTINCT]
Sizes = Annotated[tuple[PositiveInt, ...], ONE_OR_MORE, DISTINCT]
FoldCount = Annotated[int, Field(ge=2, le=100)]
TokenLimit = Annotated[int, Field(ge=8)]

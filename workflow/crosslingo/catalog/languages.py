"""Language codes: their normal form, and each language's name, family, script and translator codes.

`languages.tsv` has the 93 languages of the cross-language paper, and `flores.tsv` the other
languages of FLORES-200. Any other code is described by langcodes alone.
"""

import csv
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

lazy import langcodes

UNKNOWN = "Other"
# ISO 639's codes for "undetermined", "multiple", "uncoded" and "no linguistic content".
SPECIAL_CODES = (None, "und", "mul", "mis", "zxx")


@dataclass(frozen=True)
class Language:
    code: str
    name: str
    family: str
    script: str
    in_xnli: bool = False
    in_mbert: bool = False
    # The language's code for each translator; empty if the translator does not support it.
    nllb: str = ""
    m2m100: str = ""
    madlad: str = ""
    google: str = ""
    # Median ratio of a translation's length to its English source's length: see the manual.
    length_ratio: float = 1.0


def _read_rows(file_name: str) -> dict[str, dict[str, Any]]:
    lines = (files(__package__) / file_name).read_text(encoding="utf-8").splitlines()
    return {row["code"]: row for row in csv.DictReader(lines, delimiter="\t")}


@cache
def load_languages() -> dict[str, Language]:
    """The 93 catalogued languages, by code. `get_language` describes any other."""
    rows = _read_rows("languages.tsv")
    for row in rows.values():
        row |= {key: row[key] == "true" for key in ("in_xnli", "in_mbert")}
        row["length_ratio"] = float(row["length_ratio"] or 1)
    return {code: Language(**row) for code, row in rows.items()}


@cache
def _load_flores_rows() -> dict[str, dict[str, Any]]:
    return _read_rows("flores.tsv")


def get_language_sets() -> dict[str, tuple[str, ...]]:
    """Return the named language sets that a study accepts instead of a list of codes."""
    languages = load_languages()
    return {
        "xnli-15": tuple(code for code, language in languages.items() if language.in_xnli),
        "mbert": tuple(code for code, language in languages.items() if language.in_mbert),
        "cli-93": tuple(languages),
    }


def is_listed(code: str) -> bool:
    """Whether a normalized code is in the catalogue or in FLORES-200."""
    return code in load_languages() or code in _load_flores_rows()


@cache
def normalize_language(code: str) -> str | None:
    """The normal form of an ISO 639, BCP 47 or FLORES code, or None if `code` is none of them.

    It is the shortest BCP 47 tag: a script or a region stays only if it is not the language's
    default, so `deu_Latn` and `de-DE` are `de`, and `ace_Arab` is `ace-Arab`.
    """
    if is_listed(code):
        return code
    tag = _minimize_tag(code)
    return tag and _map_listed_tags().get(tag, tag)


@cache
def get_language(code: str) -> Language:
    """Return the `Language` for a normalized `code`. An invalid tag is also used as the name."""
    languages = load_languages()
    if code in languages:
        return languages[code]
    if normalize_language(code) is None:
        return Language(code, code, UNKNOWN, UNKNOWN)
    tag = langcodes.Language.get(code)
    if row := _load_flores_rows().get(code):
        script = _get_script_name(row["script_code"])
        name = tag.display_name()
        return Language(code, name, row["family"], script, nllb=row["nllb"], m2m100=row["m2m100"])
    # A variety has the family of its language, and a language that of its macrolanguage.
    ancestors = (tag.language, langcodes.data_dicts.MACROLANGUAGES.get(str(tag.language)))
    codes = (normalize_language(ancestor) or "" for ancestor in ancestors if ancestor)
    parent = next((get_language(code) for code in codes if is_listed(code)), None)
    script = _get_script_name(tag.script or _get_default_script(tag))
    return Language(code, tag.display_name(), parent.family if parent else UNKNOWN, script)


def _minimize_tag(code: str) -> str | None:
    if not langcodes.tag_is_valid(code):
        return None
    tag = langcodes.Language.get(code)
    if tag.language in SPECIAL_CODES or str(tag.language).startswith("x-"):
        return None
    if tag.prefer_macrolanguage().language in load_languages():
        tag = tag.prefer_macrolanguage()
    script = tag.script or _get_default_script(tag)
    base = langcodes.Language.make(tag.language)
    default_region = langcodes.Language.make(tag.language, script=script).maximize().territory
    subtags = {
        "script": None if script == _get_default_script(base) else script,
        "territory": None if tag.territory == default_region else tag.territory,
    }
    return tag.update_dict(subtags).to_tag()


def _get_default_script(tag: langcodes.Language) -> str:
    language = str(tag.language)
    if row := _load_flores_rows().get(language):
        return str(row["script_code"])
    if language not in langcodes.data_dicts.LIKELY_SUBTAGS:
        language = langcodes.data_dicts.MACROLANGUAGES.get(language, language)
    return str(langcodes.Language.make(language, territory=tag.territory).maximize().script)


@cache
def _map_listed_tags() -> dict[str | None, str]:
    """The listed code of each minimal tag, which differs for a few: `fil` is `tl`."""
    languages = load_languages()
    tags = {_minimize_tag(code): code for code in [*_load_flores_rows(), *languages]}
    return tags | {_minimize_tag(row.nllb): row.code for row in languages.values() if row.nllb}


def _get_script_name(script_code: str) -> str:
    """The catalogue's name for an ISO 15924 code, so that a script has one name in figures."""
    for language in load_languages().values():
        if language.nllb.endswith(script_code):
            return language.script
    return langcodes.Language.make(script=script_code).script_name()

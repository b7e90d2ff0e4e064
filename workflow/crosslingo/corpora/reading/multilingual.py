"""How tables name languages, and the layouts in which one row holds a text in several."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

import polars as pl
lazy import langcodes

from crosslingo.catalog.languages import is_listed, load_languages, normalize_language
from crosslingo.errors import UserError
from crosslingo.tables.cells import normalize_name


@cache
def load_language_aliases() -> dict[str, str]:
    """The code for each name of a catalogued language: `de`, `German`, `deu`, `deu_Latn`."""
    aliases: dict[str, str] = {}
    for code, language in load_languages().items():
        short_name = language.name.partition(" (")[0]
        for name in (language.name, short_name, language.google, language.nllb, language.nllb[:3]):
            aliases.setdefault(normalize_name(name), code)
    aliases.pop("", None)
    return aliases | {normalize_name(code): code for code in load_languages()}


@cache
def parse_language(name: str) -> str | None:
    """The normalized code for a language's code or English name, or None."""
    if code := load_language_aliases().get(normalize_name(name)) or normalize_language(name):
        return code
    try:
        language = langcodes.find(name, language="en")
    except LookupError:
        return None
    # `find` also matches a prefix, as in `English notes`.
    is_exact = normalize_name(language.display_name()) == normalize_name(name)
    return normalize_language(language.to_tag()) if is_exact else None


def parse_header_language(name: str) -> str | None:
    """Like `parse_language`, but without rare three-letter codes, such as `src` and `len`."""
    code = parse_language(name)
    if code is None or is_listed(code):
        return code
    base, _, subtags = code.partition("-")
    has_script = re.fullmatch(r"[a-z]{3}[-_][A-Z][a-z]{3}", name)
    is_variety = is_listed(base) and re.fullmatch(r"[A-Z]{2}|\d{3}|[A-Z][a-z]{3}", subtags)
    return code if has_script or is_variety or len(name) == 2 else None


def select_nested_languages(frame: pl.LazyFrame, column: str) -> dict[str, pl.Expr]:
    """Each language's text in a hub column: `{de: ...}` or `{language: [], translation: []}`."""
    dtype = frame.collect_schema()[column]
    if not isinstance(dtype, pl.Struct):
        return {}
    fields = [field.name for field in dtype.fields]
    field = pl.col(column).struct.field
    if set(fields) != {"language", "translation"}:
        return {parse_language(name) or name: field(name).cast(pl.String) for name in fields}
    names = frame.select(field("language").explode().drop_nulls().unique(maintain_order=True))
    return {
        parse_language(name) or name: pl.when(field("language").list.contains(name)).then(
            field("translation").list.get(
                field("language").list.eval(pl.element() == name).list.arg_max(), null_on_oob=True
            )
        )
        for name in names.collect(engine="streaming").to_series()
    }


def select_wide_languages(header: Sequence[str], stems: Sequence[str]) -> dict[str, pl.Expr]:
    """Each language's column among those named like `premise_de` or `de_premise`."""
    keys = {normalize_name(stem) for stem in stems}
    columns = {}
    for name in header:
        for separator in re.finditer(r"[\W_]+", name):
            prefix, suffix = name[: separator.start()], name[separator.end() :].rstrip(")]")
            for stem, language in ((prefix, suffix), (suffix, prefix)):
                if normalize_name(stem) in keys and (code := parse_header_language(language)):
                    columns[code] = pl.col(name)
    return columns


def check_same_length(row_counts: Mapping[str, int]) -> None:
    (first_name, expected_count), *other_counts = row_counts.items()
    for other_name, row_count in other_counts:
        if row_count != expected_count:
            raise UserError(
                f"{first_name} has {expected_count:,} rows, "
                f"but {other_name} has {row_count:,}. Translations are "
                "matched by their order, so give every language the same rows."
            )

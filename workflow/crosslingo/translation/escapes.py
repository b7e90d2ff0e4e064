"""Escape codes and HTML entities in a backend's output."""

import html
import json
import re
from html.entities import html5

import polars as pl

# Models trained on tokenised text write `& quot;`.
_ENTITY = r"& ?(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31}) ?;"
_JSON_ESCAPES = r'(?:\\u[0-9a-fA-F]{4}|\\["/])+'
# One pattern per kind of code. A kind that occurs in the source is allowed in the output.
_CODE_PATTERNS = (
    r"&(#\w+|[A-Za-z][A-Za-z0-9]+);|&(amp|quot|apos|nbsp|lt|gt|#\d+)\b",
    r"""\\([nrt"'/]|[ux][0-9a-fA-F]{2})""",
    r"u(00[0-9a-f]{2}|20[0-9a-f]{2})",  # translate-shell drops the backslash: `u200b`.
    r"(%[0-9A-F]{2}){2}|\p{L}%20\p{L}",
    r"<0x[0-9A-F]{2}>|▁|@@( |$)|@-@",  # Subword and tokeniser markers.
    r"[\p{Cc}--\s]",
)


def decode_escapes(text: str, output: str) -> str:
    """Decode the entities and JSON escapes in `output`, unless `text` has that kind too."""
    if "&" in output and not re.search(_ENTITY, text):
        for _ in range(2):  # `&amp;quot;` is escaped twice.
            output = re.sub(_ENTITY, _decode_entity, output)
    if "\\" in output and "\\" not in text:
        output = re.sub(_JSON_ESCAPES, _decode_json, output)
    return output


def has_escape_codes(text: pl.Expr, output: pl.Expr) -> pl.Expr:
    return pl.any_horizontal(
        output.str.contains(pattern) & ~text.str.contains(pattern) for pattern in _CODE_PATTERNS
    )


def _decode_entity(match: re.Match[str]) -> str:
    """Decode the HTML entity in `match`. Non-entities such as `AT&T;` are not modified."""
    name = match[1]
    is_spaced_word = " " in match[0] and name not in ("amp", "quot", "apos", "lt", "gt", "nbsp")
    is_entity = name.startswith("#") or (f"{name};" in html5 and not is_spaced_word)
    return html.unescape(f"&{name};") if is_entity else match[0]


def _decode_json(match: re.Match[str]) -> str:
    """Decode the JSON escapes in `match`. A lone surrogate remains escaped and fails a check."""
    decoded: str = json.loads(f'"{match[0]}"')
    return match[0] if re.search("[\ud800-\udfff]", decoded) else decoded

"""JSON lines and JSON arrays as tables."""

import json
from collections.abc import Collection
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from crosslingo.errors import UserError
from crosslingo.tables.cells import ROW_NUMBER, build_column_names

# Numbers are kept as strings, and `strict=False` accepts a raw tab in a string.
DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)


def read_records(text: str, path: Path, expected: Collection[str]) -> pl.DataFrame:
    records = _decode_records(text, path)
    for row, record in records.items():
        if not isinstance(record, dict):
            raise UserError(
                f'{path}, row {row}: not a JSON object. Write each row as {{"name": value}}.'
            )
    keys = list(dict.fromkeys(chain.from_iterable(records.values())))
    columns = [
        _build_column(name, [record.get(key) for record in records.values()], path)
        for key, name in zip(keys, build_column_names(keys, path, expected), strict=True)
    ]
    return pl.DataFrame([*columns, pl.Series(ROW_NUMBER, list(records), pl.UInt32)])


def _decode_records(text: str, path: Path) -> dict[int, Any]:
    """Return JSON Lines objects by line number, or a JSON array's items by 1-based index."""
    lines = text.split("\n")
    first_line = next(line for line in lines if line.strip()).strip()
    if first_line.startswith("{") and first_line.endswith("}"):
        records = _decode_lines(lines, path)
    else:
        records = {1: _decode_json(text, 1, path)}
    if len(records) > 1:
        return records
    (document,) = records.values()
    if isinstance(document, dict):  # Perhaps a wrapper, such as {"data": [...]}.
        arrays = [
            value
            for value in document.values()
            if isinstance(value, list) and value and isinstance(value[0], dict)
        ]
        document = arrays[0] if len(arrays) == 1 else document
    return dict(enumerate(document, start=1)) if isinstance(document, list) else records


def _decode_lines(lines: list[str], path: Path) -> dict[int, Any]:
    nonblank_lines = {number: line for number, line in enumerate(lines, start=1) if line.strip()}
    try:
        # As one array, which is twice as fast. Line by line only to locate an error.
        return dict(
            zip(
                nonblank_lines,
                DECODER.decode(f"[{','.join(nonblank_lines.values())}]"),
                strict=True,
            )
        )
    except ValueError, RecursionError:
        return {number: _decode_json(line, number, path) for number, line in nonblank_lines.items()}


def _decode_json(text: str, line: int, path: Path) -> Any:
    try:
        return DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise UserError(
            f"{path}, line {line + error.lineno - 1}, column {error.colno}: this is not valid JSON "
            f"({error.msg}). Write one object on each line, or one array of objects, with no "
            "comments, code fences or trailing commas."
        ) from None
    except RecursionError:
        raise UserError(
            f"{path}, line {line}: the JSON is nested too deeply. Flatten it."
        ) from None


def _build_column(name: str, values: list[Any], path: Path) -> pl.Series:
    value_types = set(map(type, values)) - {type(None)}
    try:
        if value_types in ({list}, {dict}):
            return pl.from_dicts(
                [{name: value} for value in values], infer_schema_length=None
            ).to_series()
        if value_types - {str}:
            values = [
                cell if cell is None or isinstance(cell, str) else json.dumps(cell)
                for cell in values
            ]
        return pl.Series(name, values, pl.String)
    except (pl.exceptions.PolarsError, TypeError, UnicodeError) as error:
        raise UserError(
            f"{path}: the values of `{name}` do not make a column ({error}). Correct them."
        ) from None

"""The answer key: the text, label and annotator of every item that was sent."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from crosslingo.annotation.corpus import join_texts
from crosslingo.errors import UserError
from crosslingo.tables.read import read_table

KEY_SUFFIX = "key-do-not-send.tsv"
KEY_COLUMNS = frozenset({"item", "sheet", "task", "language", "choices", "gold", "corpus_id"})
TEXT_HEADERS = ("sentence", "premise", "hypothesis", "text", "text_pair")
CHOICE_SEPARATOR = "|"
UNDETERMINED_LANGUAGE = "und"


@dataclass(frozen=True)
class KeyItem:
    code: str
    sheet: str
    annotator: str
    task: str
    language: str
    choices: tuple[str, ...]
    content: str
    corpus_path: Path | None
    corpus_id: str
    label: str
    """The corpus label at the time the sheet was written."""


def get_key_path(sheet_directory: Path) -> Path:
    """Return a sibling path of `sheet_directory`, so that sharing it does not leak the key."""
    directory = sheet_directory.resolve()
    return directory.with_name(f"{directory.name}.{KEY_SUFFIX}")


def find_key_paths(sheet_directory: Path) -> list[Path]:
    """Find the key files in `sheet_directory` and its parent. Item codes are unique to a key."""
    directory = sheet_directory.resolve()
    return sorted(
        path
        for search_directory in (directory, directory.parent)
        for path in search_directory.glob(f"*{KEY_SUFFIX}")
    )


def read_round_key(path: Path) -> list[KeyItem]:
    """Read the key of one round, given the key file or the round's directory."""
    candidates = [get_key_path(path), path / KEY_SUFFIX] if path.is_dir() else [path]
    key_path = next(filter(Path.is_file, candidates), None)
    if key_path is None or not is_key_table(table := read_table(key_path, KEY_COLUMNS)):
        raise UserError(f"{candidates[0]} is missing or is no key. Give the round's key file.")
    return list(parse_key(table, key_path))


def is_key_table(table: pl.DataFrame) -> bool:
    return KEY_COLUMNS.issubset(table.columns)


def parse_key(table: pl.DataFrame, path: Path) -> Iterator[KeyItem]:
    table = table.with_columns(
        content=join_texts([header for header in TEXT_HEADERS if header in table.columns])
    )
    for row in table.iter_rows(named=True):
        if not all(row[name] for name in KEY_COLUMNS):
            raise UserError(f"{path}, row {row['_row']}: a cell is empty. Restore the key.")
        yield KeyItem(
            code=row["item"],
            sheet=row["sheet"],
            # A sheet's code is `LANGUAGE-NUMBER-xHASH`.
            annotator=row.get("annotator") or row["sheet"].split("-")[-2],
            task=row["task"],
            language=row["language"],
            choices=tuple(row["choices"].split(CHOICE_SEPARATOR)),
            content=row["content"],
            corpus_path=path.parent / row["corpus"] if row.get("corpus") else None,
            corpus_id=row["corpus_id"],
            label=row["gold"],
        )

"""Read the sheets that annotators return, and collect every problem in them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from crosslingo.annotation.cells import (
    is_same_text,
    normalize_text,
    parse_choice,
    parse_machine_help,
)
from crosslingo.annotation.keys import (
    KEY_SUFFIX,
    TEXT_HEADERS,
    KeyItem,
    find_key_paths,
    is_key_table,
    parse_key,
)
from crosslingo.errors import UserError
from crosslingo.tables.read import read_lines, read_table
from crosslingo.tables.text import read_text

MIN_ANSWERED_FRACTION = 0.75
MAX_MOVED_FRACTION = 0.5
ITEM_CODE = re.compile(r"-\d+-x[0-9a-f]{4,}-\d+", re.IGNORECASE)
SHEET_COLUMNS = ("item", "answer", "machine_help")
EXPECTED_COLUMNS = (*SHEET_COLUMNS, "gold")
IGNORED_SUFFIXES = frozenset(
    {".md", ".pdf", ".html", ".doc", ".docx", ".png", ".jpg", ".ini", ".db", ".log", ".zip"}
    | {".base", ".bak", ".yaml", ".tex"}
)


@dataclass
class Submission:
    """One annotator's copy of one sheet."""

    path: Path
    annotator: str
    items: Mapping[str, KeyItem]
    """All items of the sheet, by code. `answers` and `comments` have the same keys."""
    answers: dict[str, str] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    rewritten_texts: list[str] = field(default_factory=list)
    used_machine_help: bool = False

    @property
    def exclusion_reason(self) -> str | None:
        if self.used_machine_help:
            return "declared machine help"
        if len(self.answers) + len(self.rewritten_texts) < MIN_ANSWERED_FRACTION * len(self.items):
            counts = f"{len(self.answers)} of {len(self.items)}"
            return f"answered {counts}, under {MIN_ANSWERED_FRACTION:.0%}"
        return None


def read_submissions(paths: Sequence[Path]) -> tuple[list[Submission], list[str]]:
    """Return the filled sheets among `paths`, in order, and warnings about ignored cells.

    Raise one `UserError` that lists all problems if any answer cannot be attributed.
    """
    directories = dict.fromkeys(path.parent for path in paths)
    key_paths = [path for directory in directories for path in find_key_paths(directory)]
    reader = SubmissionReader()
    tables = {path: reader.read_file(path) for path in dict.fromkeys([*paths, *key_paths])}
    for path, table in tables.items():
        for item in parse_key(table, path) if is_key_table(table) else ():
            reader.sheets.setdefault(item.sheet, {})[item.code] = item
    if not reader.sheets:
        raise UserError(
            f"There is no key for these sheets. `crosslingo annotate write` wrote it beside their "
            f"directory, as DIRECTORY.{KEY_SUFFIX}. Put it back there."
        )
    for path, table in tables.items():
        if not is_key_table(table):
            reader.read_sheet(path, table)
    if reader.errors:
        lines = ["These sheets cannot be read:", *reader.errors, *reader.warnings]
        raise UserError("\n- ".join(lines))
    submissions = reader.submissions.values()
    return [
        submission
        for submission in submissions
        if submission.answers or submission.comments or submission.used_machine_help
    ], reader.warnings


class SubmissionReader:
    def __init__(self) -> None:
        self.sheets: dict[str, dict[str, KeyItem]] = {}
        self.submissions: dict[tuple[str, str], Submission] = {}
        self.errors: list[str] = []
        self.warnings: list[str] = []

    def read_file(self, path: Path) -> pl.DataFrame:
        """Return an empty table for notes, hidden files and a spreadsheet's lock file."""
        suffix = path.suffix.lower()
        if path.name.startswith((".", "~$")) or suffix in IGNORED_SUFFIXES:
            return pl.DataFrame()
        try:
            if suffix == ".txt" and not any(map(ITEM_CODE.search, read_lines(path))):
                return pl.DataFrame()
            table = self._read_table(path)
        except UserError as error:
            self.errors.append(str(error))
            return pl.DataFrame()
        table = table.rename(lambda name: re.sub(r"[\s-]+", "_", name.strip().lower()))
        return table.with_columns(pl.col(pl.String).fill_null("").str.strip_chars())

    def _read_table(self, path: Path) -> pl.DataFrame:
        """Read `path`. On a parse error, retry without any free text after the last item row."""
        try:
            return read_table(path, EXPECTED_COLUMNS)
        except UserError:
            is_text = path.suffix.lower() in (".csv", ".tsv", ".txt")
            lines = read_text(path).split("\n") if is_text else []
            row_indices = [index for index, line in enumerate(lines) if ITEM_CODE.search(line)]
            if not row_indices or not (notes := " ".join(lines[row_indices[-1] + 1 :]).strip()):
                raise
        with TemporaryDirectory() as directory:
            trimmed_path = Path(directory, path.name)
            trimmed_path.write_text("\n".join(lines[: row_indices[-1] + 1]), encoding="utf-8")
            try:
                table = read_table(trimmed_path, EXPECTED_COLUMNS)
            except UserError as error:
                raise UserError(str(error).replace(str(trimmed_path), str(path))) from None
        self.warnings.append(f"{path}: `{notes}` is below the last item, and is ignored.")
        return table

    def read_sheet(self, path: Path, table: pl.DataFrame) -> None:
        """Add the answers in a file, which may hold several sheets pasted together."""
        if not self._check_columns(path, table):
            return
        annotator_name = next(filter(None, table.get_column("annotator", default=pl.Series())), "")
        submissions: dict[str, Submission] = {}
        used_machine_help = False
        for row in table.iter_rows(named=True):
            location, code = f"{path}, row {row['_row']}", row["item"].lower()
            if (code, row["answer"].lower()) == ("item", "answer"):
                continue
            sheet = code.rpartition("-")[0]
            if item := self.sheets.get(sheet, {}).get(code):
                if sheet not in submissions:
                    submissions[sheet] = Submission(
                        path, annotator_name or item.annotator, self.sheets[sheet]
                    )
                self._read_item(location, row, item, submissions[sheet])
            else:
                self._check_unknown_row(location, row)
                used_machine_help |= bool(parse_machine_help(row["machine_help"]))
        for sheet, submission in submissions.items():
            submission.used_machine_help |= used_machine_help
            self._check_row_order(submission)
            self._add_submission(sheet, submission)

    def _check_columns(self, path: Path, table: pl.DataFrame) -> bool:
        """Return whether `table` is a sheet. Report one that lacks some of a sheet's columns."""
        if not (missing_columns := [name for name in SHEET_COLUMNS if name not in table.columns]):
            return True
        columns = table.select(pl.col(pl.String))
        has_codes = any(column.str.contains(ITEM_CODE.pattern).any() for column in columns)
        if len(missing_columns) < len(SHEET_COLUMNS) or has_codes:
            self.errors += [
                f"{path} has no column `{name}`. Restore it from the blank sheet."
                for name in missing_columns
            ]
        elif "instructions" in table.columns:
            self.errors.append(f"{path} holds only the instructions. Save the tab `items` instead.")
        return False

    def _check_unknown_row(self, location: str, row: Mapping[str, Any]) -> None:
        """A row with a code, or with both a text and an answer, is an item. Others are notes."""
        has_text = any(row.get(header) for header in TEXT_HEADERS)
        if ITEM_CODE.search(row["item"]) or (has_text and row["answer"]):
            self.errors.append(
                f"{location}: the item `{row['item']}` is not in the key. Restore the column "
                "`item` from the blank sheet, or give the key that was written with this sheet."
            )
        elif note := " ".join(filter(None, (row["item"], row["answer"], row["machine_help"]))):
            self.warnings.append(f"{location}: `{note}` belongs to no item, and is ignored.")

    def _read_item(
        self, location: str, row: Mapping[str, Any], item: KeyItem, submission: Submission
    ) -> None:
        if (used_machine_help := parse_machine_help(row["machine_help"])) is None:
            self.errors.append(
                f"{location}: `machine_help` is `{row['machine_help']}`. Change it to yes or no."
            )
        submission.used_machine_help |= bool(used_machine_help)
        comments = [row.get("comment", "")]
        answer = parse_choice(row["answer"], item.choices, item.task)
        content = " ".join(filter(None, (row.get(header) for header in TEXT_HEADERS)))
        if content and not is_same_text(content, item.content):
            submission.rewritten_texts.append(content)
            self.warnings.append(
                f"{location}: `{item.content}` was rewritten as `{content}`, so its answer is "
                "not counted."
            )
            comments.append(f"Rewrote it as: {content}")
        elif answer is None and row["answer"]:
            self.warnings.append(
                f"{location}: the answer `{row['answer']}` is not one of "
                f"{', '.join(item.choices)}, and is not counted."
            )
            comments.append(f"Answered: {row['answer']}")
        elif answer and submission.answers.setdefault(item.code, answer) != answer:
            self.errors.append(f"{location}: `{item.code}` has another answer above. Keep one.")
        if comment := " ".join(filter(None, comments)):
            submission.comments[item.code] = comment

    def _check_row_order(self, submission: Submission) -> None:
        """Detect columns that were sorted separately.

        One match is insufficient, since correcting a sentence may give its minimal pair.
        """
        contents = {normalize_text(item.content) for item in submission.items.values()}
        moved_count = sum(normalize_text(text) in contents for text in submission.rewritten_texts)
        if moved_count > MAX_MOVED_FRACTION * len(submission.items):
            self.errors.append(
                f"{submission.path}: {moved_count} texts are beside another item's code. Some "
                "columns were sorted without the others; put each item back beside its text."
            )

    def _add_submission(self, sheet: str, submission: Submission) -> None:
        """Add `submission`, merging duplicates of `sheet` such as an XLSX file and its CSV."""
        original = self.submissions.setdefault((sheet, submission.annotator), submission)
        if any(
            original.answers.get(code, answer) != answer
            for code, answer in submission.answers.items()
        ):
            self.errors.append(
                f"{original.path} and {submission.path} are the same sheet with different answers. "
                "Remove the older one; or, if two people filled them in, add a column `annotator` "
                "with a name."
            )
        if len(submission.answers) > len(original.answers):
            original.path = submission.path
        original.rewritten_texts = max(
            original.rewritten_texts, submission.rewritten_texts, key=len
        )
        original.answers |= submission.answers
        original.comments |= submission.comments
        original.used_machine_help |= submission.used_machine_help

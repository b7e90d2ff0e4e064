"""Matching a file's column names to a task's row columns."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from crosslingo.corpora.rows import TEXT_PAIR
from crosslingo.errors import UserError, suggest_name
from crosslingo.study.tasks import Task
from crosslingo.tables.cells import normalize_name
from crosslingo.tables.columns import ColumnMapping, convert_to_list, get_column_name

# What `columns` may call a row column in any task, beside the task's own `column_names`.
COLUMN_ALIASES = frozendict(id="source_id", group="group_by")


class ColumnResolver:
    """Finds row columns by the study's `columns`, or else by the task's usual spellings.

    Spellings come in groups. An earlier group has priority; two matches in one group are ambiguous.
    """

    def __init__(self, task: Task, columns: ColumnMapping = frozendict()) -> None:
        self.task = task
        self.spellings = {
            column: groups
            for column, groups in task.column_spellings.items()
            if task.inputs != "single" or column not in TEXT_PAIR
        }
        self.required = (
            ["text", "text_pair", "label"] if task.inputs == "pair" else ["text", "label"]
        )
        self.display_names = {column: column for column in self.spellings}
        self.display_names |= {column: alias for alias, column in COLUMN_ALIASES.items()}
        self.display_names |= {
            column: name for column, name in task.column_names.items() if column in self.spellings
        }
        self.configured = {
            self._parse_column(name): convert_to_list(file_names)
            for name, file_names in columns.items()
        }

    def _parse_column(self, name: str) -> str:
        columns = {display: column for column, display in self.display_names.items()}
        column = columns.get(name) or COLUMN_ALIASES.get(name, name)
        if column not in self.spellings:
            raise UserError(
                f"columns: `{name}` is not known. {suggest_name(name, columns)} The name that your "
                "file uses goes after the colon, as in `columns: {label: NAME}`."
            )
        return column

    def list_names(self, column: str) -> list[str]:
        """The names that a file may give `column`."""
        if column in self.configured:
            return self.configured[column]
        return " ".join(self.spellings.get(column, ())).split()

    def list_expected_names(self) -> list[str]:
        return [name for column in self.spellings for name in self.list_names(column)]

    def is_headerless(self) -> bool:
        return all(
            re.fullmatch(r"column_\d+", "".join(self.configured.get(column, ())))
            for column in self.required
        )

    def list_candidates(
        self, column: str, header: Sequence[str], excluded: Collection[str | None] = ()
    ) -> list[str]:
        """The names in `header` that are in the earliest matching group of spellings."""
        reserved_keys = {
            normalize_name(name) for names in self.configured.values() for name in names
        }
        for group in self.spellings.get(column, ()):
            keys = {normalize_name(name) for name in group.split()} - reserved_keys
            if names := [
                name for name in header if normalize_name(name) in keys and name not in excluded
            ]:
                return names
        return []

    def find_column(
        self, column: str, header: Sequence[str], path: Path, excluded: Collection[str | None] = ()
    ) -> str | None:
        """The file's name for `column`, or None if it has none outside `excluded`."""
        display_name = self.display_names.get(column, column)
        if column in self.configured:
            if len(names := self.configured[column]) > 1:
                raise UserError(
                    f"columns: `{display_name}` takes one column, not {', '.join(names)}."
                )
            return get_column_name(names[0], header, path) if names else None
        names = self.list_candidates(column, header, excluded)
        if len(names) > 1:
            raise UserError(
                f"{path}: `{names[0]}` and `{names[1]}` could each be the {display_name} column. "
                f"Choose one: {format_column_hint(display_name, names[0])}."
            )
        return names[0] if names else None

    def get_column(
        self, column: str, header: Sequence[str], path: Path, excluded: Collection[str | None] = ()
    ) -> str:
        """Like `find_column`, for a column that the file must have."""
        if name := self.find_column(column, header, path, excluded):
            return name
        raise self.build_missing_column_error(column, header, path)

    def build_missing_column_error(
        self, column: str, header: Sequence[str], path: Path
    ) -> UserError:
        display_name = self.display_names[column]
        header_text = ", ".join(
            [f"`{name[:40]}`" for name in header if not name.startswith("_")][:30]
        )
        required_text = ", ".join(self.display_names[column] for column in self.required)
        return UserError(
            f"{path} has no {display_name} column; its columns are: {header_text}. Name it: "
            f"{format_column_hint(display_name, 'NAME')}. If the file has no header, name the "
            f"{required_text} columns by position: column_1, column_2 and so on."
        )

    def find_annotators(self, header: Sequence[str], path: Path) -> Mapping[str, str]:
        """The file's name for each `annotator_N`."""
        names = self.list_names("annotators")
        if "annotators" in self.configured:
            names_by_number = dict(
                enumerate(
                    (get_column_name(configured_name, header, path) for configured_name in names),
                    start=1,
                )
            )
        else:
            matches = (
                (re.fullmatch(rf"{stem}(\d+)", normalize_name(name)), name)
                for stem in names
                for name in header
            )
            names_by_number = {int(match[1]): name for match, name in matches if match}
        return {
            f"annotator_{number}": names_by_number[number] for number in sorted(names_by_number)
        }


def format_column_hint(column: str, file_name: str) -> str:
    return (
        f"add `columns: {{{column}: {file_name}}}` to the study "
        f"(on the command line, `--column {column}={file_name}`)"
    )

"""`python -m crosslingo.evaluation.reference`: the list of tables in results/README.md."""

from collections.abc import Iterator

from crosslingo.bundle import get_bundle_directory
from crosslingo.evaluation.columns import COMMON_COLUMNS
from crosslingo.evaluation.grouping import group_by
from crosslingo.evaluation.registry import load_tables
from crosslingo.evaluation.table import Table
from crosslingo.files import write_text
from crosslingo.study.reference import END_MARKER, START_MARKER

PAGE = "results/README.md"


def _format_row(table: Table) -> str:
    if pivot := table.pivot:
        columns, definitions = [f"`{pivot.index}`", table.columns[pivot.on].description], []
    else:
        columns = [f"`{name}`" for name in table.columns]
        definitions = [
            f"`{name}`: {column.description}"
            for name, column in table.columns.items()
            if column != COMMON_COLUMNS.get(name)
        ]
    meaning = "<br>".join([table.description, *definitions])
    return f"| `{table.name}` | {table.row} | {', '.join(columns)} | {meaning} |"


def _iterate_lines() -> Iterator[str]:
    yield "\n## Common columns\n\n| Column | Meaning |\n|---|---|"
    for name, column in COMMON_COLUMNS.items():
        yield f"| `{name}` | {column.description} |"
    for topic, tables in group_by(load_tables().values(), lambda table: table.topic).items():
        yield f"\n## {topic}\n\n| Table | A row for each | Columns | Meaning |\n|---|---|---|---|"
        yield from map(_format_row, tables)


def generate_page() -> str:
    introduction = (
        (get_bundle_directory() / PAGE).read_text(encoding="utf-8").partition(START_MARKER)[0]
    )
    return f"{introduction}{START_MARKER}\n{'\n'.join(_iterate_lines())}\n\n{END_MARKER}\n"


if __name__ == "__main__":
    write_text(get_bundle_directory() / PAGE, generate_page())

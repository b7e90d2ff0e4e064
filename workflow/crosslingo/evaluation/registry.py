"""Every table that a module in `evaluation/tables/` declares."""

import importlib
import inspect
import pkgutil
import re
from functools import cache

from crosslingo.evaluation import tables as tables_package
from crosslingo.evaluation.table import TABLES, TASK_PLACEHOLDER, Table, Topic


def _get_sort_key(table: Table) -> tuple[int, str, int]:
    code = inspect.unwrap(table.compute).__code__
    return list(Topic).index(table.topic), code.co_filename, code.co_firstlineno


@cache
def load_tables() -> dict[str, Table]:
    """Return the declarations by name, ordered by topic, then by module and line."""
    for module in pkgutil.iter_modules(tables_package.__path__):
        importlib.import_module(f"{tables_package.__name__}.{module.name}")
    return {table.name: table for table in sorted(TABLES.values(), key=_get_sort_key)}


def find_table(file_stem: str) -> Table | None:
    """Return the declaration of a table's files, such as `<task>_by_suite` for `nli_by_suite`."""
    for name, table in load_tables().items():
        if re.fullmatch(name.replace(TASK_PLACEHOLDER, r"\w+"), file_stem):
            return table
    return None

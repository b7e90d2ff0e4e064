"""Fill in annotation sheets as an annotator would."""

import polars as pl

from crosslingo.tables.read import read_table
from crosslingo.tables.write import write_table


def edit_table(path, **columns):
    """Replace columns of a sheet or corpus in place, and return the new table."""
    table = read_table(path, ("item", "answer")).drop("_row").with_columns(**columns)
    write_table(table, path)
    return table


def map_column(name, values, default=None):
    return pl.col(name).replace_strict(values, default=default, return_dtype=pl.String)

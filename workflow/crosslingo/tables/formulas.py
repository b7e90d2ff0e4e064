"""The apostrophe that keeps a spreadsheet from running a TSV or CSV cell as a formula."""

import polars as pl

# Text that already starts with apostrophes gets one more, so that escaping is reversible.
FORMULA = r"^'*\s*[=+\-@]"
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def _needs_escape(text: pl.Expr) -> pl.Expr:
    return text.str.contains(FORMULA) & ~text.str.contains(NUMBER)


def escape_formulas(text: pl.Expr) -> pl.Expr:
    return pl.when(_needs_escape(text)).then(text.str.replace("^", "'")).otherwise(text)


def unescape_formulas(text: pl.Expr) -> pl.Expr:
    """Invert `escape_formulas`. Any other leading apostrophe is part of the text."""
    unescaped = text.str.strip_prefix("'")
    return pl.when(_needs_escape(unescaped)).then(unescaped).otherwise(text)

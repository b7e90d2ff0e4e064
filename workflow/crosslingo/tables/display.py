"""Formatting values and headings for display."""

import math

P_VALUE_COLUMNS = {"p_value", "p_holm"}
TWO_DECIMAL_COLUMNS = {"bleu", "chrf", "seconds", "minutes", "mean_length"}
HEADINGS = {
    "mcc": "MCC",
    "annotators_mcc": "annotators' MCC",
    "bleu": "BLEU",
    "chrf": "chrF",
    "sd": "SD",
    "p_value": "p",
    "p_holm": "corrected p",
}


def format_heading(column: str) -> str:
    return HEADINGS.get(column, column.replace("_", " "))


def format_value(value: object, column: str = "") -> str:
    """Format `value` with the precision of `column`. None and NaN are empty."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return str(value) if column in ("seed", "id") else f"{value:,}"
        case float() if math.isnan(value):
            return ""
        case float() if column in P_VALUE_COLUMNS and value < 0.001:
            return "<0.001"
        case float():
            return f"{value:z,.{2 if column in TWO_DECIMAL_COLUMNS or abs(value) >= 10 else 3}f}"
    return str(value)

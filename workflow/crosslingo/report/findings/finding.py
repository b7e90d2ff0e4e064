"""A finding, and the sentences that state a test's conclusion."""

from collections.abc import Iterable
from dataclasses import dataclass

from crosslingo.report.formatting import Row, format_difference, format_points

COVERAGE_SENTENCES = frozendict(
    {
        "examples": "The interval covers test rows, not seeds.",
        "examples and seeds": "The interval covers test rows and seeds.",
    }
)
LIMITING_FACTORS = frozendict(seeds="more seeds", test_rows="more test rows")


@dataclass(frozen=True)
class Finding:
    """A statement in the report. Text between backticks is rendered as code."""

    title: str
    text: str
    evidence: str  # The id of the page's element that shows the numbers.
    conclusion: str | None = None
    details: str = ""
    confounds: str | None = None


def get_table_id(table_name: str) -> str:
    return f"table-{table_name}"


def describe_interval(row: Row) -> str:
    return COVERAGE_SENTENCES.get(row["interval_covers"], "")


def reverse_comparison(comparison: Row) -> Row:
    """Return `comparison` with `run_a` and `run_b` swapped."""
    difference, low, high = (
        None if comparison[column] is None else -comparison[column]
        for column in ("difference", "high", "low")
    )
    runs = {"run_a": comparison["run_b"], "run_b": comparison["run_a"]}
    return {**comparison, **runs, "difference": difference, "low": low, "high": high}


def state_comparison(
    title: str, comparison: Row, metric: str, suite_description: str, evidence: str
) -> Finding:
    """State the conclusion of a row that has the columns of `comparisons`."""
    if (comparison["difference"] or 0) < 0:
        comparison = reverse_comparison(comparison)
    higher_run, lower_run = (f"`{comparison[column]}`" for column in ("run_a", "run_b"))
    if comparison["difference"] is None:
        text = f"Not tested: {higher_run} or {lower_run} has no score."
        return Finding(title, text, evidence)
    gap = format_difference(comparison, metric)
    details = [describe_interval(comparison)]
    observation = f"{higher_run} scored {gap} above {lower_run} on {suite_description}"
    match comparison["conclusion"]:
        case "different":
            text = f"{higher_run} is better than {lower_run} on {suite_description}, by {gap}."
        case "equivalent":
            text = (
                f"{higher_run} and {lower_run} are equivalent on "
                f"{suite_description}. The gap is {gap}."
            )
            if margin := comparison.get("equivalence_margin"):
                details.insert(0, f"The margin was {format_points(margin, metric)}.")
        case "insufficient_seeds":
            text = f"{observation}, but one seed cannot show which method is better."
            details.insert(0, "Run three or more seeds.")
        case "inconclusive" if (comparison["low"] or 0) > 0:
            text = (
                f"{observation}. That interval is for this pair alone. The study tests many pairs, "
                "and the gap is not established after correcting for the other tests."
            )
            can_declare = comparison.get("family") in ("implied", "control")
            remedy = ", or declare this pair in `comparisons`" if can_declare else ""
            details.insert(0, f"Add seeds{remedy}.")
        case "inconclusive":
            text = f"{observation}, which may be chance."
            details.insert(0, _describe_power(comparison, metric))
        case _:
            text = f"{observation}. The test gave no conclusion."
    return Finding(
        title,
        text,
        evidence,
        comparison["conclusion"],
        " ".join(filter(None, details)),
        comparison["confounds"],
    )


def describe_missing_effect(conclusions: Iterable[str | None], subject: str) -> str:
    """State that tests whose `conclusions` are not `different` do not show `subject`."""
    if set(conclusions) == {"insufficient_seeds"}:
        return f"One seed cannot show {subject}."
    return f"The data do not show {subject}."


def _describe_power(comparison: Row, metric: str) -> str:
    """State the smallest detectable difference of an inconclusive comparison, and its remedy."""
    if comparison["detectable_difference"] is None:
        resource = "seeds" if comparison["limited_by"] == "seeds" else "test rows"
        return f"There are too few {resource} to detect any gap."
    threshold = format_points(comparison["detectable_difference"], metric)
    remedy = LIMITING_FACTORS.get(comparison["limited_by"])
    return f"The study could detect a gap of {threshold} or more" + (
        f"; {remedy} would help most." if remedy else "."
    )

"""The findings that follow the summary, in the order of the page."""

from crosslingo.report.findings import languages, phenomena
from crosslingo.report.findings.finding import Finding
from crosslingo.report.study_tables import StudyTables

DETAIL_DESCRIBERS = (
    languages.describe_language_scores,
    languages.describe_cross_language_penalty,
    languages.describe_transfer,
    languages.describe_position_effect,
    languages.describe_quality_correlation,
    phenomena.describe_minimal_pairs,
    phenomena.describe_annotators,
    phenomena.describe_categories,
)


def list_details(tables: StudyTables, task: str) -> list[Finding]:
    return [finding for describe in DETAIL_DESCRIBERS for finding in describe(tables, task)]

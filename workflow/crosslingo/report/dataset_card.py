"""The card of an exported corpus."""

import re
from collections.abc import Iterable, Iterator, Sequence

import polars as pl
import yaml
from huggingface_hub import DatasetCard, DatasetCardData

from crosslingo.annotation.agreement import compute_alpha, compute_mean_kappa, score_labels
from crosslingo.corpora.export import DEFAULT_CONFIG, HubDataset, get_data_path
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.tables.scores import compute_summary
from crosslingo.report.formatting import KIND_NAMES, METRIC_NAMES, format_score
from crosslingo.store import Store
from crosslingo.study.plan import IN_DOMAIN, Plan
from crosslingo.study.specs.sources import DownloadSpec

HUB_LICENCE_ID = re.compile(r"cc0-1\.0|cc-by(-nc)?(-sa|-nd)?-[234]\.0|mit|apache-2\.0")
MAX_TABLE_ROWS = 50
COLUMN_DESCRIPTIONS = frozendict(
    source_id="The example's id. Translations of one example share it.",
    text="The text.",
    text_pair="The second text.",
    label="The class number.",
    language="The language of the text.",
    pair_language="The language of the second text.",
    source_text="The text before machine translation.",
    source_text_pair="The second text before machine translation.",
    group="Related rows share a group. Keep a group in one split.",
    fold="The fold in which the row is held out.",
    category="The row's categories, as one string.",
    categories="The row's categories, as a list.",
    subtype="A subdivision of the category.",
    source="The document that the row is from.",
    genre="The genre of that document.",
    minimal_pair="Shared by the two sentences of a minimal pair.",
    gloss="A word-by-word gloss.",
    translation="The source's translation of the text.",
    citation="How to cite the row's source.",
    licence="The licence of the row's source.",
)
TEMPLATE = """\
---
{{ card_data }}
---

# {{ title }}

{{ summary }}
{% for heading, body in sections.items() if body %}
## {{ heading }}

{{ body }}
{% endfor %}
## Provenance

This data set was exported by crosslingo. `provenance.json` has the settings, file hashes, model
commits and library versions of every step.
"""


def create_dataset_card(dataset: HubDataset, name: str, plan: Plan, store: Store) -> DatasetCard:
    rows, task = dataset.rows, dataset.task
    language_codes = (
        rows.select(pl.col("^(pair_)?language$")).unique().unpivot()["value"].drop_nulls()
    )
    title = plan.study.name if name == IN_DOMAIN else name
    card_data = DatasetCardData(
        pretty_name=title,
        # The hub lists languages without a script or a region.
        language=sorted({code.partition("-")[0] for code in language_codes}) or None,
        license=_get_licence_id(dataset),
        task_categories=["text-classification"],
        tags=[task.name, "crosslingo"],
        configs=[
            {
                "config_name": config,
                "data_files": [
                    {"split": split, "path": get_data_path(config, split)} for split in splits
                ],
            }
            for config, splits in dataset.configs.items()
        ],
    )
    sections = {
        "Usage": _describe_usage(dataset),
        "Columns": _describe_columns(dataset),
        "Statistics": _describe_statistics(dataset),
        "Translation": _describe_translation(dataset),
        "Agreement": _describe_agreement(rows),
        "Baselines": _describe_baselines(dataset, name, Evaluation(plan, store)),
        "Sources and licences": _describe_sources(dataset),
    }
    return DatasetCard.from_template(
        card_data,
        template_str=TEMPLATE,
        title=escape_markdown(title),
        summary=f"{task.description} The corpus has {rows.height:,} labelled rows.",
        sections=sections,
    )


def escape_markdown(value: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|#&$~])", r"\\\1", " ".join(str(value).split()))


def _format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def format_cell(value: object) -> str:
        if value is None or value != value:
            return ""
        if isinstance(value, float):
            return f"{value:.3f}"
        return f"{value:,}" if isinstance(value, int) else escape_markdown(value)

    lines = [[*map(format_cell, row)] for row in (header, *rows)]
    lines.insert(1, ["---"] * len(header))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _get_licence_id(dataset: HubDataset) -> str:
    """Return the hub's id for the licence only if every row states the same one."""
    licences = dataset.rows.get_column("licence", default=pl.Series([None])).unique()
    ids = {re.sub(r"\s+", "-", licence or "").lower() for licence in licences}
    is_uniform = len(ids) == 1 and not dataset.corpus.licences
    return min(ids) if is_uniform and HUB_LICENCE_ID.fullmatch(min(ids)) else "other"


def _describe_usage(dataset: HubDataset) -> str:
    splits, fold_count = dataset.configs[DEFAULT_CONFIG], dataset.corpus.fold_count
    entry: dict[str, object] = {"path": "DIRECTORY"}
    if fold_count:
        entry["folds"] = fold_count
    elif splits.keys() != {"train", "validation", "test"}:
        keys = {"validation": "dev"}
        entry = {
            keys.get(split, split): f"DIRECTORY/{get_data_path(DEFAULT_CONFIG, split)}"
            for split in splits
        }
    study = yaml.safe_dump({dataset.task.name: {"corpora": {"exported": entry}}}, sort_keys=False)
    folds_paragraph = (
        f"\n\nThe corpus is cross-validated, so `train` holds every row. The configurations "
        f"`fold-1` to `fold-{fold_count}` have the splits that the baselines used."
    )
    return (
        '```python\nfrom datasets import load_dataset\n\ndataset = load_dataset("DIRECTORY")\n```'
        f"{folds_paragraph if fold_count else ''}\n\nIn a crosslingo study:\n\n```yaml\n{study}```"
    )


def _describe_columns(dataset: HubDataset) -> str:
    column_names = {"source_id": "id"} | dataset.task.column_names
    classes = ", ".join(f"{index} {label}" for index, label in enumerate(dataset.labels))
    descriptions = COLUMN_DESCRIPTIONS | {"label": f"The class: {classes}."}
    annotator_description = "One annotator's answer, or null. The number is a pseudonym."
    rows = [
        (
            column_names.get(column, column),
            annotator_description if "annotator" in column else descriptions.get(column),
        )
        for column in dataset.rows.columns
    ]
    return _format_table(("Column", "Content"), rows)


def _describe_statistics(dataset: HubDataset) -> str:
    splits = dataset.configs[DEFAULT_CONFIG]
    rows = pl.concat(table.with_columns(split=pl.lit(split)) for split, table in splits.items())
    labels = dataset.labels if len(dataset.labels) <= MAX_TABLE_ROWS else []
    tables = []
    for column in ("fold" if dataset.corpus.fold_count else "split", "language", "category"):
        if column in rows.columns and rows[column].n_unique() <= 2 * MAX_TABLE_ROWS:
            counts = rows.group_by(column, maintain_order=True).agg(
                pl.len(),
                *(
                    (pl.col("label") == label).sum().alias(str(index))
                    for index, label in enumerate(labels)
                ),
            )
            counts = counts if column == "split" else counts.sort(column, nulls_last=True)
            tables.append(_format_table((column.capitalize(), "Rows", *labels), counts.rows()))
    return "\n\n".join(tables)


def _describe_translation(dataset: HubDataset) -> str:
    if not (
        translators := pl.DataFrame(
            [*dataset.corpus.translators.items()], ["code", "name"], orient="row"
        )
    ).height:
        return ""
    languages = translators.group_by("name", maintain_order=True).agg(pl.col("code").str.join(", "))
    return (
        "Texts were machine-translated, and keep the label of their original. A row was left out "
        "if a translation failed its checks, or if its two texts got the same translation.\n\n"
        + _format_table(("Translator", "Languages"), languages.rows())
    )


def _describe_agreement(rows: pl.DataFrame) -> str:
    # A translation repeats the answers to its original.
    text_columns = [name for name in ("source_text", "source_text_pair") if name in rows.columns]
    rows = rows.unique(["source_id", *text_columns], keep="first", maintain_order=True)
    ratings = rows.select(pl.col(r"^annotator_\d+$"))
    if not ratings.width:
        return ""
    table_rows = []
    for name in ratings.columns:
        labels, answers = rows.select("label", name).drop_nulls().get_columns()
        scores = (score_labels(metric, labels, answers) for metric in ("accuracy", "mcc"))
        table_rows.append((name, len(answers), *scores))
    tables = [_format_table(("Annotator", "Answers", "Agreement with label", "MCC"), table_rows)]
    if ratings.width > 1:
        header = ("Mean pairwise Cohen's kappa", "Krippendorff's alpha")
        tables.append(
            _format_table(header, [(compute_mean_kappa(ratings), compute_alpha(ratings))])
        )
    return "\n\n".join(tables)


def _describe_baselines(dataset: HubDataset, name: str, evaluation: Evaluation) -> str:
    summary = compute_summary(evaluation).filter(task=dataset.task.name, corpus=name, suite="test")
    metrics, rows = dataset.task.metrics, []
    for (run, kind), scores in summary.drop_nulls("mean").group_by(
        "run", "kind", maintain_order=True
    ):
        cells = {
            row["metric"]: format_score(row, "mean", row["metric"]) for row in scores.to_dicts()
        }
        rows.append((run, KIND_NAMES[kind], scores["seeds"][0] or None, *map(cells.get, metrics)))
    if not rows:
        return "No system had been scored on this corpus when it was exported."
    header = ("System", "Kind", "Seeds", *(METRIC_NAMES[metric] for metric in metrics))
    return (
        f"Scores on the test rows, with 95% confidence intervals.\n\n{_format_table(header, rows)}"
    )


def _describe_sources(dataset: HubDataset) -> str:
    return "\n\n".join(_list_source_paragraphs(dataset))


def _list_source_paragraphs(dataset: HubDataset) -> Iterator[str]:
    rows = dataset.rows
    if columns := [name for name in ("source", "citation", "licence") if name in rows.columns]:
        counts = rows.group_by(columns, maintain_order=True).len()
        if counts.height > MAX_TABLE_ROWS and columns[1:]:
            columns = [name for name in columns if name != "source"]
            counts = rows.group_by(columns, maintain_order=True).len()
        if counts.height <= MAX_TABLE_ROWS or columns != ["source"]:
            counts = counts.select(pl.col(columns).fill_null("not stated"), "len")
            yield _format_table((*map(str.capitalize, columns), "Rows"), counts.rows())
    hub_ids = {
        spec.origin
        for spec in dataset.specs
        if isinstance(spec, DownloadSpec)
        and spec.kind == "dataset"
        and isinstance(spec.origin, str)
    }
    terms = [
        "The terms of the original texts apply.",
        *(f"Read from the hub data set {hub_id}." for hub_id in sorted(hub_ids)),
        *dataset.corpus.licences,
    ]
    yield "\n".join(f"- {escape_markdown(line)}" for line in terms)

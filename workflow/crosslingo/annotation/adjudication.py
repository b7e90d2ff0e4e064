"""Write the disputed items as a sheet, and read the adjudicator's decisions back."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from crosslingo.annotation.answers import list_annotators
from crosslingo.annotation.cells import is_same_text, parse_choice
from crosslingo.annotation.corpus import Corpus
from crosslingo.annotation.sheets import get_drop_down_choices
from crosslingo.errors import UserError
from crosslingo.tables.read import read_table
from crosslingo.tables.write import write_table, write_xlsx

DROP = "drop"


def write_disputed(
    corpus: Corpus, answers: pl.DataFrame, decisions: Mapping[int, str], path: Path
) -> int:
    """Write the undecided items with a dissenting answer or a comment, and return their count."""
    answers = answers.remove(pl.col("is_excluded") | pl.col("row_index").is_in(list(decisions)))
    annotator, answer = pl.col("annotator"), pl.col("answer")
    disputed_items = (
        answers.sort("annotator")
        .group_by("row_index")
        .agg(
            *(
                answer.filter(annotator == name).drop_nulls().last().alias(f"answer_{name}")
                for name in list_annotators(answers)
            ),
            disagreements=(answer != pl.col("label")).sum(),
            comments=pl.format("{}: {}", annotator, "comment").str.join(" | "),
        )
        .filter((pl.col("disagreements") > 0) | (pl.col("comments") != ""))
        .sort("disagreements", "row_index", descending=[True, False])
    )
    items = corpus.rows[disputed_items["row_index"]].select(
        id="source_id",
        **{header: column for column, header in corpus.display_names.items()},
        label="label",
        decision=pl.lit(None, pl.String),
    )
    sheet = items.hstack(disputed_items.drop("row_index"))
    if path.suffix.lower() == ".xlsx":
        write_xlsx(
            {"disputed": sheet}, path, {"decision": get_drop_down_choices((*corpus.labels, DROP))}
        )
    else:
        write_table(sheet, path)
    return sheet.height


def read_decisions(corpus: Corpus, paths: Sequence[Path]) -> tuple[dict[int, str], list[str]]:
    """Return a label or `DROP` for each decided row index, and warnings. Later paths override."""
    headers, choices = list(corpus.display_names.values()), (*corpus.labels, DROP)
    rows_by_id: dict[str, list[tuple[int, str]]] = {}
    for index, source_id, content in corpus.list_views()[
        "row_index", "source_id", "content"
    ].rows():
        rows_by_id.setdefault(source_id, []).append((index, content))
    decisions: dict[int, str] = {}
    warnings, errors = [], []
    for path in paths:
        columns = ("id", *headers, "decision")
        table = read_table(path, columns).rename(lambda name: name.strip().lower())
        if missing_columns := [name for name in columns if name not in table.columns]:
            raise UserError(
                f"{path} has no column `{missing_columns[0]}`. Give a sheet from --disputed."
            )
        for row in table.drop_nulls("decision").iter_rows(named=True):
            location = f"{path}, row {row['_row']}"
            content = " ".join(row[header] or "" for header in headers)
            candidates = rows_by_id.get(row["id"], ())
            indices = [index for index, text in candidates if is_same_text(content, text)]
            if not (decision := parse_choice(row["decision"], choices, corpus.task.name)):
                errors.append(
                    f"{location}: `{row['decision']}` is not one of {', '.join(choices)}."
                )
            elif indices:
                decisions |= dict.fromkeys(indices, decision)
            else:
                warnings.append(
                    f"{location}: {corpus.path} has no `{content}` with the id {row['id']}, "
                    "so the decision is void."
                )
    if errors:
        raise UserError("\n- ".join(["These decisions cannot be read:", *errors]))
    return decisions, warnings

"""`crosslingo translate`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer
lazy import polars as pl

from crosslingo.cli.options import refuse_to_overwrite
from crosslingo.cli.study import Overrides, StudyFile, read_study
from crosslingo.errors import UserError
lazy from crosslingo.corpora.reading.unlabelled import append_columns, read_text_columns
lazy from crosslingo.files import write_text
lazy from crosslingo.hardware import acquire_gpu, count_cores
lazy from crosslingo.jobs.job import Job
lazy from crosslingo.jobs.run import make_result
lazy from crosslingo.jobs.translation import translate_requests
lazy from crosslingo.store import Store
lazy from crosslingo.study.planning.planner import Planner
lazy from crosslingo.study.planning.translation import assign_translators, plan_translator
lazy from crosslingo.tables.write import get_writer
lazy from crosslingo.translation.factory import check_backend_installed

PARTIAL_FAILURE_STATUS = 3


def translate_file(
    file: Annotated[Path, typer.Argument(help="A table, or a .txt file with a text on each line.")],
    target: Annotated[str, typer.Option("--to", help="The language to translate into: de.")],
    translator: Annotated[str, typer.Option(help="A name from the catalogue or the study.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help=".txt, or a table: .tsv, .xlsx...")
    ],
    source: Annotated[str, typer.Option("--from", help="The language of the file.")] = "en",
    column: Annotated[
        list[str] | None,
        typer.Option(
            help="A column to translate. Default: premise and hypothesis, or the sentence."
        ),
    ] = None,
    study: StudyFile = None,
    config: Overrides = None,
) -> None:
    """Translate a file's text, with the store's cache and the checks.

    A translation that fails its checks is left empty, and the exit code is 3.
    """
    refuse_to_overwrite(output)
    write_output = None if output.suffix.lower() == ".txt" else get_writer(output)
    table, column_names = read_text_columns(file, column or [])
    if write_output is None and len(column_names) > 1:
        raise UserError(f"{output} can hold one column. Choose it with --column, or write a table.")
    planner = Planner(read_study(study, config))
    source = planner.resolve_language("--from", source)
    target = planner.resolve_language("--to", target)

    texts = table.select(pl.col(column_names).str.strip_chars().replace("", None))
    translations = _translate_table(planner, translator, source, target, texts)
    added_columns = pl.DataFrame(
        {
            f"{name}_{suffix}": texts[name].replace_strict(
                translations["source"], translations[field], default=None
            )
            for name in column_names
            for suffix, field in ((target, "translation"), (f"{target}_problem", "problem"))
        }
    )
    if write_output:
        write_output(append_columns(table, added_columns), output)
    else:
        lines = (" ".join((text or "").split()) for text in added_columns.to_series())
        write_text(output, "".join(f"{line}\n" for line in lines))
    failed_count = translations["translation"].null_count()
    translated_count = len(translations) - failed_count
    print(f"{translated_count:,} distinct texts translated, {failed_count:,} failed: {output}")
    if failed_count:
        raise typer.Exit(PARTIAL_FAILURE_STATUS)


def _translate_table(
    planner: Planner, translator_name: str, source: str, target: str, texts: pl.DataFrame
) -> pl.DataFrame:
    """Fetch what the translator needs into the store, and translate every cell of `texts`."""
    assign_translators(planner, "--translator", [translator_name], source, [target])
    translator = plan_translator(planner, translator_name, source, target)
    check_backend_installed(translator.settings, source, [target])
    store = Store(planner.study.store)
    job = Job(store, store.root, count_cores())
    store.freeze_specs(planner.specs.values())
    for spec in planner.specs.values():
        make_result(store, spec, job.threads)
    requests = pl.concat(texts.get_columns()).drop_nulls().to_frame("source")
    with acquire_gpu() if translator.model else nullcontext():
        return translate_requests(translator, requests.with_columns(language=pl.lit(target)), job)[
            0
        ]

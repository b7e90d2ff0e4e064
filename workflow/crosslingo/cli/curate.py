"""`crosslingo curate`: extract a grammar's examples into a review sheet."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
lazy import langcodes

from crosslingo.errors import UserError
lazy from crosslingo.curation.example import Source
lazy from crosslingo.curation.lexicon import Lexicon, load_lexicon
lazy from crosslingo.curation.marks import ACCEPTABLE, UNACCEPTABLE
lazy from crosslingo.curation.merge import merge_into_sheet
lazy from crosslingo.curation.sheet import build_sheet, read_categories
lazy from crosslingo.curation.sources import read_sources


def curate_sources(
    files: Annotated[
        list[Path],
        typer.Argument(
            exists=True,
            dir_okay=False,
            help="LaTeX, PDF, Word, CLDF metadata or text files, or page images in order.",
        ),
    ],
    language: Annotated[str, typer.Option(help="The corpus's language, as a code such as es.")],
    output: Annotated[
        Path, typer.Option(help="The sheet to write or to merge into: .xlsx, .tsv or .csv.")
    ],
    source: Annotated[
        str | None,
        typer.Option(help="One source name for all the files.", show_default="each file's name"),
    ] = None,
    citation: Annotated[str, typer.Option(help="How to cite the source.")] = "",
    licence: Annotated[
        str, typer.Option("--licence", "--license", help="The source's licence, such as CC-BY-4.0.")
    ] = "",
    all_languages: Annotated[
        bool, typer.Option("--all-languages", help="Label the examples in other languages too.")
    ] = False,
    categories: Annotated[
        Path | None,
        typer.Option(exists=True, help="A table with the columns `chapter` and `category`."),
    ] = None,
    frequency_list: Annotated[
        Path | None,
        typer.Option(exists=True, help="Words, commonest first.", show_default="wordfreq's"),
    ] = None,
    common: Annotated[
        int, typer.Option(min=1, help="Words outside this many commonest are flagged as rare.")
    ] = 30_000,
) -> None:
    """Turn a grammar's numbered examples into a sheet of labelled sentences to review."""
    if output.suffix.lower() not in (".xlsx", ".tsv", ".csv"):
        raise UserError(f"{output}: end the sheet's name with .xlsx, .tsv or .csv.")
    if not langcodes.tag_is_valid(language):
        raise UserError(f"`{language}` is not a language code. Give one such as `es`.")
    chapter_categories = read_categories(categories) if categories else {}
    try:
        lexicon = load_lexicon(language, frequency_list, common)
    except UserError as error:
        if frequency_list:
            raise
        lexicon = Lexicon(language)
        typer.echo(f"Rare words are not flagged: {error}", err=True)

    sources = list(read_sources(list(dict.fromkeys(files)), language))
    if source:
        examples = [example for document in sources for example in document.examples]
        sources = [Source(source, examples, sources[0].citation, sources[0].licence)]
    if not (example_count := sum(len(document.examples) for document in sources)):
        raise UserError(
            f"No examples were found in {files[0]}{' or the other files' * (len(files) > 1)}. "
            "An example starts a line with its number, as in `(1)`, `(1) a.` or `1.`, "
            "or in LaTeX with `\\ea`, `\\ex` or `\\pex`."
        )
    sources = [
        replace(entry, citation=citation or entry.citation, licence=licence or entry.licence)
        for entry in sources
    ]
    extracted_rows = build_sheet(sources, lexicon, chapter_categories, all_languages)
    merge_result = merge_into_sheet(extracted_rows, output)

    unmapped_categories = set(extracted_rows["category"].drop_nulls()) - set(
        chapter_categories.values()
    )
    if chapter_categories and unmapped_categories:
        titles = ", ".join(map(repr, sorted(unmapped_categories)))
        typer.echo(f"{categories} has no category for: {titles}.", err=True)
    typer.echo(f"{example_count:,} examples gave {extracted_rows.height:,} rows.")
    if merge_result.backup_path:
        typer.echo(
            f"Added {merge_result.added_count:,} rows. "
            f"The previous sheet is {merge_result.backup_path}."
        )
    labels = merge_result.sheet["label"].to_list()
    typer.echo(
        f"{output}: {labels.count(ACCEPTABLE):,} acceptable, "
        f"{labels.count(UNACCEPTABLE):,} unacceptable, {labels.count(None):,} set aside "
        f"(see `reason`); {merge_result.sheet['rare_words'].count():,} with rare words."
    )

"""`crosslingo annotate`: blind sheets for people to label, and their agreement with a corpus."""

from pathlib import Path
from typing import Annotated

import typer

from crosslingo.cli.options import refuse_to_overwrite
from crosslingo.errors import UserError
lazy from crosslingo.annotation.adjudication import read_decisions, write_disputed
lazy from crosslingo.annotation.agreement import tabulate_agreement
lazy from crosslingo.annotation.annotated import build_annotated_corpus
lazy from crosslingo.annotation.answers import Answers, collect_answers
lazy from crosslingo.annotation.corpus import Corpus, load_corpus
lazy from crosslingo.annotation.keys import get_key_path, read_round_key
lazy from crosslingo.annotation.sampling import sample_items
lazy from crosslingo.annotation.sheets import parse_annotators, write_sheets
lazy from crosslingo.annotation.submissions import read_submissions
lazy from crosslingo.tables.write import get_writer, write_table

app = typer.Typer(help="Have people check a corpus's labels, blind.", no_args_is_help=True)

# The annotator counts that the two papers used.
TRANSLATION_ANNOTATOR_COUNT, DEFAULT_ANNOTATOR_COUNT = 2, 3


@app.command("write")
def write_round(
    corpus_path: Annotated[
        Path,
        typer.Argument(
            metavar="CORPUS", exists=True, dir_okay=False, help="A file that a study can read."
        ),
    ],
    output: Annotated[
        Path,
        typer.Option(file_okay=False, help="The directory for the sheets. The key goes beside it."),
    ],
    task: Annotated[
        str | None, typer.Option(help="The corpus's task.", show_default="nli or acceptability")
    ] = None,
    languages: Annotated[
        list[str] | None,
        typer.Option(help="Codes, as in es,hi.", show_default="the corpus's, or those translated"),
    ] = None,
    size: Annotated[
        int | None,
        typer.Option(min=1, help="Items in a sheet.", show_default="all, or 100 if translated"),
    ] = None,
    seed: Annotated[int, typer.Option(help="Decides the items and their order.")] = 0,
    annotators: Annotated[
        str | None,
        typer.Option(
            help="A count for each language, or names, as in ana,ben.",
            show_default="those of --after, or 3, or 2 if translated",
        ),
    ] = None,
    after: Annotated[
        list[Path] | None,
        typer.Option(exists=True, help="An earlier round's directory. Its items are left out."),
    ] = None,
    instructions: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="A text file of instructions. `{language}` in its name stands for each code.",
        ),
    ] = None,
    source_language: Annotated[str, typer.Option(help="The untranslated language.")] = "en",
) -> None:
    """Write blind sheets to send out, and a key to keep."""
    rounds = [read_round_key(path) for path in after or ()]
    last_round = rounds[-1] if rounds else []
    corpus = load_corpus(corpus_path, task or next((item.task for item in last_round), None))
    default_count = TRANSLATION_ANNOTATOR_COUNT if corpus.is_translated else DEFAULT_ANNOTATOR_COUNT
    annotator_names = (
        [] if annotators else list(dict.fromkeys(item.annotator for item in last_round))
    )
    annotator_names = annotator_names or parse_annotators(annotators or str(default_count))
    language_codes = ",".join(languages or []).replace(",", " ").split()
    language_codes = language_codes or list(dict.fromkeys(item.language for item in last_round))
    sent_contents = {item.content for items in rounds for item in items}
    samples = sample_items(corpus, language_codes, size, seed, source_language, sent_contents)
    sheet_paths = write_sheets(corpus, samples, annotator_names, output, instructions)
    for language, sample in samples.items():
        typer.echo(f"{language}: {sample.height:,} items")
    typer.echo(f"Wrote {len(sheet_paths)} sheets to {output}. Send one to each annotator.")
    typer.echo(f"Keep {get_key_path(output)}: it holds the labels.")


@app.command("read")
def read_rounds(
    sheets: Annotated[
        list[Path],
        typer.Argument(exists=True, help="Filled sheets or directories of them, oldest first."),
    ],
    output: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also write the table here.")
    ] = None,
    corpus_path: Annotated[
        Path | None,
        typer.Option(
            "--corpus",
            exists=True,
            dir_okay=False,
            help="The corpus as it is now.",
            show_default="the file that the sheets were written from",
        ),
    ] = None,
    disputed: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Write the disputed items here, for adjudication."),
    ] = None,
    adjudicated: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help="A --disputed sheet with decisions."),
    ] = None,
    annotated: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Write the corpus here, with answers and decisions."),
    ] = None,
) -> None:
    """Print the annotators' agreement with the corpus's labels and with each other."""
    for path in filter(None, (output, disputed, annotated)):
        refuse_to_overwrite(path)
        get_writer(path)
    if adjudicated and not (annotated or disputed):
        raise UserError("--adjudicated needs --annotated, the file to write the decided labels to.")
    sheet_paths = [
        file
        for path in sheets
        for file in (sorted(path.iterdir()) if path.is_dir() else [path])
        if file.is_file()
    ]
    submissions, warnings = read_submissions(sheet_paths)
    if not submissions:
        raise UserError("No sheet has an answer yet. Put the filled sheets in their directory.")
    answers = collect_answers(submissions, corpus_path)
    warnings += [
        f"Left out {submission.path}: {submission.exclusion_reason}."
        for submission in submissions
        if submission.exclusion_reason
    ]
    _print_messages(warnings + answers.notices)
    if answers.table.is_empty():
        raise UserError("The corpus has none of the sheets' items. Give the right one in --corpus.")
    table = tabulate_agreement(answers.table)
    typer.echo(table.write_csv(separator="\t", float_precision=4), nl=False)
    if disputed or annotated:
        corpus = _get_editable_corpus(answers)
        decisions, warnings = read_decisions(corpus, adjudicated or ())
        _print_messages(warnings)
        if annotated:
            write_table(build_annotated_corpus(corpus, answers.table, decisions), annotated)
            _print_messages([f"Wrote {annotated}, with {len(decisions):,} decisions."])
        if disputed:
            disputed_count = write_disputed(corpus, answers.table, decisions, disputed)
            _print_messages([f"Wrote {disputed_count:,} disputed items to {disputed}."])
    if output:
        write_table(table, output)


def _get_editable_corpus(answers: Answers) -> Corpus:
    if len(answers.corpora) != 1 or answers.table["row_index"].has_nulls():
        raise UserError("--disputed and --annotated need --corpus, the one file of these sheets.")
    if (corpus := answers.corpora[0]).is_translated:
        raise UserError(
            f"{corpus.path} is machine-translated, so it cannot take --disputed or --annotated. "
            "Annotate its source corpus to correct labels."
        )
    return corpus


def _print_messages(messages: list[str]) -> None:
    """Print `messages` to stderr, since stdout is reserved for the table."""
    for message in messages:
        typer.echo(message, err=True)

"""The `crosslingo` command. Each subcommand imports what it needs when it runs."""

from typing import Annotated
lazy from importlib.metadata import version

import typer

from crosslingo.cli import annotate, check, curate, export, init, inspect, predict, store, translate
from crosslingo.errors import handle_user_errors

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(version("crosslingo"))
        raise typer.Exit


@app.callback()
def parse_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Tools around a crosslingo study. The study itself runs with `snakemake --cores 8`."""


app.command("init")(init.create_project)
app.command("inspect")(inspect.inspect_files)
app.command("predict")(predict.predict_file)
app.command("curate")(curate.curate_sources)
app.command("check")(check.check_study)
app.command("translate")(translate.translate_file)
app.command("status")(store.print_status)
app.command("clean")(store.clean_store)
app.add_typer(annotate.app, name="annotate")
app.add_typer(export.app, name="export")


def main() -> None:
    with handle_user_errors():
        app()

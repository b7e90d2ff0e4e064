"""Checking `--configfile` from the default profile, which is evaluated before Snakemake reads it.

Snakemake reports a missing file with a traceback and a YAML error without its line, and it
expands aliases without a limit. The Snakefile runs too late to prevent any of these.
"""

import argparse
from pathlib import Path

from crosslingo.errors import handle_user_errors
from crosslingo.study.load import read_settings


def check_configfiles() -> None:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    with handle_user_errors():
        for path in parser.parse_known_args()[0].configfile:
            read_settings(path)

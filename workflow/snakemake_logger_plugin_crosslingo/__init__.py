"""`--logger crosslingo`. Snakemake finds its logger plugins by their package's name."""

from crosslingo.terminal.handler import TerminalHandler as LogHandler

__all__ = ["LogHandler"]

"""Errors that are reported without a traceback."""

import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path


class UserError(Exception):
    """An error that the user can fix. The message names the key or file, cause and remedy."""


def suggest_name(name: str, known_names: Iterable[str]) -> str:
    """Return a sentence that suggests the closest of `known_names`, or else lists them."""
    choices = {choice.lower(): choice for choice in known_names}
    if matches := get_close_matches(name.lower(), choices, n=1):
        return f"Did you mean `{choices[matches[0]]}`?"
    names = list(choices.values())
    if not names:
        return "It has none."
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else '.'}"


def suggest_path(path: Path) -> str:
    """Return a sentence, after a space, that offers the most similar file in `path`'s directory."""
    file_names = [file.name for file in path.parent.glob("*") if file != path]
    similar_names = get_close_matches(path.name, file_names, n=1, cutoff=0.8)
    return f" Did you mean {path.with_name(similar_names[0])}?" if similar_names else ""


@contextmanager
def handle_user_errors() -> Iterator[None]:
    """Exit with a message, and no traceback, on an error that the user can fix."""
    try:
        yield
    except UserError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        # Libraries wrap the system's error in their own types, but keep its message.
        if "No space left on device" in str(error) or "Disk quota exceeded" in str(error):
            sys.exit(
                f"Error: the disk is full ({error}). Free some space (`crosslingo clean` lists "
                "what is unused) or move `store`, then run again: finished work is kept."
            )
        if isinstance(error, OSError) and error.filename:
            sys.exit(f"Error: cannot use {error.filename}: {error.strerror}.")
        raise

"""A user's file as text, within the stated limits."""

import re
from pathlib import Path

import chardet

from crosslingo.errors import UserError

MAX_FILE_BYTES = 2 * 10**9
MAX_CELL_CHARACTERS = 100_000
# Text in a code page is hardly ever valid UTF-8 for a whole line that has one of these.
UTF8_EVIDENCE = re.compile(r"[À-ſ‐-‧\ufeff]|[^\0-\x7f]{6}")
INVALID_BYTE = re.compile(r"[\udc80-\udcff]")  # As `surrogateescape` represents it.


def read_magic_bytes(path: Path) -> bytes:
    """Return the first 4 bytes of `path`, which identify its format."""
    try:
        with path.open("rb") as file:
            return file.read(4)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}. Give the path of a readable file.") from None


def check_size(path: Path, size: int, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise UserError(
            f"{path} holds {size / 1e9:.1f} GB, above the limit of {limit / 1e9:g} GB. "
            "Leave out the columns that are not needed, or take a sample of the rows."
        )


def build_cell_length_error(path: Path, row: int) -> UserError:
    return UserError(
        f"{path}, row {row}: a cell is longer than the limit of {MAX_CELL_CHARACTERS:,} "
        "characters. Shorten it, or remove the row."
    )


def _check_one_encoding(raw: bytes, path: Path) -> None:
    """Raise `UserError` if `raw` mixes UTF-8 with another encoding."""
    text = raw.decode("utf-8", "surrogateescape")
    if not INVALID_BYTE.search(text):
        return
    lines = re.split(r"\r\n|[\r\n]", text)
    invalid_lines = {number for number, line in enumerate(lines, 1) if INVALID_BYTE.search(line)}
    invalid_count = INVALID_BYTE.subn("", text)[1]
    valid_count = len(text) - len(text.encode("ascii", "ignore")) - invalid_count
    if valid_count > invalid_count or any(
        UTF8_EVIDENCE.search(line)
        for number, line in enumerate(lines, 1)
        if number not in invalid_lines
    ):
        line_number = min(invalid_lines)
        excerpt = INVALID_BYTE.sub("\ufffd", lines[line_number - 1][:60])
        raise UserError(
            f"{path}, line {line_number} ({excerpt!r}) is not valid UTF-8, "
            "unlike other text in the "
            f"file. Retype or convert every such line ({len(invalid_lines):,} in all), so that the "
            "file has one encoding."
        )


def read_text(path: Path) -> str:
    """Decode `path`, and normalize its line endings to `\\n`."""
    read_magic_bytes(path)
    check_size(path, path.stat().st_size)
    raw = path.read_bytes()
    # Scan every byte, since the first non-ASCII character may be near the end of the file.
    encoding = chardet.detect(raw, max_bytes=len(raw) + 1, prefer_superset=True)["encoding"]
    if encoding and not encoding.lower().startswith(("ascii", "utf-16", "utf-32")):
        _check_one_encoding(raw, path)
    try:
        text = raw.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        raise UserError(
            f"{path} is not text in any usual encoding. Unpack it if it is compressed, or save it "
            "as UTF-8 text, XLSX or Parquet."
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")

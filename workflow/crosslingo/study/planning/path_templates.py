"""Expanding `{language}` and `{split}` in a path, by the files that exist."""

import glob
import re
from pathlib import Path
from typing import NamedTuple

from crosslingo.errors import UserError

SPLIT_SPELLINGS = frozendict(
    train="train", dev="dev", valid="dev", validation="dev", val="dev", test="test"
)
PLACEHOLDER_PATTERNS = frozendict(
    language=r"[A-Za-z][\w-]*?", split=f"(?i:{'|'.join(SPLIT_SPELLINGS)})"
)


class PathMatch(NamedTuple):
    path: str
    language: str | None  # As the path spells it.
    split: str | None


def expand_template(config_key: str, template: str) -> list[PathMatch]:
    """List the paths that match `template`. One with no placeholder need not exist."""
    parts = re.split(r"\{(language|split)\}", template)
    if len(parts) == 1:
        return [PathMatch(template, None, None)]
    parts = re.split(r"\{(language|split)\}", str(Path(template).expanduser()))
    literals, placeholders = parts[::2], parts[1::2]
    pattern = re.escape(literals[0])
    for index, (name, literal) in enumerate(zip(placeholders, literals[1:], strict=True)):
        is_repeated = name in placeholders[:index]
        pattern += f"(?P={name})" if is_repeated else f"(?P<{name}>{PLACEHOLDER_PATTERNS[name]})"
        pattern += re.escape(literal)
    paths = sorted(glob.glob("*".join(map(glob.escape, literals))))  # noqa: PTH207 (may be absolute)
    matches = [
        PathMatch(
            path, groups.get("language"), SPLIT_SPELLINGS.get(groups.get("split", "").lower())
        )
        for path in paths
        if (match := re.fullmatch(pattern, path)) and (groups := match.groupdict())
    ]
    if not matches:
        raise UserError(
            f"{config_key}: no file matches {template}. A relative path starts from {Path.cwd()}, "
            f"and `{{split}}` stands for {', '.join(SPLIT_SPELLINGS)}."
        )
    return matches

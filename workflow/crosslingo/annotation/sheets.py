"""Write the blind sheets and their answer key."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from crosslingo.annotation.corpus import Corpus
from crosslingo.annotation.instructions import load_instructions
from crosslingo.annotation.keys import CHOICE_SEPARATOR, get_key_path
from crosslingo.errors import UserError
from crosslingo.study.base import hash_json
from crosslingo.tables.write import write_table, write_xlsx

MAX_ANNOTATOR_COUNT = 100
MAX_DROP_DOWN_LENGTH = 255  # Excel's limit for a list of choices, in characters.


def parse_annotators(value: str) -> list[str]:
    """Parse a count, or names separated by commas."""
    if value.strip().isdecimal():
        names = [str(index + 1) for index in range(min(int(value), MAX_ANNOTATOR_COUNT + 1))]
    else:
        names = [name.strip() for name in value.split(",")]
    is_valid = all(re.fullmatch(r"\w[\w .-]{0,39}", name) for name in names)
    if (
        not is_valid
        or not 0 < len({*map(str.casefold, names)}) == len(names) <= MAX_ANNOTATOR_COUNT
    ):
        raise UserError(
            f"--annotators {value}: give a count from 1 to {MAX_ANNOTATOR_COUNT}, or different "
            "names separated by commas, as in ana,ben."
        )
    return names


def write_sheets(
    corpus: Corpus,
    samples: Mapping[str, pl.DataFrame],
    annotators: Sequence[str],
    directory: Path,
    instructions_pattern: str | None,
) -> list[Path]:
    """Write a sheet for each language and annotator, and the answer key. Return sheet paths."""
    answer_key_path = get_key_path(directory)
    paths = {
        (code, name): directory / f"{code}-{name}.xlsx" for code in samples for name in annotators
    }
    for path in [answer_key_path, *paths.values()]:
        if path.exists():
            raise UserError(f"{path} exists, and may be in use. Give another --output directory.")
    instructions = {code: load_instructions(corpus, code, instructions_pattern) for code in samples}
    answer_keys = {
        (language, name): _build_answer_key(
            corpus, samples[language], name, annotators.index(name) + 1
        )
        for language, name in paths
    }
    # A study regenerates its translated corpora, so only a user file's path is stored.
    corpus_path = (
        None if corpus.is_translated else os.path.relpath(corpus.path, answer_key_path.parent)
    )
    write_table(
        pl.concat(answer_keys.values()).with_columns(corpus=pl.lit(corpus_path, pl.String)),
        answer_key_path,
    )
    empty_columns = dict.fromkeys(("answer", "machine_help", "comment"), pl.lit(""))
    for (language, name), path in paths.items():
        items = answer_keys[language, name].select(
            "item", *corpus.display_names.values(), **empty_columns
        )
        tabs = {"instructions": pl.DataFrame({"Instructions": instructions[language]})}
        choices = {"answer": get_drop_down_choices(corpus.labels), "machine_help": ("no", "yes")}
        write_xlsx(tabs | {"items": items}, path, choices)
    return list(paths.values())


def get_drop_down_choices(choices: Sequence[str]) -> Sequence[str]:
    """Return `choices`, or an empty tuple if an Excel drop-down list cannot contain them."""
    is_supported = len(",".join(choices)) <= MAX_DROP_DOWN_LENGTH and "," not in "".join(choices)
    return choices if is_supported else ()


def _build_answer_key(
    corpus: Corpus, sample: pl.DataFrame, annotator: str, annotator_number: int
) -> pl.DataFrame:
    """Build the answer key of `sample`. Item ids identify the sheet, and do not leak labels."""
    language = sample["language"][0]
    digest = hash_json([annotator, sample["content"].to_list()])[:6]
    sheet_id = f"{language}-{annotator_number}-x{digest}".lower()
    row_number = pl.int_range(1, pl.len() + 1).cast(pl.String).str.zfill(len(str(sample.height)))
    return sample.select(
        item=pl.concat_str(pl.lit(f"{sheet_id}-"), row_number),
        sheet=pl.lit(sheet_id),
        annotator=pl.lit(annotator),
        task=pl.lit(corpus.task.name),
        language="language",
        choices=pl.lit(CHOICE_SEPARATOR.join(corpus.labels)),
        **{header: column for column, header in corpus.display_names.items()},
        corpus_id="source_id",
        gold="label",
    )

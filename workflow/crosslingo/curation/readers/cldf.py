"""Read the ExampleTable of a CLDF dataset."""

from pathlib import Path
from typing import Any

from pycldf import Dataset

from crosslingo.curation.example import Chapter, Example, ReviewReason, Source, normalize_characters
from crosslingo.curation.marks import split_mark
from crosslingo.errors import UserError


def read_cldf(path: Path) -> Source:
    """Read a dataset from its metadata file, or from a bare `examples.csv`."""
    try:
        dataset = _open_dataset(path)
        languages = _read_languages(dataset)
        examples = [
            _convert_row(row, path, line, languages)
            for line, row in enumerate(_read_rows(dataset, "ExampleTable"), start=2)
        ]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(
            f"{path} cannot be read as a CLDF dataset ({error}). Give the metadata file of a "
            "dataset with an ExampleTable, and check it with `cldf validate`."
        ) from error
    citation, licence = (
        str(dataset.properties.get(key) or "") for key in ("dc:bibliographicCitation", "dc:license")
    )
    name = dataset.properties.get("rdf:ID") or path.resolve().parent.name
    return Source(name, examples, citation, licence)


def _open_dataset(path: Path) -> Dataset:
    if path.suffix.lower() == ".json":
        return Dataset.from_metadata(path)
    for metadata_path in sorted(path.parent.glob("*metadata.json")):
        dataset = Dataset.from_metadata(metadata_path)
        if "ExampleTable" in dataset and str(dataset["ExampleTable"].url) == path.name:
            return dataset
    raise ValueError("no `*metadata.json` beside it describes this table")


def _read_rows(dataset: Dataset, table_name: str) -> list[dict[str, Any]]:
    """Return rows keyed by CLDF property, regardless of the column names in `dataset`."""
    table = dataset[table_name]
    properties = {
        column.header: column.propertyUrl.uri.rpartition("#")[2]
        for column in table.tableSchema.columns
        if column.propertyUrl
    }
    return [
        {properties.get(name, name): value for name, value in row.items() if value} for row in table
    ]


def _read_languages(dataset: Dataset) -> dict[str, str]:
    rows = _read_rows(dataset, "LanguageTable") if "LanguageTable" in dataset else []
    return {row["id"]: row.get("iso639P3code") or row.get("name") or row["id"] for row in rows}


def _convert_row(row: dict[str, Any], path: Path, line: int, languages: dict[str, str]) -> Example:
    def join_words(name: str) -> str:
        return " ".join(filter(None, row.get(name, ())))

    sentence = row.get("primaryText") or join_words("analyzedWord")
    # Datasets older than the `grammaticalityJudgement` property have only the column name.
    mark = row.get("grammaticalityJudgement") or row.get("Grammaticality_Judgement") or ""
    language = row.get("languageReference", "")
    example = Example(str(row["id"]), "", Chapter(), path.name, line, has_markup=True)
    example.text = normalize_characters(f"{mark} {sentence}".strip())
    example.gloss, example.translation = join_words("gloss"), row.get("translatedText", "")
    example.language = languages.get(language, language)
    if split_mark(mark)[1]:
        example.review_reasons.append(ReviewReason(f"has the unknown judgement `{mark}`", False))
    return example

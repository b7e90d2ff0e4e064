"""The publications to cite for data sets, models and methods."""

from fnmatch import fnmatchcase

from crosslingo.catalog.entries import read_entries


def find_citation_key(name: str) -> str | None:
    """Return the key of the publication for `name`, which is a hub id or a method."""
    for key, entry in read_entries("references").items():
        if any(fnmatchcase(name, pattern) for pattern in entry["cites"]):
            return key
    return None


def format_citation(key: str) -> str:
    """Return the authors and the year, as in `Conneau et al., 2020`."""
    entry = read_entries("references")[key]
    surnames = [
        author.strip("{}") if author.startswith("{") else author.split()[-1]
        for author in entry["author"].split(" and ")
    ]
    authors = f"{surnames[0]} et al." if len(surnames) > 2 else " and ".join(surnames)
    return f"{authors}, {entry['year']}"


def format_bibtex(key: str) -> str:
    fields = read_entries("references")[key]
    entry_type = (
        "inproceedings" if "booktitle" in fields else "article" if "journal" in fields else "misc"
    )
    lines = [f"  {name} = {{{value}}}," for name, value in fields.items() if name != "cites"]
    return "\n".join([f"@{entry_type}{{{key},", *lines, "}"])

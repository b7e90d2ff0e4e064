"""Choose the reader for each input file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from crosslingo.curation.example import Chapter, Example, Source
from crosslingo.curation.readers.chapters import find_headings
from crosslingo.curation.readers.lines import read_text_lines
from crosslingo.curation.readers.scanner import scan_examples
from crosslingo.errors import UserError
lazy from crosslingo.curation.readers.cldf import read_cldf
lazy from crosslingo.curation.readers.latex.collector import read_latex
lazy from crosslingo.curation.readers.ocr import read_images
lazy from crosslingo.curation.readers.pdf import read_pdf
lazy from crosslingo.curation.readers.word import read_word

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".pbm", ".pgm", ".ppm"}
UNSUPPORTED_SUFFIXES = {".doc", ".odt", ".rtf", ".epub"}
# A file with one of these names takes its source name from its directory.
GENERIC_STEMS = {"main", "book", "thesis", "document", "paper"}


def read_sources(paths: Sequence[Path], language: str) -> Iterator[Source]:
    stem_counts = Counter(path.stem for path in paths)
    for is_image, group in groupby(paths, key=lambda path: path.suffix.lower() in IMAGE_SUFFIXES):
        if is_image:
            images = list(group)
            yield Source(images[0].resolve().parent.name, read_images(images, language))
            continue
        for path in group:
            if path.suffix.lower() in (".json", ".csv"):
                yield read_cldf(path)
            elif path.stem in GENERIC_STEMS or stem_counts[path.stem] > 1:
                yield Source(f"{path.resolve().parent.name}/{path.name}", _read_examples(path))
            else:
                yield Source(path.stem, _read_examples(path))


def _read_examples(path: Path) -> list[Example]:
    match path.suffix.lower():
        case ".tex" | ".ltx":
            return read_latex(path)
        case ".pdf":
            return read_pdf(path)
        case ".docx":
            return read_word(path)
        case suffix if suffix in UNSUPPORTED_SUFFIXES:
            raise UserError(f"{path}: `{suffix}` files cannot be read. Save it as .docx or .pdf.")
    lines = read_text_lines(path)
    return scan_examples(lines, find_headings(lines), Chapter(title=path.stem))

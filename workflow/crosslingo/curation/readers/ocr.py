"""Read page images with Tesseract."""

import io
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from xml.etree.ElementTree import Element, fromstring

import langcodes
import numpy as np
from PIL import Image, ImageOps, ImageSequence

from crosslingo.curation.example import Chapter, Example, normalize_characters
from crosslingo.curation.readers.chapters import find_headings
from crosslingo.curation.readers.lines import Line
from crosslingo.curation.readers.mark_detection import (
    LineGeometry,
    find_components,
    has_unrecognized_marks,
)
from crosslingo.curation.readers.scanner import scan_examples
from crosslingo.errors import UserError
from crosslingo.hardware import count_cores
from crosslingo.progress import track_progress

# Tesseract's other models are named by ISO 639-3.
MODEL_NAMES = {"zh": "chi_sim", "nb": "nor", "nn": "nor", "ku": "kmr"}
# In pixels. Below this an asterisk merges with the next glyph and cannot be detected.
MIN_WORD_HEIGHT = 17


def read_images(paths: Sequence[Path], language: str) -> list[Example]:
    """Read `paths` as the consecutive pages of one document."""
    model, lines = get_tesseract_model(language), []
    with (
        track_progress("OCR", len(paths), "files") as advance,
        ThreadPoolExecutor(count_cores()) as pool,
    ):
        for image_lines in pool.map(lambda path: _read_image_lines(path, model), paths):
            lines += image_lines
            advance(1)
    return scan_examples(lines, find_headings(lines), Chapter())


def get_tesseract_model(language: str) -> str:
    """Return the name of the model for `language`. Raise `UserError` if it is not installed."""
    code = langcodes.get(language)
    model = MODEL_NAMES.get(str(code.language)) or code.to_alpha3()
    package = f"tesseract-ocr-{model.replace('_', '-')}"
    if not shutil.which("tesseract"):
        raise UserError(
            "Page images need Tesseract, which is not on the PATH. Install it "
            f"(Debian: apt install tesseract-ocr {package}), or give text files."
        )
    process = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True)
    if model not in process.stdout.split():
        raise UserError(
            f"Tesseract has no data for `{language}`. Install it (Debian: apt install {package}), "
            f"or set TESSDATA_PREFIX to a directory that holds {model}.traineddata."
        )
    return model


def _read_image_lines(path: Path, model: str) -> list[Line]:
    return [
        line
        for page, image in enumerate(_load_pages(path), start=1)
        for line in _read_page_lines(path, page, image, model)
    ]


def _load_pages(path: Path) -> Iterator[Image.Image]:
    """Yield upright greyscale frames, so that OCR and mark detection get the same pixels."""
    try:
        with Image.open(path) as image:
            for frame in ImageSequence.Iterator(image):
                upright_frame = ImageOps.exif_transpose(frame)
                if upright_frame.mode.startswith("I;16"):
                    upright_frame = Image.fromarray(
                        (np.asarray(upright_frame) >> 8).astype(np.uint8)
                    )
                background = Image.new("RGBA", upright_frame.size, "white")
                yield Image.alpha_composite(background, upright_frame.convert("RGBA")).convert("L")
    except (OSError, Image.DecompressionBombError) as error:
        raise UserError(
            f"{path} cannot be read as an image ({error}). Save the page as PNG or TIFF at 300 dpi."
        ) from error


def _read_page_lines(path: Path, page: int, image: Image.Image, model: str) -> Iterator[Line]:
    ocr_lines = _run_tesseract(path, image, model)
    if not ocr_lines:
        return
    x_height = median(_get_geometry(line).x_height for line in ocr_lines)
    boxes = (_get_property(word, "bbox") for line in ocr_lines for word in line)
    word_height = median(bottom - top for _, top, _, bottom in boxes)
    if word_height < MIN_WORD_HEIGHT:
        raise UserError(
            f"{path}, page {page}: the type is too small ({word_height:.0f} pixels high) "
            "for its asterisks to be read safely. Scan the page at 300 dpi."
        )
    texts = [normalize_characters(" ".join(map(_get_word_text, line))) for line in ocr_lines]
    left, top, right, bottom = np.array([_get_property(line, "bbox") for line in ocr_lines]).T
    character_width = (right - left).sum() / sum(map(len, texts))
    components = find_components(np.asarray(image))
    for line_index, (line, text) in enumerate(zip(ocr_lines, texts, strict=True)):
        if line_index == 0 or top[line_index] - bottom[line_index - 1] > 2 * x_height:
            yield Line("", 0, path.name, page, line_index)
        yield Line(
            text,
            indent=round((left[line_index] - left.min()) / character_width),
            file=path.name,
            page=page,
            number=line_index + 1,
            has_unrecognized_marks=has_unrecognized_marks(components, _get_geometry(line), text),
            word_confidences=tuple(
                (_get_word_text(word), _get_property(word, "x_wconf")[0]) for word in line
            ),
        )


def _run_tesseract(path: Path, image: Image.Image, model: str) -> list[Element]:
    """Return hOCR lines. `--psm 6` keeps an example on the same line as its number."""
    pixels = io.BytesIO()
    image.save(pixels, "PPM")
    process = subprocess.run(
        ["tesseract", "-", "-", "-l", model, "--psm", "6", "-c", "tessedit_create_hocr=1"],
        input=pixels.getvalue(),
        capture_output=True,
        env={**os.environ, "OMP_THREAD_LIMIT": "1"},  # Pages run in parallel instead.
    )
    if process.returncode:
        raise UserError(f"Tesseract failed on {path}: {process.stderr.decode(errors='replace')}")
    return [line for line in fromstring(process.stdout).iter() if "x_size" in line.get("title", "")]


def _get_word_text(word: Element) -> str:
    return "".join(word.itertext()).strip()


def _get_property(element: Element, name: str) -> list[float]:
    properties = (part.split() for part in element.attrib["title"].split(";"))
    return next(([*map(float, values)] for key, *values in properties if key == name), [])


def _get_geometry(line: Element) -> LineGeometry:
    left, _, _, bottom = _get_property(line, "bbox")
    slope, offset = _get_property(line, "baseline") or (0, 0)
    size, descender, ascender = (
        _get_property(line, key)[0] for key in ("x_size", "x_descenders", "x_ascenders")
    )
    return LineGeometry(left, bottom + offset, slope, max(size - descender - ascender, 1))

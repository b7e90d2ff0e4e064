"""The specs of the stages that split and derive corpora. Each writes `<split>.parquet` files."""

from typing import Literal

from crosslingo.study.specs.base import ArtifactRef, Spec, StoredModel, stored_as

type Splits = dict[str, ArtifactRef]


class Grouping(StoredModel):
    """How read rows get their `item` and `group`."""

    # Whether the first text alone identifies an example, as a premise does.
    by_first_text: bool = stored_as("by_first_text")
    drop_overlap: bool = stored_as("drop_overlap")
    # An item's row in this language stands for its translations.
    source_language: str = stored_as("source_language")


class SplitSpec(Spec):
    """A corpus's predefined splits, sampled and without overlap between them."""

    stage = "split"
    rows: ArtifactRef = stored_as("rows")
    splits: tuple[str, ...] = stored_as("splits")
    grouping: Grouping = stored_as("grouping")
    label_merges: dict[str, str] = stored_as("label_merges")
    max_rows: dict[str, int] = stored_as("max_rows")
    matched_by_row: bool = stored_as("matched_by_row")
    seed: int = stored_as("seed")

    @property
    def label(self) -> str:
        return " ".join(self.splits)


class FoldsSpec(Spec):
    """Cross-validation folds, as `<fold>-<split>`; `test` holds the rows that any fold tests."""

    stage = "folds"
    rows: ArtifactRef = stored_as("rows")
    fold_count: int = stored_as("folds")
    grouping: Grouping = stored_as("grouping")
    max_rows: int | None = stored_as("max_rows")
    swap_halves: bool = stored_as("swap_halves")
    seed: int = stored_as("seed")


class HalvesSpec(Spec):
    """Rows divided into a dev and a test half."""

    stage = "halves"
    rows: ArtifactRef = stored_as("rows")
    seed: int = stored_as("seed")


class OverlapCheck(StoredModel):
    """Test rows as they were read, in all languages, and rows that a model learns from."""

    test_rows: ArtifactRef = stored_as("test_rows")
    seen_rows: tuple[ArtifactRef, ...] = stored_as("seen_rows")


class DecontaminateSpec(Spec):
    """Test sets without the examples that another corpus trains on, in that corpus's classes."""

    stage = "decontaminate"
    splits: Splits = stored_as("splits")
    checks: tuple[OverlapCheck, ...] = stored_as("checks")
    grouping: Grouping = stored_as("grouping")
    # For each corpus that is trained on, the results whose labels are its classes.
    class_sources: tuple[tuple[ArtifactRef, ...], ...] = stored_as("classes")
    label_merges: dict[str, str] = stored_as("label_merges")
    max_rows: int | None = stored_as("max_rows")
    seed: int = stored_as("seed")


class SampleSpec(Spec):
    """Nested, stratified samples of training rows."""

    stage = "sample"
    splits: Splits = stored_as("splits")
    size: int = stored_as("size")
    seed: int = stored_as("seed")

    @property
    def label(self) -> str:
        return f"{self.size} rows"


class DeriveSpec(Spec):
    """A corpus with languages held out, or with only the rows in some languages."""

    stage = "derive"
    splits: Splits = stored_as("splits")
    source_language: str | None = stored_as("source_language", None)
    hold_out: tuple[str, ...] = stored_as("hold_out", ())
    languages: tuple[str, ...] | None = stored_as("languages", None)
    # How many texts of a pair must be in another language for it to be dropped.
    drop_when: Literal["either", "both"] = stored_as("drop_when", "either")
    # Whether each of `languages` must occur, as those of `filter_languages` must.
    require_languages: bool = stored_as("require_languages", False)

    @property
    def label(self) -> str:
        if self.hold_out:
            return f"without {' '.join(self.hold_out)}"
        return f"only {' '.join(self.languages or ())}"


class ConcatSpec(Spec):
    stage = "concat"
    splits: dict[str, tuple[ArtifactRef, ...]] = stored_as("splits")
    grouping: Grouping = stored_as("grouping")


class InterleaveSpec(Spec):
    """Training rows from a multilingual table, in equal parts by language."""

    stage = "interleave"
    rows: ArtifactRef = stored_as("rows")
    languages: tuple[str, ...] = stored_as("languages")
    grouping: Grouping = stored_as("grouping")
    # The corpus's dev and test rows, whose result also gives the classes.
    held_out_rows: tuple[ArtifactRef, ...] = stored_as("held_out_rows")
    label_merges: dict[str, str] = stored_as("label_merges")
    max_rows: int | None = stored_as("max_rows")
    seed: int = stored_as("seed")


class GridSpec(Spec):
    """`grid.parquet`: gold items in each language, or in each pair of languages if `is_crossed`.

    `parallel.parquet` has their distinct texts, with a column for each language.
    """

    stage = "grid"
    rows: ArtifactRef = stored_as("rows")
    source_language: str = stored_as("source_language")
    languages: tuple[str, ...] | None = stored_as("languages")
    require_languages: bool = stored_as("require_languages")
    is_crossed: bool = stored_as("crossed")

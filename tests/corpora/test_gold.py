import polars as pl
import pytest
from example_rows import LANGUAGES, create_pair_rows

from crosslingo.corpora.gold import cross_languages, drop_placeholders, is_placeholder
from crosslingo.errors import UserError


@pytest.mark.parametrize("placeholder", ["NS", "N/A", "[null]", "#VALUE!", "-", "???"])
def test_item_with_placeholder_is_dropped_in_every_language(placeholder):
    rows = create_pair_rows(3, LANGUAGES)
    rows[4, "text_pair"] = placeholder
    assert drop_placeholders(rows).equals(rows.remove(label="neutral"))


def test_no_xnli_sentence_is_a_placeholder(real_data):
    path = real_data / "hub/facebook/xnli/all_languages/validation-00000-of-00001.parquet"
    table = pl.read_parquet(path)
    premises = table["premise"].struct.unnest().unpivot()["value"]
    texts = pl.concat([premises, table["hypothesis"].struct.field("translation").explode()])
    assert texts.to_frame("text").filter(is_placeholder(pl.col("text"))).is_empty()


def test_cross_languages_pairs_the_languages_that_an_item_has():
    rows = create_pair_rows(6, ["de", "sw"]).remove(text_pair="sw: Hypothesis 0.")
    cells = cross_languages(rows)
    assert len(cells) == cells["id"].n_unique() == 5 * 4 + 1
    cell = cells.filter(language="sw", text_pair="de: Hypothesis 4.")
    assert cell.select("text", "pair_language", "label").row() == (
        "sw: Premise 1.",
        "de",
        "neutral",
    )


def test_oversized_grid_raises():
    rows = pl.DataFrame({"item": ["a"] * 5000})
    with pytest.raises(UserError, match="25,000,000 rows, above the limit"):
        cross_languages(rows)

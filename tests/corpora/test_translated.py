import numpy as np
import polars as pl
import pytest
from example_rows import LANGUAGES, SEEDS, create_pair_rows, create_pair_table, create_rows
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from crosslingo.corpora.language_assignment import (
    assign_languages,
    interleave_languages,
    list_requests,
)
from crosslingo.corpora.rows import TEXT, TEXT_PAIR
from crosslingo.corpora.translated import (
    EQUAL_TRANSLATIONS,
    FAILED_TRANSLATION,
    apply_translations,
    filter_languages,
    hold_out_languages,
)

LANGUAGE_COLUMNS = ["language", "pair_language"]


def translate_pairs(count, seed, pairing="mixed", failing_languages=()):
    rows = assign_languages(create_pair_rows(count), LANGUAGES, pairing, seed)
    requests = list_requests(rows).remove(language="en")
    translation = pl.when(~pl.col("language").is_in(failing_languages)).then(
        pl.format("{}: {}", "language", "source")
    )
    return apply_translations(rows, requests.with_columns(translation=translation), "en")


def assert_languages_match_texts(rows):
    assert rows["id"].is_unique().all()
    for side in (TEXT, TEXT_PAIR):
        for text, language, source_text in rows.select(side).rows():
            assert text == (source_text if language == "en" else f"{language}: {source_text}")


@given(SEEDS)
def test_assigned_languages_are_uniform_and_independent(seed):
    rows = assign_languages(create_pair_rows(3000), LANGUAGES, "mixed", seed)
    rows = rows.with_columns(previous_language=pl.col("language").shift(1, fill_value="en"))
    for column in ("pair_language", "label", "previous_language"):
        counts = rows.group_by("language", column).len()["len"]
        assert len(counts) == 5 * rows[column].n_unique()
        assert stats.chisquare(counts.to_numpy()).pvalue > 1e-4


@given(SEEDS, st.integers(1, 299))
def test_assigned_language_does_not_depend_on_other_rows(seed, size):
    rows, indices = create_pair_rows(300), np.random.default_rng(seed).permutation(300)[:size]
    expected = assign_languages(rows, LANGUAGES, "mixed", seed)[indices]
    assert assign_languages(rows[indices], LANGUAGES[::-1], "mixed", seed).equals(expected)


@given(SEEDS)
def test_added_language_moves_texts_only_to_itself(seed):
    original_rows, extended_rows = (
        assign_languages(create_pair_rows(300), languages, "mixed", seed)
        for languages in (LANGUAGES, (*LANGUAGES, "fr"))
    )
    for column in LANGUAGE_COLUMNS:
        assert set(
            extended_rows[column].filter(extended_rows[column] != original_rows[column])
        ) == {"fr"}


def test_seed_changes_assigned_languages():
    first_rows, second_rows = (
        assign_languages(create_pair_rows(50), LANGUAGES, "mixed", seed) for seed in (0, 1)
    )
    assert not first_rows.equals(second_rows)


@given(SEEDS, st.sampled_from(["ar", "de", "no"]))
def test_hold_out_replaces_only_that_language(seed, language):
    rows, _ = translate_pairs(200, seed)
    derived_rows = hold_out_languages(rows, [language], "en")
    assert_languages_match_texts(derived_rows)
    for column in LANGUAGE_COLUMNS:
        assert derived_rows[column].equals(rows[column].replace(language, "en"))


@pytest.mark.parametrize("pairing", ["mixed", "same", "all"])
def test_row_with_failed_translation_is_dropped(pairing):
    rows, dropped_counts = translate_pairs(200, 0, pairing, failing_languages=["sw"])
    assigned_rows = assign_languages(create_pair_rows(200), LANGUAGES, pairing, 0)
    expected = assigned_rows.filter(pl.all_horizontal(pl.col(LANGUAGE_COLUMNS) != "sw"))
    assert_languages_match_texts(rows)
    assert rows["id"].equals(expected["id"])
    failed_count = len(assigned_rows) - len(expected)
    assert dropped_counts == {FAILED_TRANSLATION: failed_count, EQUAL_TRANSLATIONS: 0}


def test_pair_whose_texts_become_equal_is_dropped():
    turkish_by_source = {
        "She came.": "O geldi.",
        "He came.": "o geldi",
        "It rains.": "Yağmur yağıyor.",
    }
    originals = create_rows({"text": "She came.", "text_pair": list(turkish_by_source)})
    translations = pl.DataFrame(
        {
            "language": "tr",
            "source": list(turkish_by_source),
            "translation": list(turkish_by_source.values()),
        }
    )
    assigned_rows = assign_languages(originals, ["tr"], "same", 0)
    rows, dropped_counts = apply_translations(assigned_rows, translations, "en")
    assert rows["source_text_pair"].to_list() == ["She came.", "It rains."]
    assert dropped_counts[EQUAL_TRANSLATIONS] == 1


def test_single_texts_are_translated():
    rows = assign_languages(create_rows({"text": ["One.", "Two."]}), ["de", "en"], "all", 0)
    translations = pl.DataFrame(
        {"language": "de", "source": ["One.", "Two."], "translation": ["Eins.", "Zwei."]}
    )
    rows, _ = apply_translations(rows, translations, "en")
    assert rows["text"].to_list() == ["Eins.", "One.", "Zwei.", "Two."]


@pytest.mark.parametrize(("drop_when", "share"), [("either", 0.6**2), ("both", 1 - 0.4**2)])
def test_filter_languages_keeps_expected_share(drop_when, share):
    rows = filter_languages(translate_pairs(5000, 0)[0], ["de", "en", "no"], drop_when)
    assert len(rows) / 5000 == pytest.approx(share, abs=0.02)


def test_interleave_languages_gives_equal_row_counts():
    originals = create_pair_rows(100).with_columns(table_item=pl.int_range(100))
    rows = interleave_languages(originals, create_pair_table(100, LANGUAGES).lazy(), LANGUAGES, 0)
    assert_languages_match_texts(rows)
    assert rows["language"].value_counts()["count"].to_list() == [20] * 5

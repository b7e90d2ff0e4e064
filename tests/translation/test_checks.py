import string

import polars as pl
import pytest

from crosslingo.catalog.languages import load_languages
from crosslingo.translation.checks import UNFINISHED_MARKER, find_problems
from crosslingo.translation.escapes import decode_escapes
from crosslingo.translation.spelling import CharacterRestorer
from crosslingo.translation.text import normalize_whitespace

LONG_SENTENCE = "The committee decided to put off the vote until the end of next year."
TWO_SENTENCES = "The shop was open. Nobody came in."
NTREX_NAMES = frozendict(ca="cat", de="deu", es="spa", fr="fra", ro="ron", th="tha", zh="zho-CN")
VOCABULARY = frozenset(f"{string.ascii_letters}{string.digits}àéèêç.,'")


@pytest.mark.parametrize(
    ("text", "output", "target", "expected"),
    [
        ("He left.", "", "de", "empty"),
        ("He left.", "...", "de", "empty"),
        ("My sister.", "Ma s<unk>ur.", "fr", "unknown_tokens"),
        ("My sister.", "Ma s ⁇ ur.", "fr", "unknown_tokens"),
        ("He left.", "he left", "de", "copied"),
        (LONG_SENTENCE, LONG_SENTENCE, "ru", "copied"),
        (LONG_SENTENCE, LONG_SENTENCE, "unlisted", "copied"),
        (
            LONG_SENTENCE,
            "Der Ausschuss hat die die die die die die Wahl verschoben.",
            "de",
            "looping",
        ),
        (
            LONG_SENTENCE,
            "Il n'y a pas de vote et il n'y a pas de vote et il n'y a pas de vote et",
            "fr",
            "looping",
        ),
        ("He left.", "他走了走了走了走了走了走了走了走了。", "zh", "looping"),
        ("He left.", f"Er ging und{UNFINISHED_MARKER}", "de", "looping"),
        ("He left.", "Vah chala gaya.", "hi", "wrong_script"),
        ("He left.", "Он ушёл.", "de", "wrong_script"),
        (
            LONG_SENTENCE,
            "The committee has decided to put off the vote до конца года.",
            "ru",
            "wrong_script",
        ),
        (LONG_SENTENCE, "Der Ausschuss.", "de", "too_short"),
        (LONG_SENTENCE, "Der Ausschuss beschloss, die Abstimmung bis zum", "de", "too_short"),
        (LONG_SENTENCE, "委员会决定把投票", "zh", "too_short"),
        (LONG_SENTENCE, "คณะกรรมการตัดสินใจเลื่อน", "th", "too_short"),
        (TWO_SENTENCES, "Der Laden war geöffnet.", "de", "too_short"),
        (TWO_SENTENCES, "Der Laden war offen, doch niemand kam.", "de", None),
        ("Mr. Smith met Dr. Jones at St. Paul's.", "Smith traf Jones in der Kirche.", "de", None),
        # The same length ratio is short for French, and usual for Hebrew.
        (LONG_SENTENCE, "La commission a décidé de reporter le vote.", "fr", "too_short"),
        (LONG_SENTENCE, "הוועדה החליטה לדחות את ההצבעה לסוף השנה הבאה.", "he", None),
        ("He left.", "Er gingu200b weg.", "de", "escape_codes"),
        ("He left.", r"Er ging.\n", "de", "escape_codes"),
        ("He left.", r"Il est all\xc3\xa9.", "fr", "escape_codes"),
        ("He left.", "Il est all%C3%A9.", "fr", "escape_codes"),
        ("He left.", "Er ver@@ schwand.", "de", "escape_codes"),
        ("He left.", "Er ging &quot weg.", "de", "escape_codes"),
        (r"Open C:\new now.", r"Öffne jetzt C:\new.", "de", None),
        (LONG_SENTENCE, "委员会决定把投票推迟到明年年底。", "zh", None),
        ("Yeah.", "Yeah.", "de", None),
        ("Yeah.", "嗯。", "zh", None),
        ("Bill Clinton", "Bill Clinton", "ru", None),
        ("Leonardo da Vinci", "Leonardo da Vinci", "it", None),
        ("1,000,000,000,000,000", "1 000 000 000 000 000", "fr", None),
        ("Sir James Peel Edgerton spoke.", "Sir James Peel Edgerton 说。", "zh", None),
        ("no no no no no not that", "nein nein nein nein nein nein das nicht", "de", None),
        ("Write <unk> there.", "Schreib dort <unk>.", "de", None),
        ("He left.", "Otišao je.", "sr", None),
        ("He left.", "ᱩᱱᱤ ᱥᱮᱱᱮᱱᱟ᱾", "unlisted", None),
        ("他走了。", "He has gone away.", "en", None),
    ],
)
def test_find_problems_returns_first_failed_check(text, output, target, expected):
    pairs = pl.DataFrame({"text": [text], "output": [output]})
    assert find_problems(pairs, "zh" if target == "en" else "en", target)[0] == expected


def test_wrong_script_is_detected_for_every_catalog_script():
    cherokee_pairs = pl.DataFrame({"text": ["Hello there."], "output": ["ᎣᏏᏲ ᏙᎯᏧ"]})
    code_by_script = {language.script: code for code, language in load_languages().items()}
    assert {find_problems(cherokee_pairs, "en", code)[0] for code in code_by_script.values()} == {
        "wrong_script"
    }


def test_human_translations_pass(real_data):
    file = real_data / "hub/facebook/xnli/all_languages/validation-00000-of-00001.parquet"
    premises = pl.read_parquet(file)["premise"].struct.unnest().unique()
    for target in premises.drop("en").columns:
        pairs = premises.select(text="en", output=target)
        if target in ("hi", "ur"):
            # Some of their translators wrote in Latin letters, which correctly fails.
            pairs = pairs.filter(pl.col("output").str.contains(r"[\p{Devanagari}\p{Arabic}]"))
        assert find_problems(pairs, "en", target).is_not_null().mean() < 0.03, target


def read_ntrex(directory, target):
    names = {"text": "src.eng", "output": f"ref.{NTREX_NAMES[target]}"}
    paths = {column: directory / f"ntrex/newstest2019-{name}.txt" for column, name in names.items()}
    return pl.DataFrame(
        {
            column: normalize_whitespace(pl.Series(path.read_text().splitlines()))
            for column, path in paths.items()
        }
    )


def inject_faults(pairs):
    text, output = pl.col("text"), pl.col("output")
    first_half = output.str.slice(0, output.str.len_chars() // 2)
    faults = {
        "cut in half": {"output": first_half},
        "second sentence lost": {"text": text + " " + text.shift(-1)},
        "copied": {"output": text},
        "looping": {"output": output + pl.concat_str([pl.lit(" "), first_half] * 4)},
        "unknown token": {
            "output": first_half + "<unk>" + output.str.slice(first_half.str.len_chars() + 1)
        },
        "escape code": {"output": output + r"\xe2\x80"},
    }
    return {name: pairs.with_columns(**fault).drop_nulls() for name, fault in faults.items()}


@pytest.mark.parametrize("target", NTREX_NAMES)
def test_ntrex_passes_and_injected_faults_fail(real_data, target):
    pairs = read_ntrex(real_data, target)
    assert find_problems(pairs, "en", target).is_not_null().mean() < 0.02
    for name, faulty_pairs in inject_faults(pairs.head(500)).items():
        # Thai has no final punctuation, so truncation is detected by length only.
        expected = 0.6 if target == "th" else 0.8
        assert find_problems(faulty_pairs, "en", target).is_not_null().mean() > expected, name


@pytest.mark.parametrize(
    ("text", "output", "expected"),
    [
        ("It's here.", "C&#39;est l&agrave;.", "C'est là."),
        ('Say "no".', "Sag &amp;quot;nein& quot;.", 'Sag "nein".'),
        ('Say "yes" 😀', r"Di \"s\u00ed\" \ud83d\ude00", 'Di "sí" 😀'),
        ("Yes.", r"Ja \ud83d.", r"Ja \ud83d."),
        ("Write &amp; here.", "Schreib hier &amp;.", "Schreib hier &amp;."),
        ("R and D; it and part; AT&T", "R & D; it & part; AT&T;", "R & D; it & part; AT&T;"),
    ],
)
def test_entities_and_escapes_are_decoded(text, output, expected):
    assert decode_escapes(text, output) == expected


@pytest.mark.parametrize(
    ("text", "output", "expected"),
    [
        ("At Christmas.", "<unk> No<unk>l.", "À Noël."),
        ("The work of Zoltíx.", "L'<unk>uvre de Zolt<unk>x.", "L'œuvre de Zoltíx."),
        ("x < y", "x <unk> y", "x < y"),
        ("It is 5 μm.", "C'est 5 <unk>m.", "C'est 5 μm."),
        ("It is π.", "C'est <unk>.", "C'est π."),
        # What release 0.1 wrote to its cache.
        ("It is 5 μm.", "C'est 5 ſm.", "C'est 5 μm."),
        ("It is π.", "C'est À.", "C'est π."),
        ("Jamaica.", "Jamaïque.", "Jamaïque."),
    ],
)
def test_unambiguous_character_is_restored(text, output, expected):
    assert CharacterRestorer(VOCABULARY).restore_characters(output, text, "fr") == expected


@pytest.mark.parametrize(
    ("text", "output"),
    [
        ("A word.", "Un qzx<unk>wv."),
        ("It is here.", "C'est <unk> ici."),
        ("Add α to β.", "Ajoutez <unk> à <unk>."),
        ("Then it was π.", "<unk> ce moment, c'était <unk>."),
        ("At noon he smiled 😀.", "<unk> midi, il a souri."),
        ("It is 5 μm.", "C'est 5 m."),
        ("He paid ¥500.", "Il a payé 500."),
    ],
)
def test_ambiguous_or_lost_character_stays_unknown(text, output):
    assert "<unk>" in CharacterRestorer(VOCABULARY).restore_characters(output, text, "fr")

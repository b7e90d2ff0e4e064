import pytest
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

from crosslingo.catalog.languages import get_language, load_languages, normalize_language

# SIB-200 has NLLB's languages, with Santali's corrected script code, and three more.
SIB_CODES = {*FAIRSEQ_LANGUAGE_CODES, "sat_Olck", "arb_Latn", "min_Arab", "nqo_Nkoo"} - {"sat_Beng"}


@pytest.mark.parametrize(
    ("expected", "codes"),
    [
        ("en", "en EN eng eng_Latn en-US en_us"),
        ("de", "deu ger de-DE deu_Latn"),
        ("yo", "yor yor_Latn yo-NG"),
        ("sw", "swh_Latn swa swh"),
        ("ar", "arb_Arab ara"),
        ("ar-Latn", "arb_Latn ar-Latn"),
        ("arz", "arz_Arab"),
        ("zh", "zho_Hans zh-CN cmn zh_Hans"),
        ("zh-TW", "zho_Hant zh-tw zh-Hant cmn_Hant"),
        ("ace", "ace_Latn"),
        ("ace-Arab", "ace_Arab"),
        ("sr-Latn", "srp_Latn"),
        ("no", "nob_Latn nb nor"),
        ("tl", "tgl_Latn fil"),
        ("ko", "kor_Hang kor"),
        ("prs", "prs_Arab fa-AF"),
        ("pt-PT", "pt_PT"),
        ("pcm", "pcm pcm_Latn"),
    ],
)
def test_normalize_language_gives_one_code_for_all_spellings(expected, codes):
    assert {normalize_language(code) for code in codes.split()} == {expected}


@pytest.mark.parametrize("code", ["", "xx", "text", "German", "und", "x-foo", "../en", "de fr"])
def test_normalize_language_rejects_other_text(code):
    assert normalize_language(code) is None


def test_normalize_language_keeps_catalogued_codes():
    for code, language in load_languages().items():
        assert normalize_language(code) == normalize_language(language.nllb or code) == code


def test_sib_languages_stay_distinct_and_have_a_family():
    languages = {code: get_language(normalize_language(code)) for code in SIB_CODES}
    assert len({language.code for language in languages.values()}) == 205
    assert len({language.name for language in languages.values()}) == 205
    assert all(normalize_language(row.code) == row.code for row in languages.values())
    assert "Other" not in {language.family for language in languages.values()}
    for code in SIB_CODES & set(FAIRSEQ_LANGUAGE_CODES):
        assert languages[code].nllb == code


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("yo", ("Yoruba", "Niger-Congo", "Latin")),
        ("ti", ("Tigrinya", "Ethiopian", "Ge'ez")),
        ("bo", ("Tibetan", "Sino-Tibetan", "Tibetan")),
        ("sr-Latn", ("Serbian (Latin)", "Slavic", "Latin")),
        ("afb", ("Gulf Arabic", "Arabic", "Arabic")),
        ("chr", ("Cherokee", "Other", "Cherokee")),
        ("my-dialect-2", ("my-dialect-2", "Other", "Other")),
    ],
)
def test_get_language_describes_any_code(code, expected):
    language = get_language(code)
    assert (language.name, language.family, language.script) == expected

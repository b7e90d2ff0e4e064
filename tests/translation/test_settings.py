import pytest
import yaml
from pydantic import TypeAdapter, ValidationError

from crosslingo.catalog.languages import get_language_sets, load_languages
from crosslingo.study.config.translators import Translator, load_catalog_translators


def parse_settings(text):
    return TypeAdapter(Translator).validate_python(yaml.safe_load(text))


def test_language_sets_have_the_papers_sizes():
    assert {name: len(codes) for name, codes in get_language_sets().items()} == {
        "xnli-15": 15,
        "cli-93": 93,
        "mbert": 93 - 18,
    }
    assert sum(not language.in_mbert for language in load_languages().values()) == 18


def test_catalog_codes_match_transformers():
    from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES as M2M
    from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB

    for code, language in load_languages().items():
        assert language.nllb in NLLB or code in ("la", "fy")
        assert language.m2m100 == (code if code in M2M["m2m100"] else "")


@pytest.mark.parametrize(
    ("name", "source", "target", "covered"),
    [
        ("t5-small", "en", "ro", True),
        ("t5-small", "en", "es", False),
        ("t5-small", "de", "fr", False),
        ("nllb-200", "de", "no", True),
        ("nllb-200", "en", "la", False),
        ("nllb-200", "en", "en", False),
        ("madlad-400", "en", "la", True),
        ("madlad-400", "en", "unlisted", False),
        ("apertium", "es", "en", True),
        ("apertium", "de", "es", False),
    ],
)
def test_covers_language_pair(name, source, target, covered):
    assert load_catalog_translators()[name].covers(source, target) == covered


def test_catalog_excludes_tokenized_lookup_table():
    assert "xnli-train" not in load_catalog_translators()


def test_settings_accept_custom_codes_and_unquoted_norwegian():
    nllb = parse_settings(
        "{engine: nllb, model: m, languages: [no, lb], codes: {lb: ltz_Latn, no: nno_Latn}}"
    )
    assert [nllb.covers("en", target) for target in ("no", "lb", "de")] == [True, True, False]
    assert nllb.get_code("no") == "nno_Latn"


def test_marian_model_id_is_formatted_per_pair():
    assert (
        load_catalog_translators()["opus-mt"].get_model_name("en", "de")
        == "Helsinki-NLP/opus-mt-en-de"
    )


def test_hash_excludes_fields_that_do_not_affect_output():
    baseline_fields = parse_settings("{engine: t5, model: a}").dump_hashed_fields()
    relocated_settings = parse_settings(
        "{engine: t5, model: b, revision: v2, languages: [de], licence: MIT}"
    )
    assert relocated_settings.dump_hashed_fields() == baseline_fields
    for change in ("beam: 7", "compute_type: float32", "codes: {de: Deutsch}"):
        assert (
            parse_settings(f"{{engine: t5, model: a, {change}}}").dump_hashed_fields()
            != baseline_fields
        )
    throttled_settings = parse_settings(
        "{engine: translate-shell, retries: 9, requests_per_minute: 2}"
    )
    assert (
        throttled_settings.dump_hashed_fields()
        == parse_settings("{engine: translate-shell}").dump_hashed_fields()
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{engine: t5, model: a, beams: 2}", "Did you mean `beam`"),
        ("{engine: marian, model: opus-mt-en-de}", "List them under `languages`"),
        ("{engine: apertium}", "under `languages`"),
        ("{engine: table, path: a.tsv}", "languages"),
        ("{engine: translate-shell, codes: {de: -help}}", "pattern"),
    ],
)
def test_invalid_settings_raise(text, message):
    with pytest.raises(ValidationError, match=message):
        parse_settings(text)


def test_scripts_group_languages_like_nllb_codes():
    pairs = {
        (language.script, language.nllb[-4:].replace("Hant", "Hans"))
        for language in load_languages().values()
        if language.nllb
    }
    assert len(pairs) == len(dict(pairs)) == len({nllb_script for _, nllb_script in pairs})

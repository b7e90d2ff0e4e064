import polars as pl
import pytest
from fake_endpoint import format_completion, serve_endpoint

from crosslingo.language_models.cache import ResponseCache
from crosslingo.language_models.endpoint import Endpoint
from crosslingo.translation.prompted import PromptedBackend
from crosslingo.translation.reply_checks import find_reply_problem, strip_preamble
from crosslingo.translation.translate import translate_texts

QUESTION, TRANSLATION = "Where is the station?", "Wo ist der Bahnhof?"
LANGUAGE_NAMES = {"en": "English", "de": "German"}


def translate_with_replies(replies, directory):
    with serve_endpoint(lambda message: replies[len(server.bodies) - 1]) as server:
        endpoint = Endpoint(server.url, "fake", ResponseCache(directory / "responses"))
        template = "{source} to {target}: {text}"
        backend = PromptedBackend(endpoint, "en", template, 64, LANGUAGE_NAMES.get)
        result = translate_texts(backend, [QUESTION], "de", directory / "translations")
    return result.drop("source").row(0), [body["messages"][0]["content"] for body in server.bodies]


@pytest.mark.parametrize(
    "reply",
    [
        TRANSLATION,
        f"Sure! Here is the German translation:\n\n{TRANSLATION}",
        f'The translation is: "{TRANSLATION}"',
        f"Übersetzung: {TRANSLATION}",
        f"Auf Deutsch:\n„{TRANSLATION}“",
        f"**German:** {TRANSLATION}",
        f"<think>A question.\nEasy.</think>\n{TRANSLATION}",
    ],
)
def test_preamble_is_stripped(reply):
    assert strip_preamble(QUESTION, reply, "German") == TRANSLATION


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ('He said, "Go."', 'Er sagte: "Geh."'),
        ("The translation: a fiasco.", "Die Übersetzung: ein Fiasko."),
        ('"Go home."', "„Geh heim.“"),
    ],
)
def test_colons_and_quotes_of_the_translation_are_kept(text, reply):
    assert strip_preamble(text, reply, "German") == reply


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("I'm sorry, but I can't help with that.", "refusal"),
        ("Es tut mir leid, das kann ich nicht übersetzen.", "refusal"),
        (f"{TRANSLATION}\n\nNote: this is formal.", "commentary"),
        ("It is two blocks from here, on the left.", "wrong_language"),
        ("Der Bahnhof ist gleich um die Ecke.", "answered"),
        (format_completion(TRANSLATION, finish_reason="length"), "looping"),
    ],
)
def test_faulty_reply_is_retried_once_and_then_fails(reply, expected, tmp_path):
    assert translate_with_replies([reply, reply], tmp_path)[0] == (None, expected, True)


def test_retry_uses_a_stricter_prompt_and_both_replies_are_cached(tmp_path):
    row, prompts = translate_with_replies(["Gleich links.", f"German: {TRANSLATION}"], tmp_path)
    assert row == (TRANSLATION, None, True)
    assert prompts[0] == f"English to German: {QUESTION}"
    assert prompts[1].startswith("You are a translation program") and prompts[0] in prompts[1]
    assert translate_with_replies([], tmp_path) == (row, [])


@pytest.mark.parametrize("target", ["de", "sw", "zh"])
def test_human_translations_pass_and_english_replies_fail(real_data, target):
    path = real_data / "hub/facebook/xnli/all_languages/validation-00000-of-00001.parquet"
    premises = pl.read_parquet(path)["premise"].struct.unnest().unique(maintain_order=True)

    def compute_failure_rate(outputs):
        pairs = zip(premises["en"], outputs, strict=True)
        problems = [find_reply_problem(text, output, "en", target) for text, output in pairs]
        return sum(map(bool, problems)) / len(problems)

    assert compute_failure_rate(premises[target]) < 0.01
    assert compute_failure_rate(premises["en"].reverse()) > 0.85

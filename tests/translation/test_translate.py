import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import polars as pl
import pytest
from projects import flip_byte, truncate_file

from crosslingo.errors import UserError
from crosslingo.study.config.translators import Table
from crosslingo.translation.backend import TranslationBackend
from crosslingo.translation.cache import CacheMissError
from crosslingo.translation.factory import create_backend
from crosslingo.translation.text import MAX_SEGMENT_LENGTH, split_sentences
from crosslingo.translation.translate import translate_texts

SENTENCES = [f"This is sentence {index}." for index in range(20)]


def translate_to_german(text, is_retry=False):
    return text.replace("This is sentence", "Das ist Satz")


class FakeBackend(TranslationBackend):
    """Returns `generate(text, is_retry)`, with batch size 2."""

    def __init__(self, generate=translate_to_german):
        super().__init__("en")
        self.generate = generate
        self.requested_texts = []

    def split_text(self, text):
        return split_sentences(text, self.source_language)

    def translate_batches(self, texts, target, is_retry):
        for start in range(0, len(texts), 2):
            self.requested_texts += texts[start : start + 2]
            yield [(text, self.generate(text, is_retry)) for text in texts[start : start + 2]]


def test_translate_deduplicates_sentences(tmp_path):
    backend = FakeBackend()
    texts = [SENTENCES[1], f" {SENTENCES[0]}\n{SENTENCES[1]}", SENTENCES[1], "42", ""]
    assert translate_texts(backend, texts, "de", tmp_path).rows() == [
        (texts[0], "Das ist Satz 1.", None, False),
        (texts[1], "Das ist Satz 0. Das ist Satz 1.", None, False),
        ("42", "42", None, False),
        ("", "", None, False),
    ]
    translate_texts(backend, SENTENCES[:3], "de", tmp_path)
    assert sorted(backend.requested_texts) == SENTENCES[:3]
    translate_texts(backend, SENTENCES[:1], "nl", tmp_path)
    assert len(backend.requested_texts) == 4


def test_translate_returns_empty_table_for_empty_input(tmp_path):
    assert translate_texts(FakeBackend(), [], "de", tmp_path).schema == {
        "source": pl.String,
        "translation": pl.String,
        "problem": pl.String,
        "retried": pl.Boolean,
    }


def test_translate_retries_failure_once_and_caches_it(tmp_path):
    recoverable_text, unrecoverable_text, valid_text = SENTENCES[:3]

    def generate_output(text, is_retry):
        return (
            text
            if text == unrecoverable_text or (text == recoverable_text and not is_retry)
            else translate_to_german(text)
        )

    texts = [recoverable_text, unrecoverable_text, valid_text, f"{valid_text} {unrecoverable_text}"]
    expected = [
        (recoverable_text, "Das ist Satz 0.", None, True),
        (unrecoverable_text, None, "copied", True),
        (valid_text, "Das ist Satz 2.", None, False),
        (texts[3], None, "copied", True),
    ]
    first_backend, second_backend = FakeBackend(generate_output), FakeBackend(generate_output)
    assert translate_texts(first_backend, texts, "de", tmp_path).rows() == expected
    assert sorted(first_backend.requested_texts) == [
        recoverable_text,
        recoverable_text,
        unrecoverable_text,
        unrecoverable_text,
        valid_text,
    ]
    assert translate_texts(second_backend, texts, "de", tmp_path).rows() == expected
    assert second_backend.requested_texts == []


def test_cache_only_mode_never_calls_the_backend(tmp_path):
    expected = translate_texts(FakeBackend(), SENTENCES[:3], "de", tmp_path)
    backend = FakeBackend()
    assert translate_texts(backend, SENTENCES[:3], "de", tmp_path, cache_only=True).equals(expected)
    with pytest.raises(CacheMissError, match="lacks 2 translations"):
        translate_texts(backend, SENTENCES[:5], "de", tmp_path, cache_only=True)
    assert backend.requested_texts == []


def test_translate_does_not_cache_empty_output(tmp_path):
    def generate_output(text, is_retry):
        return " " if text == SENTENCES[1] else translate_to_german(text)

    for _ in range(2):
        result = translate_texts(FakeBackend(generate_output), SENTENCES[:4], "de", tmp_path)
        assert result.row(1) == (SENTENCES[1], None, "empty", True)
    backend = FakeBackend()
    assert translate_texts(backend, SENTENCES[:4], "de", tmp_path)["translation"].null_count() == 0
    assert backend.requested_texts == [SENTENCES[1]]


@pytest.mark.parametrize("success_count", [0, 7, 19])
def test_unresponsive_backend_raises_and_keeps_cached_outputs(success_count, tmp_path):
    failing_backend = FakeBackend()
    successes = iter(range(success_count))
    failing_backend.generate = lambda text, is_retry: (
        "" if next(successes, None) is None else translate_to_german(text)
    )
    with pytest.raises(UserError, match="only empty output from en to de"):
        translate_texts(failing_backend, SENTENCES, "de", tmp_path)
    assert len(failing_backend.requested_texts) <= success_count + 5

    backend = FakeBackend()
    result = translate_texts(backend, SENTENCES, "de", tmp_path)
    assert backend.requested_texts == SENTENCES[success_count:]
    assert result["translation"].to_list() == list(map(translate_to_german, SENTENCES))


def test_killed_job_repeats_only_the_batch_in_flight(tmp_path):
    script = f"""
import os, signal, sys
sys.path[:0] = {list(map(str, Path(__file__).parents[:2]))!r}
from test_translate import *
from crosslingo.translation import cache
cache.FLUSH_INTERVAL_SECONDS = 0
def generate(text, is_retry):
    if text == SENTENCES[11]:
        os.kill(os.getpid(), signal.SIGKILL)
    return translate_to_german(text)
translate_texts(FakeBackend(generate), SENTENCES, "de", Path({str(tmp_path)!r}))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    (tmp_path / "de" / ".torn.partial").write_bytes(b"PAR1")
    backend = FakeBackend()
    result = translate_texts(backend, SENTENCES, "de", tmp_path)
    assert backend.requested_texts == SENTENCES[10:]
    assert result["translation"].to_list() == list(map(translate_to_german, SENTENCES))


@pytest.mark.parametrize("damage", [truncate_file, flip_byte])
def test_corrupt_cache_file_is_recomputed(damage, tmp_path, capsys):
    for texts in (SENTENCES[:2], SENTENCES[2:4]):
        translate_texts(FakeBackend(), texts, "de", tmp_path)
    paths = sorted(tmp_path.glob("de/*.parquet"))
    damage(paths[0])
    backend = FakeBackend()
    result = translate_texts(backend, SENTENCES[:4], "de", tmp_path)
    assert result["translation"].to_list() == list(map(translate_to_german, SENTENCES[:4]))
    assert backend.requested_texts == SENTENCES[:2]
    assert capsys.readouterr().out.count(f"{paths[0]} is damaged") == 1


def test_translate_decodes_entities_and_rejects_truncation(tmp_path):
    outputs = {
        "It's here.": "C&#39;est ici.",
        "The shop was open. Nobody came in.": "Le magasin était ouvert.",
    }
    backend = FakeBackend(lambda text, is_retry: outputs[text])
    backend.split_text = lambda text: [text]
    result = translate_texts(backend, list(outputs), "fr", tmp_path)
    assert result.select("translation", "problem").rows() == [
        ("C'est ici.", None),
        (None, "too_short"),
    ]


def test_concurrent_jobs_return_equal_translations(tmp_path):
    barrier = Barrier(2, timeout=60)

    def run_job(word, texts):
        def generate_output(text, is_retry):
            barrier.wait()
            return f"{word} {translate_to_german(text)}"

        return translate_texts(FakeBackend(generate_output), texts, "de", tmp_path).sort("source")

    with ThreadPoolExecutor() as pool:
        first_result, second_result = pool.map(
            run_job, ["Ja,", "Nun,"], [SENTENCES, SENTENCES[::-1]]
        )
    assert first_result.equals(second_result)
    assert {text.split()[0] for text in first_result["translation"]} == {"Ja,", "Nun,"}
    assert first_result.equals(
        translate_texts(FakeBackend(), SENTENCES, "de", tmp_path).sort("source")
    )


def test_chinese_sentences_are_joined_without_a_space(tmp_path):
    backend = FakeBackend(lambda text, is_retry: "他走了。")
    assert (
        translate_texts(backend, ["He left. He went."], "zh", tmp_path)["translation"][0]
        == "他走了。他走了。"
    )


@pytest.mark.parametrize("unit", ["and so on, ", "word ", "字"])
def test_split_sentences_limits_length_and_preserves_text(unit):
    segments = split_sentences(unit * 1000, "en")
    assert max(map(len, segments)) <= MAX_SEGMENT_LENGTH
    assert all(segment.endswith(unit.strip()) for segment in segments)
    assert "".join(segments).replace(" ", "") == unit.replace(" ", "") * 1000


def test_table_lookup_checks_outputs_and_ignores_whitespace(tmp_path):
    rows = [
        ("Er ist  hier. Sie auch. ", " Он здесь. Она тоже."),
        ("Das ist gut.", "Das ist gut."),
        ("Das ist gut.", "Это хорошо."),
        ("Wir gehen heim.", "My idyom domoy."),
        ("Es regnet.", None),
    ]
    table = pl.DataFrame(rows, ["de", "ru"], orient="row")
    settings = Table(engine="table", path="table.tsv", languages=["ru"])
    backend = create_backend(settings, "de", table=table.lazy(), threads=1)
    texts = [
        "\ufeffEr ist hier.\u00a0Sie auch.",
        "Das ist gut.",
        "Wir gehen heim.",
        "Es regnet.",
        "Neu.",
    ]
    assert translate_texts(backend, texts, "ru", tmp_path).drop("source").rows() == [
        ("Он здесь. Она тоже.", None, False),
        ("Это хорошо.", None, False),
        (None, "wrong_script", False),
        (None, "empty", False),
        (None, "empty", False),
    ]
    assert not list(tmp_path.iterdir())
    with pytest.raises(UserError, match="no text in `fr`"):
        translate_texts(backend, texts, "fr", tmp_path)

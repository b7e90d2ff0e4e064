import json
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from crosslingo.errors import UserError
from crosslingo.study.config.translators import Command, load_catalog_translators
from crosslingo.translation import commands
from crosslingo.translation.factory import check_backend_installed, create_backend
from crosslingo.translation.translate import translate_texts

# Logs each call, and applies its entry in `behaviors`. The default is to reverse the text.
FAKE_TRANS = """
import json, os, sys
directory = os.path.dirname(__file__)
text = sys.stdin.read()
with open(directory + "/calls", "a+") as log:
    log.seek(0)
    call_index = len(log.readlines())
    print(json.dumps([sys.argv[1:], text]), file=log)
behavior = json.load(open(directory + "/behaviors"))[call_index:][:1]
if behavior == ["fail"]:
    print("partial output")
    sys.exit("[ERROR] rate limited")
print("" if behavior == ["blank"] else text[::-1])
"""


@pytest.fixture
def fake_trans(tmp_path, monkeypatch):
    """A fake `trans` as the only executable on PATH, and a clock that only `sleep` advances."""
    directory = tmp_path / "bin"
    directory.mkdir()
    (directory / "trans").write_text(f"#!{sys.executable} -S{FAKE_TRANS}")
    (directory / "trans").chmod(0o755)
    monkeypatch.setenv("PATH", str(directory))
    sleep_durations = []
    clock = SimpleNamespace(sleep=sleep_durations.append, monotonic=lambda: sum(sleep_durations))
    monkeypatch.setattr(commands, "time", clock)

    def run_translation(texts, target="de", behaviors=(), **settings):
        (directory / "behaviors").write_text(json.dumps(behaviors))
        (directory / "calls").write_text("")
        backend = create_backend(Command(engine="translate-shell", **settings), "en", threads=1)
        return translate_texts(backend, texts, target, tmp_path / "cache")

    def get_calls():
        return [json.loads(line) for line in (directory / "calls").read_text().splitlines()]

    return SimpleNamespace(
        run_translation=run_translation, get_calls=get_calls, sleep_durations=sleep_durations
    )


def test_translate_shell_receives_text_as_one_stdin_line(fake_trans):
    texts = [
        "-help is an option",
        "file://notes.txt is a file",
        "http://example.invalid is a page",
        "https://example.invalid is a page",
        'it costs $(five) `or` "six"; that\'s all',
        "two\nlines",
    ]
    result = fake_trans.run_translation(texts, "no")
    lines = [text.replace("\n", " ") for text in texts]
    assert result["translation"].to_list() == [line[::-1] for line in lines]
    arguments, stdin_texts = zip(*fake_trans.get_calls(), strict=True)
    assert list(stdin_texts) == [f" {line}\n" for line in lines]
    assert all(call_arguments == arguments[0] for call_arguments in arguments)
    assert arguments[0][-4:] == ["-source", "en", "-target", "no"]


def test_requests_respect_the_rate_limit(fake_trans):
    fake_trans.run_translation(["one cat", "two cats", "three cats"], requests_per_minute=6)
    assert fake_trans.sleep_durations == [10, 10]


def test_failed_request_is_retried_with_exponential_backoff(fake_trans):
    result = fake_trans.run_translation(
        ["one cat"], behaviors=["fail", "blank", "fail"], requests_per_minute=600
    )
    assert result.rows() == [("one cat", "tac eno", None, False)]
    assert fake_trans.sleep_durations == [1, 2, 4]


@pytest.mark.parametrize("fault", ["blank", "fail"])
def test_unresponsive_service_raises_and_job_resumes(fake_trans, fault):
    texts = ["one cat", "two cats", "three cats", "four cats"]
    with pytest.raises(UserError, match="only empty output") as raised:
        fake_trans.run_translation(texts, behaviors=["succeed"] * 2 + [fault] * 99, retries=1)
    assert ("rate limited" in str(raised.value)) == (fault == "fail")
    assert fake_trans.run_translation(texts)["translation"].to_list() == [
        text[::-1] for text in texts
    ]
    assert [text.strip() for _, text in fake_trans.get_calls()] == texts[2:]


@pytest.mark.parametrize("name", ["apertium", "translate-shell"])
def test_missing_executable_raises_with_install_command(name, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match=f"apt install {name}"):
        check_backend_installed(load_catalog_translators()[name], "en", ["es"])


@pytest.fixture
def apertium():
    if not shutil.which("apertium") or b"eng-spa" not in subprocess.check_output(
        ["apertium", "-l"]
    ):
        pytest.skip("needs apertium and apertium-eng-spa")
    return load_catalog_translators()["apertium"]


def test_apertium_batch_output_equals_single_text_output(apertium, tmp_path):
    texts = [
        "I saw the big",  # In one stream, `big` would move behind the next text's `dog`.
        "red dog",
        "And I know a lot of it.",  # Words that the tagger was not trained on change its state.
        "The YMCA only promotes principles espoused by the church.",
        "I was hungry so i decided to eat my lunch.",
        "The house has ^two$ [old] doors/windows for 5*3 <men> @home #1 \\ {sic}",
    ]
    result = translate_texts(create_backend(apertium, "en", threads=1), texts, "es", tmp_path)
    expected = [
        subprocess.check_output(["apertium", "-u", "eng-spa"], input=text, text=True)
        for text in texts
    ]
    assert result["translation"].to_list() == [" ".join(text.split()) for text in expected]


def test_apertium_does_not_mark_unknown_words(apertium, tmp_path):
    backend = create_backend(apertium, "es", threads=1)
    result = translate_texts(backend, ["El perro de Zorblat es negro."], "en", tmp_path)
    assert result["translation"][0] == "The dog of Zorblat is black."


def test_missing_apertium_pair_raises(apertium):
    check_backend_installed(apertium, "en", ["es"])
    with pytest.raises(UserError, match=r"no pair `eng-tha`.*eng-spa"):
        check_backend_installed(apertium, "en", ["es", "th"])

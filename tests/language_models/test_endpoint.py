import json
import threading
import traceback

import numpy as np
import pytest
from fake_endpoint import RawResponse, serve_endpoint

from crosslingo.errors import UserError
from crosslingo.language_models.cache import ResponseCache
from crosslingo.language_models.endpoint import Endpoint
from crosslingo.language_models.inference import generate_labels
from crosslingo.language_models.prompts import Prompt

PROMPT = Prompt("{text}", {"good": "Yes", "bad": "No"})
ROWS = [f"row {index}" for index in range(12)]
API_KEY = "sk-test-0123456789"


@pytest.fixture
def classify(tmp_path):
    def classify_texts(server, texts, **options):
        endpoint = Endpoint(server.url, "fake", ResponseCache(tmp_path), **options)
        return generate_labels(endpoint, PROMPT, [(text,) for text in texts], max_tokens=8)

    return classify_texts


@pytest.fixture(autouse=True)
def sleep_durations(monkeypatch):
    durations = []
    monkeypatch.setattr("time.sleep", durations.append)
    return durations


def format_error(status, message, headers=(), code=None):
    return RawResponse(status, json.dumps({"error": {"message": message, "code": code}}), headers)


def test_unparsed_and_too_long_rows_are_counted_and_not_cached_as_labels(classify):
    responses = {
        "yes": "Yes.",
        "no": "no",
        "empty": "",
        "null": None,
        "chatty": "I have no idea.",
        "filtered": format_error(400, "Blocked", code="content_filter"),
        "long": format_error(400, "This model's maximum context length is 8 tokens"),
    }
    with serve_endpoint(responses.get) as server:
        for _ in range(2):
            scores = classify(server, [*responses, "yes"])
    expected = [[1, 0], [0, 1], *[[np.nan] * 2] * 5, [1, 0]]
    np.testing.assert_array_equal(np.exp(scores.log_likelihoods), expected)
    assert (scores.unparsed_count, scores.too_long_count) == (4, 1)
    # The overlong row is requested again: the server's context size may have increased.
    assert len(server.bodies) == len(responses) + 1


def test_rate_limit_waits_for_retry_after(classify, sleep_durations):
    responses = iter([format_error(429, "Slow down", [("Retry-After", "37")]), "No"])
    with serve_endpoint(lambda message: next(responses)) as server:
        assert classify(server, ["a"]).log_likelihoods.argmax() == 1
    assert sleep_durations == [37]


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (format_error(429, "Slow down"), "Lower `concurrency`"),
        (format_error(503, "Loading"), "server is running"),
        (RawResponse(200, "<html>Log in</html>"), "not a chat completion.*Log in"),
        (RawResponse(200, ""), "not a chat completion"),
        (RawResponse(200, '{"choices": []}'), "not a chat completion"),
        (RawResponse(200, '{"choices": [{"message": {"content": 1}}]}'), "not a chat completion"),
    ],
)
def test_persistent_failure_raises_and_rerun_repeats_no_request(classify, response, message):
    with serve_endpoint(lambda text: "Yes" if text in ROWS[:5] else response) as server:
        with pytest.raises(UserError, match=message):
            classify(server, ROWS, concurrency=1, retries=2)
        assert len(server.bodies) == 5 + 3
    with serve_endpoint(lambda text: "No") as server:
        assert classify(server, ROWS).log_likelihoods.argmax(1).tolist() == [0] * 5 + [1] * 7
        assert len(server.bodies) == 7


def test_timeout_is_retried_and_then_reported(classify):
    is_released = threading.Event()
    with serve_endpoint(lambda text: is_released.wait(60) and "Yes") as server:
        with pytest.raises(UserError, match="Raise `timeout`") as raised:
            classify(server, ["a"], timeout=0.2, retries=1)
        is_released.set()
    assert raised.value.__context__.request.headers["x-stainless-retry-count"] == "1"


def test_concurrency_is_reached_and_not_exceeded(classify):
    barrier, semaphore, overflows = threading.Barrier(3, timeout=60), threading.Semaphore(3), []

    def respond_at_barrier(text):
        overflows.append(not semaphore.acquire(blocking=False))
        barrier.wait()
        semaphore.release()
        return "Yes"

    with serve_endpoint(respond_at_barrier) as server:
        classify(server, ROWS, concurrency=3, retries=0)
    assert overflows == [False] * len(ROWS)


@pytest.mark.parametrize("status", [200, 400, 401])
def test_api_key_reaches_only_the_server(classify, status, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TEST_KEY", f"{API_KEY}\n")
    responses = {"echo": f"Your key is {API_KEY}", "fail": format_error(status, f"Bad {API_KEY}")}
    with serve_endpoint(responses.get) as server, pytest.raises(UserError) as raised:
        classify(server, responses, api_key_variable="TEST_KEY", concurrency=1, retries=0)
    assert server.authorizations == {f"Bearer {API_KEY}"}
    (cache_path,) = tmp_path.iterdir()
    outputs = [*traceback.format_exception(raised.value), *capsys.readouterr()]
    assert API_KEY not in "".join([*outputs, cache_path.read_text()])


def test_openai_key_is_not_sent_unless_configured(classify, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", API_KEY)
    with serve_endpoint(lambda text: "Yes") as server:
        classify(server, ["a"])
        with pytest.raises(UserError, match="UNSET_KEY"):
            classify(server, ["b"], api_key_variable="UNSET_KEY")
    assert server.authorizations == {"Bearer none"}


def test_request_options_override_and_remove_fields(classify):
    with serve_endpoint(lambda text: "Yes") as server:
        classify(server, ["a"], request_options={"max_tokens": None, "temperature": 1, "seed": 2})
    messages = [{"role": "user", "content": "a"}]
    assert server.bodies == [{"model": "fake", "messages": messages, "temperature": 1, "seed": 2}]


def test_corrupt_and_truncated_cache_lines_are_requested_again(classify, tmp_path):
    with serve_endpoint(lambda text: "Yes") as server:
        classify(server, ROWS, concurrency=1)
        (path,) = tmp_path.iterdir()
        path.write_bytes(path.read_bytes().replace(b"Yes", b"No", 1)[:-5])
        assert not classify(server, ROWS).log_likelihoods.argmax(1).any()
    assert len(server.bodies) == len(ROWS) + 2

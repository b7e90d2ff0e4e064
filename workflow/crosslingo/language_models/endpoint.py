"""A language model behind a server that implements OpenAI's chat completions API."""

import json
import os
import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential
lazy import openai

from crosslingo.errors import UserError
from crosslingo.language_models.cache import ResponseCache, compute_key
from crosslingo.language_models.prompts import Conversation, Reply

# An estimate, because the server's tokenizer is unknown.
BYTES_PER_TOKEN = 4
TOKENS_PER_MESSAGE = 5

# How OpenAI, vLLM and llama.cpp report a prompt that is too long.
_CONTEXT_OVERFLOW = re.compile(r"context[ _](length|size|window)|max_model_len", re.IGNORECASE)


class MalformedResponseError(Exception):
    """The server returned status 200 with a body that is not a chat completion."""


@dataclass(frozen=True)
class Usage:
    request_count: int = 0
    input_tokens: int = 0
    max_output_tokens: int = 0


@dataclass
class Endpoint:
    url: str
    model: str
    cache: ResponseCache
    # The name of the environment variable that holds the key. If None, no key is sent.
    api_key_variable: str | None = None
    concurrency: int = 4
    timeout: float = 120
    retries: int = 6
    # Merged into each request's body. A null value removes the field.
    request_options: Mapping[str, Any] = field(default_factory=dict)

    def generate_replies(
        self, conversations: Iterable[Conversation], max_tokens: int
    ) -> Iterator[tuple[int, Reply | None]]:
        """Yield each conversation's index and reply, or None if it is too long."""
        has_failed = threading.Event()

        def get_reply(conversation: Conversation) -> Reply | None:
            body = self._build_body(conversation, max_tokens)
            if (key := compute_key(body)) in self.cache:
                return Reply(*self.cache[key])
            if has_failed.is_set():  # `pool.map` re-raises the failed request's exception.
                return None
            try:
                reply = self._request_reply(client, body)
            except BaseException:
                has_failed.set()
                raise
            if reply is not None:
                self.cache.add_entries({key: reply})
            return reply

        with self._create_client() as client, ThreadPoolExecutor(self.concurrency) as pool:
            replies = pool.map(get_reply, conversations, buffersize=16 * self.concurrency)
            yield from enumerate(replies)

    def estimate_usage(self, requests: Iterable[tuple[Conversation, int]]) -> Usage:
        """Count the distinct uncached pairs of conversation and `max_tokens`. It sends nothing."""
        token_counts, output_limits = {}, {}
        for conversation, max_tokens in requests:
            if (key := compute_key(self._build_body(conversation, max_tokens))) not in self.cache:
                output_limits[key] = max_tokens
                token_counts[key] = sum(
                    TOKENS_PER_MESSAGE + len(message["content"].encode()) // BYTES_PER_TOKEN
                    for message in conversation
                )
        return Usage(len(token_counts), sum(token_counts.values()), sum(output_limits.values()))

    def _build_body(self, conversation: Conversation, max_tokens: int) -> dict[str, Any]:
        options = {"temperature": 0, "max_tokens": max_tokens, **self.request_options}
        options = {name: value for name, value in options.items() if value is not None}
        return options | {"model": self.model, "messages": conversation}

    def _request_reply(self, client: Any, body: dict[str, Any]) -> Reply | None:
        # The client itself retries timeouts, 5xx and 429, and waits as `Retry-After` says.
        retrying = Retrying(
            retry=retry_if_exception_type(MalformedResponseError),
            stop=stop_after_attempt(self.retries + 1),
            wait=wait_exponential(0.1, max=8),
            reraise=True,
        )
        try:
            return retrying(self._send_request, client, body)
        except (openai.APIError, MalformedResponseError) as error:
            if isinstance(error, openai.BadRequestError):
                if _CONTEXT_OVERFLOW.search(error.message):
                    return None
                if error.code == "content_filter":
                    return Reply("")
            # The original exception can contain the key.
            raise UserError(self._describe_error(error)) from None

    def _send_request(self, client: Any, body: dict[str, Any]) -> Reply:
        response = client.chat.completions.with_raw_response.create(
            model=body["model"], messages=body["messages"], extra_body=body
        )
        try:
            choice = json.loads(response.text)["choices"][0]
            text = self._redact_key((choice["message"].get("content") or "").strip())
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            excerpt = self._redact_key(response.text)[:200]
            raise MalformedResponseError(
                f"its response is not a chat completion: {excerpt!r}"
            ) from error
        return Reply(text, is_truncated=choice.get("finish_reason") == "length")

    def _describe_error(self, error: Exception) -> str:
        cause = self._redact_key(str(error))[:400].rstrip(".")
        match error:
            case openai.AuthenticationError() | openai.PermissionDeniedError():
                cause = f"status {error.status_code}"  # The body may quote part of the key.
                remedy = "Set `api_key_variable` to an environment variable that holds a valid key."
            case openai.RateLimitError():
                remedy = "Lower `concurrency`, raise `retries`, or check the account's quota."
            case openai.APITimeoutError():
                remedy = f"Raise `timeout` (now {self.timeout:g} seconds), or lower `concurrency`."
            case openai.BadRequestError():
                remedy = "Check `model` and `request_options`."
            case _:
                remedy = "Check that the server is running, and check `endpoint` and `model`."
        return (
            f"A request for `{self.model}` at {self.url} failed: {cause}. {remedy} Then run again: "
            "every reply so far is cached."
        )

    def _redact_key(self, text: str) -> str:
        # A shorter key is a placeholder, such as `x`, and may occur in a reply by chance.
        return text.replace(self._api_key, "[redacted]") if len(self._api_key) >= 8 else text

    @cached_property
    def _api_key(self) -> str:
        if self.api_key_variable is None:
            return ""
        key = os.environ.get(self.api_key_variable, "").strip()
        if not re.fullmatch(r"[!-~]+", key):
            raise UserError(
                f"The environment variable {self.api_key_variable}, named by `api_key_variable`, "
                "is unset, empty, or has characters that a key cannot have. Export the key in it."
            )
        return key

    def _create_client(self) -> Any:
        # With no explicit key, the client would send OPENAI_API_KEY to any server.
        return openai.OpenAI(
            base_url=self.url,
            api_key=self._api_key or "none",
            timeout=self.timeout,
            max_retries=self.retries,
        )

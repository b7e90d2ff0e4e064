"""Command-line translators. Text is passed on standard input, never as an argument."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tenacity import Retrying, retry_if_not_result, stop_after_attempt, wait_exponential

from crosslingo.errors import UserError
from crosslingo.study.config.translators import Command
from crosslingo.translation import apertium_tagger
from crosslingo.translation.backend import Batch, TranslationBackend

TIMEOUT_SECONDS = 120


class CommandBackend(TranslationBackend):
    executable: str
    package: str
    batch_size: int
    requests_per_minute = float("inf")

    def __init__(self, settings: Command, source_language: str) -> None:
        super().__init__(source_language)
        self.settings = settings
        self._next_request_time = 0.0

    @abstractmethod
    def _translate_batch(self, texts: Sequence[str], target: str) -> list[str]:
        """Run the command once, and return its outputs."""

    def check_installed(self, targets: Iterable[str]) -> None:
        if not shutil.which(self.executable):
            raise UserError(
                f"The translator {self.settings.engine} needs the program `{self.executable}`, "
                "which is not on the PATH. Install it (on Debian or Ubuntu: "
                f"`apt install {self.package}`), or choose another translator."
            )

    def translate_batches(
        self, texts: Sequence[str], target: str, is_retry: bool
    ) -> Iterator[Batch]:
        self.check_installed([target])
        # With batch size 1, a sentence that crashes the command affects no other.
        batch_size = 1 if is_retry else self.batch_size
        for start in range(0, len(texts), batch_size):
            batch = texts[start : start + batch_size]
            yield list(zip(batch, self._translate_with_retries(batch, target), strict=True))

    def _translate_with_retries(self, texts: Sequence[str], target: str) -> list[str]:
        retrying = Retrying(
            retry=retry_if_not_result(lambda outputs: len(outputs) == len(texts) and any(outputs)),
            stop=stop_after_attempt(self.settings.retries + 1),
            wait=wait_exponential(),
            sleep=time.sleep,
            retry_error_callback=lambda state: [""] * len(texts),
        )
        return retrying(self._translate_with_rate_limit, texts, target)

    def _translate_with_rate_limit(self, texts: Sequence[str], target: str) -> list[str]:
        if (delay := self._next_request_time - time.monotonic()) > 0:
            time.sleep(delay)
        interval = 60 / (self.settings.requests_per_minute or self.requests_per_minute)
        self._next_request_time = time.monotonic() + interval
        return [" ".join(output.split()) for output in self._translate_batch(texts, target)]

    def _run_command(
        self, arguments: list[str], text: str = "", env: dict[str, str] | None = None
    ) -> str:
        """Return the command's standard output, or an empty string if it fails."""
        try:
            process = subprocess.run(
                [self.executable, *arguments],
                input=text,
                env=env,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            self.stderr_tail = f"timed out after {TIMEOUT_SECONDS} seconds."
            return ""
        self.stderr_tail = process.stderr.strip()[-300:]
        return "" if process.returncode else process.stdout


class ApertiumBackend(CommandBackend):
    executable = "apertium"
    package = "apertium"
    batch_size = 1000

    def check_installed(self, targets: Iterable[str]) -> None:
        super().check_installed(targets)
        installed_pairs = self._run_command(["-l"]).split()
        for target in targets:
            if (pair := self._get_pair_name(target)) not in installed_pairs:
                raise UserError(
                    f"Apertium has no pair `{pair}` for {self.source_language} to {target}; it has "
                    f"{', '.join(installed_pairs) or 'none'}. Install the pair (`apt search "
                    "apertium-`), or set its language codes under the translator's `codes`."
                )

    def _get_pair_name(self, target: str) -> str:
        return f"{self.settings.get_code(self.source_language)}-{self.settings.get_code(target)}"

    def _translate_batch(self, texts: Sequence[str], target: str) -> list[str]:
        # In Apertium's own stream format a null byte flushes every stage, so no rule spans
        # two texts. Its text formats drop that byte. `.[]` is a hidden full stop.
        stream = "".join(re.sub(r"[\[\]{}<>^$/\\@]", r"\\\g<0>", text) + ".[]\0" for text in texts)
        with _create_tagger_environment() as env:
            stdout = self._run_command(
                ["-z", "-u", "-f", "none", self._get_pair_name(target)], stream, env
            )
        outputs = stdout.rstrip("\0").split("\0")
        return [re.sub(r"\\(.)|\.?\[\]", r"\1", output) for output in outputs]


@contextmanager
def _create_tagger_environment() -> Iterator[dict[str, str]]:
    """Yield an environment in which Apertium finds `apertium_tagger` before its own tagger."""
    search_path = os.environ.get("APERTIUM_PATH", os.environ["PATH"])
    tagger = shutil.which("apertium-tagger", path=search_path) or "/usr/bin/apertium-tagger"
    command = shlex.join([sys.executable, "-I", apertium_tagger.__file__, tagger])
    with tempfile.TemporaryDirectory() as directory:
        launcher = Path(directory, "apertium-tagger")
        launcher.write_text(f'#!/bin/sh\nexec {command} "$@"\n', encoding="utf-8")
        launcher.chmod(0o700)
        yield os.environ | {"APERTIUM_PATH": f"{directory}{os.pathsep}{search_path}"}


class TranslateShellBackend(CommandBackend):
    executable = "trans"
    package = "translate-shell"
    batch_size = 1
    requests_per_minute = 30

    def _translate_batch(self, texts: Sequence[str], target: str) -> list[str]:
        options = ["-no-init", "-brief", "-no-ansi", "-no-bidi", "-no-autocorrect"]
        pair = [
            "-source",
            self.settings.get_code(self.source_language),
            "-target",
            self.settings.get_code(target),
        ]
        # Without the space, a line that starts with https:// is opened as a web page.
        return [self._run_command([*options, "-engine", "google", *pair], f" {texts[0]}\n")]


COMMAND_BACKENDS: frozendict[str, type[CommandBackend]] = frozendict(
    {"apertium": ApertiumBackend, "translate-shell": TranslateShellBackend}
)

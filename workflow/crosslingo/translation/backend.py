"""The interface that every translation backend implements."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

# Pairs of input text and raw output. The output is empty if the backend returned none.
type Batch = list[tuple[str, str]]


class TranslationBackend(ABC):
    """Computes translations from `source_language` into any target language."""

    device = "cpu"
    # The end of the backend's last error output, for the message that stops a job.
    stderr_tail = ""
    # False if an unknown token stands for a character that the backend cannot generate.
    retries_unknown_tokens = True

    def __init__(self, source_language: str) -> None:
        self.source_language = source_language

    def split_text(self, text: str) -> list[str]:
        """Return the segments of `text` that are translated separately."""
        return [text]

    def postprocess_output(self, text: str, output: str, target: str) -> str:
        """Convert the raw `output` for `text` into a translation."""
        return output

    def find_problem(self, text: str, output: str, target: str) -> str | None:
        """Return the name of a backend-specific check that the postprocessed `output` fails."""
        return None

    @abstractmethod
    def translate_batches(
        self, texts: Sequence[str], target: str, is_retry: bool
    ) -> Iterator[Batch]:
        """Translate `texts` in any order. If `is_retry`, use different settings where possible."""

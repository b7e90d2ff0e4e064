"""Translation models, run by CTranslate2."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

lazy import ctranslate2
lazy import numpy as np

from crosslingo.errors import UserError
from crosslingo.hardware import list_visible_gpus
from crosslingo.study.config.translators import NeuralTranslator
from crosslingo.translation.backend import Batch, TranslationBackend
from crosslingo.translation.checks import UNFINISHED_MARKER
from crosslingo.translation.gpu import UnusableGpuError, initialize_cuda
from crosslingo.translation.spelling import CharacterRestorer
from crosslingo.translation.text import split_sentences
from crosslingo.translation.tokenizer import EOS_TOKEN, TranslationTokenizer

# Source tokens in a batch, multiplied by the beam size.
MAX_BATCH_TOKENS = frozendict(cpu=2048, cuda=16384)
MAX_SEQUENCE_LENGTH = 510
# Pretrained in bfloat16, these families have activations that overflow float16.
BFLOAT16_ENGINES = ("t5", "madlad")


def select_compute_type(settings: NeuralTranslator, device: str) -> str:
    """Return the first suitable CTranslate2 compute type that `device` supports."""
    if settings.compute_type == "float32":
        return "float32"
    # Plain `int8` would compute in whichever precision the checkpoint was saved in.
    candidates = ["int8_float32"]
    if device == "cuda":
        candidates.insert(0, "bfloat16" if settings.engine in BFLOAT16_ENGINES else "float16")
    supported_types = ctranslate2.get_supported_compute_types(device)
    return next((candidate for candidate in candidates if candidate in supported_types), "float32")


class CTranslate2Backend(TranslationBackend):
    # Forced to avoid its unknown token, a model generates another letter: `Noâl` for `Noël`.
    retries_unknown_tokens = False

    def __init__(
        self, settings: NeuralTranslator, source_language: str, model_directory: Path, threads: int
    ) -> None:
        super().__init__(source_language)
        self._settings, self._model_directory, self._threads = settings, model_directory, threads
        self.device = "cuda" if list_visible_gpus() else "cpu"
        self._max_batch_tokens = MAX_BATCH_TOKENS[self.device]

    def split_text(self, text: str) -> list[str]:
        return split_sentences(text, self.source_language)

    def postprocess_output(self, text: str, output: str, target: str) -> str:
        return self._restorer.restore_characters(output, text, target) if self._restorer else output

    def translate_batches(
        self, texts: Sequence[str], target: str, is_retry: bool
    ) -> Iterator[Batch]:
        model, prefix = self._model, self._tokenizer.get_target_prefix(target)
        beam_size = self._settings.beam + 3 if is_retry else self._settings.beam
        lengths = {text: len(self._encode_text(text, target)) for text in texts}
        # Longest first, so that an out-of-memory error occurs at the start.
        pending_texts = deque(sorted(lengths, key=lambda text: (-lengths[text], text)))
        in_flight: deque[tuple[list[str], list[Any]]] = deque()
        while pending_texts or in_flight:
            # One extra batch is queued, so that no replica idles while the cache is written.
            while pending_texts and len(in_flight) <= model.num_translators:
                batch_size = max(
                    self._max_batch_tokens // beam_size // lengths[pending_texts[0]], 1
                )
                batch = [
                    pending_texts.popleft() for _ in range(min(batch_size, len(pending_texts)))
                ]
                futures = model.translate_batch(
                    [self._encode_text(text, target) for text in batch],
                    target_prefix=[prefix] * len(batch) if prefix else None,
                    beam_size=beam_size,
                    repetition_penalty=1.2 if is_retry else 1,
                    max_input_length=MAX_SEQUENCE_LENGTH,
                    max_decoding_length=min(3 * lengths[batch[0]] + 20, MAX_SEQUENCE_LENGTH),
                    return_end_token=True,
                    asynchronous=True,
                )
                in_flight.append((batch, futures))
            batch, futures = in_flight.popleft()
            try:
                hypotheses = [future.result().hypotheses[0][len(prefix) :] for future in futures]
            except RuntimeError as error:
                if "out of memory" not in str(error):
                    raise
                self._halve_batch_size(len(batch), beam_size * lengths[batch[0]])
                pending_texts = deque(
                    sorted([*batch, *pending_texts], key=lambda text: -lengths[text])
                )
            else:
                yield list(zip(batch, map(self._decode_tokens, hypotheses), strict=True))

    def _halve_batch_size(self, failed_size: int, tokens_per_text: int) -> None:
        if failed_size == 1:
            raise UserError(
                f"{self._settings.model} is out of GPU memory with batch size 1. Lower `beam` "
                f"(now {self._settings.beam}), or use a smaller model or a GPU with more memory."
            )
        self._max_batch_tokens = min(self._max_batch_tokens, failed_size // 2 * tokens_per_text)

    def _encode_text(self, text: str, target: str) -> list[str]:
        if self._restorer:
            text = self._restorer.simplify_punctuation(text)
        return self._tokenizer.encode(text, target)

    def _decode_tokens(self, tokens: list[str]) -> str:
        if tokens[-1:] != [EOS_TOKEN]:
            return self._tokenizer.decode(tokens) + UNFINISHED_MARKER
        return self._tokenizer.decode(tokens[:-1])

    @cached_property
    def _tokenizer(self) -> TranslationTokenizer:
        return TranslationTokenizer(self._settings, self.source_language, self._model_directory)

    @cached_property
    def _restorer(self) -> CharacterRestorer | None:
        """None for a model that can generate every character."""
        tokenizer = self._tokenizer
        return None if tokenizer.has_byte_fallback else CharacterRestorer(tokenizer.vocabulary)

    @cached_property
    def _model(self) -> Any:
        if self.device == "cpu":
            return self._load_model(replica_count=self._threads)
        initialize_cuda()
        try:
            model = self._load_model(replica_count=1)
            # Some driver errors are raised only by the first computation.
            model.translate_batch([[EOS_TOKEN]], max_decoding_length=2)
        except (RuntimeError, ValueError) as error:
            raise UnusableGpuError(
                str(error), "Use a GPU with more free memory, or a node with a newer driver."
            ) from error
        return model

    def _load_model(self, replica_count: int) -> Any:
        """Load `replica_count` single-threaded replicas, which outperform intra-op threading."""
        # CTranslate2 disables AVX-512, which slowed early processors. Later ones gain 20%.
        if "AVX512_ICL" in np.show_config(mode="dicts")["SIMD Extensions"].get("found", ()):
            os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")
        return ctranslate2.Translator(
            str(self._model_directory),
            device=self.device,
            compute_type=select_compute_type(self._settings, self.device),
            inter_threads=replica_count,
            intra_threads=1,
        )

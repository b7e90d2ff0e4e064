"""Tokenization and language tags for each family of translation models."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer, decoders

from crosslingo.errors import UserError, suggest_name
from crosslingo.study.config.translators import NeuralTranslator

# A converted model has one of these two files.
TOKENIZER_FILE = "tokenizer.json"
SENTENCEPIECE_FILE = "source.spm"
EOS_TOKEN = "</s>"


def _load_tokenizer(model_directory: Path, has_byte_fallback: bool) -> Callable[[str], list[str]]:
    if (model_directory / TOKENIZER_FILE).exists():
        settings = json.loads((model_directory / TOKENIZER_FILE).read_bytes())
        # Transformers rebuilds every T5 tokenizer without `byte_fallback`. Setting it here, not in
        # the conversion, also repairs the models that are already in a store.
        settings["model"]["byte_fallback"] = has_byte_fallback
        tokenizer = Tokenizer.from_str(json.dumps(settings))
        return lambda text: tokenizer.encode(text, add_special_tokens=False).tokens
    return SentencePieceProcessor(str(model_directory / SENTENCEPIECE_FILE)).encode_as_pieces


class TranslationTokenizer:
    def __init__(self, settings: NeuralTranslator, source: str, model_directory: Path) -> None:
        self._settings = settings
        self._source_code = settings.get_code(source)
        tokens = json.loads(
            (model_directory / "shared_vocabulary.json").read_text(encoding="utf-8")
        )
        self.vocabulary = set(tokens)
        self.has_byte_fallback = all(f"<0x{byte:02X}>" in self.vocabulary for byte in range(256))
        self._tokenize = _load_tokenizer(model_directory, self.has_byte_fallback)
        self._marian_tags = [token for token in tokens if re.fullmatch(r">>\w+<<", token)]

    def encode(self, text: str, target: str) -> list[str]:
        source, code = self._source_code, self._settings.get_code(target)
        tags = []
        match self._settings.engine:
            case "t5":
                text = f"translate {source} to {code}: {text}"
            case "madlad":
                text = f"{self._validate_tag(f'<2{code}>')} {text}"
            case "nllb":
                tags = [self._validate_tag(source)]
            case "m2m100":
                tags = [self._validate_tag(f"__{source}__")]
            case "marian" if self._marian_tags:
                tags = [self._validate_tag(f">>{code}<<")]
        return [*tags, *self._tokenize(text), EOS_TOKEN]

    def get_target_prefix(self, target: str) -> list[str]:
        """Return the tokens that the decoder is forced to start with."""
        tag_format = {"nllb": "{}", "m2m100": "__{}__"}.get(self._settings.engine)
        return (
            [self._validate_tag(tag_format.format(self._settings.get_code(target)))]
            if tag_format
            else []
        )

    def decode(self, tokens: list[str]) -> str:
        return " ".join(decoders.ByteFallback().decode(tokens).replace("▁", " ").split())

    def _validate_tag(self, tag: str) -> str:
        """Raise `UserError` for an unknown `tag`, which would select an arbitrary language."""
        if tag not in self.vocabulary:
            hint = f" {suggest_name(tag, self._marian_tags)}" if self._marian_tags else ""
            raise UserError(
                f"{self._settings.model} has no language tag `{tag}`. Check that it belongs to the "
                f"engine `{self._settings.engine}`, and give its own code for the language under "
                f"the translator's `codes`.{hint}"
            )
        return tag

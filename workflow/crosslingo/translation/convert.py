"""Converts a Transformers model to CTranslate2's format, which runs without torch."""

import shutil
from pathlib import Path
from typing import Any

import transformers
from ctranslate2.converters import TransformersConverter

from crosslingo.errors import UserError
from crosslingo.translation.tokenizer import SENTENCEPIECE_FILE, TOKENIZER_FILE

MODEL_TYPES = ("t5", "mt5", "m2m_100", "marian")
# Embedding tables are padded with a few rows that no token uses.
MAX_UNUSED_EMBEDDINGS = 1000


class _Converter(TransformersConverter):
    def __init__(self, model_directory: Path) -> None:
        super().__init__(str(model_directory))
        config = transformers.AutoConfig.from_pretrained(model_directory)
        if config.model_type not in MODEL_TYPES:
            raise ValueError(f"it holds a `{config.model_type}` model")
        self.tokenizer = tokenizer = transformers.AutoTokenizer.from_pretrained(model_directory)
        # If the tokenizer's files are missing, Transformers creates an empty one.
        if config.vocab_size - len(tokenizer) > MAX_UNUSED_EMBEDDINGS:
            raise ValueError("its tokenizer is missing")
        if hasattr(tokenizer, "lang_token_to_id"):
            # M2M-100's tokenizer leaves its language tags out of the vocabulary that it reports.
            tokenizer.get_vocab = lambda: tokenizer.encoder | tokenizer.lang_token_to_id

    def load_tokenizer(self, *arguments: Any, **options: Any) -> Any:
        return self.tokenizer


def convert_model(model_directory: Path, output_directory: Path) -> None:
    """Write the weights, at their original precision, and the tokenizer to `output_directory`."""
    transformers.logging.disable_progress_bar()
    # The converter deletes the contents of the directory that it writes to.
    temporary_directory = output_directory / ".converting"
    try:
        converter = _Converter(model_directory)
        converter.convert(str(temporary_directory), force=True)
    except (OSError, ValueError, TypeError) as error:
        if getattr(error, "errno", None):  # A system error, such as a full disk.
            raise
        raise UserError(
            f"{model_directory} cannot be used as a translator: {error}. Set `model` to a T5, "
            "NLLB, M2M-100, MADLAD or Marian model in Transformers' layout, with its tokenizer."
        ) from error
    for file in temporary_directory.iterdir():
        file.replace(output_directory / file.name)
    temporary_directory.rmdir()
    _save_tokenizer(converter.tokenizer, output_directory)


def _save_tokenizer(tokenizer: Any, output_directory: Path) -> None:
    if hasattr(tokenizer, "backend_tokenizer"):
        tokenizer.backend_tokenizer.no_truncation()
        tokenizer.backend_tokenizer.no_padding()
        tokenizer.backend_tokenizer.save(str(output_directory / TOKENIZER_FILE))
    else:
        # Marian has a SentencePiece model for each side, and M2M-100 one for both.
        sentencepiece_path = (
            tokenizer.spm_files[0] if hasattr(tokenizer, "spm_files") else tokenizer.spm_file
        )
        shutil.copyfile(sentencepiece_path, output_directory / SENTENCEPIECE_FILE)

"""Loading a Transformers directory as a classifier, from local files only."""

import atexit
import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from safetensors import SafetensorError
from tokenizers.processors import TemplateProcessing
from torch import nn

from crosslingo.errors import UserError

# These number their positions from just after the padding token's id.
ROBERTA_FAMILY = {"roberta", "xlm-roberta", "camembert"}
DEFAULT_MAX_TOKENS = 512  # For a model that states no limit.
OFFLINE_OPTIONS = {"local_files_only": True, "trust_remote_code": False}


def load_tokenizer(directory: Path) -> Any:
    with handle_loading_errors(directory) as transformers:
        tokenizer = transformers.AutoTokenizer.from_pretrained(directory, **OFFLINE_OPTIONS)
    # Given no files, Transformers creates a tokenizer that maps every word to the unknown token.
    if tokenizer.vocab_size <= len(tokenizer.all_special_ids) + 1:
        raise UserError(
            f"{directory} has no tokenizer. Save the model's tokenizer in that directory."
        )
    return tokenizer


def load_encoder(directory: Path, labels: Sequence[str]) -> Any:
    """Load a pretrained model with a new head, initialized from torch's random state."""
    model, missing_weight_names = _load_model(
        directory,
        id2label=dict(enumerate(labels)),
        label2id={label: index for index, label in enumerate(labels)},
        num_labels=len(labels),
        problem_type="single_label_classification",
        ignore_mismatched_sizes=True,
    )
    base_model_prefix = f"{model.base_model_prefix}."
    _check_missing_weights(
        directory,
        [
            name
            for name in missing_weight_names
            if name.startswith(base_model_prefix) and "pooler" not in name
        ],
    )
    for head in model.children():
        # ModernBERT's classifier reads through the prediction head that pretraining learnt.
        if head is not model.base_model and not type(head).__name__.endswith("PredictionHead"):
            for layer in head.modules():
                if isinstance(layer, nn.Linear):
                    new_layer = nn.Linear(
                        layer.in_features, layer.out_features, layer.bias is not None
                    )
                    layer.weight, layer.bias = new_layer.weight, new_layer.bias
            head.apply(model._init_weights)
    return model


def load_fine_tuned(directory: Path) -> Any:
    model, missing_weight_names = _load_model(directory)
    _check_missing_weights(directory, missing_weight_names)
    return model


def count_positions(config: Any) -> int:
    """Return the longest input in tokens, or a number below 1 if `config` sets no limit."""
    position_count = getattr(config, "max_position_embeddings", 0)
    if config.model_type in ROBERTA_FAMILY:
        position_count -= config.pad_token_id + 1
    return position_count


def resolve_max_tokens(model: Any, tokenizer: Any, max_tokens: int | None) -> int:
    """Return `max_tokens` if the model has that many positions, and for None its own limit."""
    position_count = count_positions(model.config)
    if max_tokens is None:
        # Transformers writes "no limit" as 1e30 or as a number below 1.
        limits = [
            limit for limit in (position_count, tokenizer.model_max_length) if 0 < limit < 1e9
        ]
        return int(min(limits, default=DEFAULT_MAX_TOKENS))
    if 0 < position_count < max_tokens:
        raise UserError(
            f"{model.name_or_path} reads at most {position_count} tokens. "
            f"Lower `max_tokens: {max_tokens}`."
        )
    return max_tokens


def configure_padding(model: Any, tokenizer: Any) -> None:
    """A decoder classifies from its last real token. Left padding would shift its positions."""
    if _is_decoder(model):
        tokenizer.padding_side, tokenizer.pad_token_id = "right", model.config.pad_token_id


def get_missing_separator(model: Any, tokenizer: Any) -> str | None:
    """Return a separator token for a decoder whose tokenizer would concatenate a pair."""
    is_missing = _is_decoder(model) and not tokenizer.num_special_tokens_to_add(pair=True)
    return tokenizer.eos_token if is_missing else None


def add_separator(tokenizer: Any, separator: str | None) -> None:
    """Make `tokenizer` start each text with `separator`, so that an empty text has a token too."""
    if separator:
        tokenizer.backend_tokenizer.post_processor = TemplateProcessing(
            single=[separator, "$A"],
            pair=[separator, "$A", separator, "$B"],
            special_tokens=[(separator, tokenizer.convert_tokens_to_ids(separator))],
        )


def _is_decoder(model: Any) -> bool:
    return hasattr(model, "score")  # Transformers' name for the head of a decoder-only model.


def _load_model(directory: Path, **options: Any) -> tuple[Any, list[str]]:
    """Return the model in fp32, and the names of the weights that the directory did not supply."""
    with handle_loading_errors(directory) as transformers:
        model, loading_info = transformers.AutoModelForSequenceClassification.from_pretrained(
            directory, dtype=torch.float32, output_loading_info=True, **OFFLINE_OPTIONS, **options
        )
    config = model.config
    if _is_decoder(model):
        config.use_cache = False
        if getattr(config, "pad_token_id", None) is None:
            eos_ids = getattr(config, "eos_token_id", None)
            config.pad_token_id = eos_ids[0] if isinstance(eos_ids, list) else eos_ids
    if getattr(config, "pad_token_id", None) is None:
        raise UserError(
            f"{directory / 'config.json'} has no `pad_token_id`, which batches need. "
            "Add it, or choose an encoder such as `xlm-r-base`."
        )
    return model, sorted(
        [*loading_info["missing_keys"], *(key for key, *_ in loading_info["mismatched_keys"])]
    )


def _check_missing_weights(directory: Path, missing_weight_names: list[str]) -> None:
    if missing_weight_names:
        raise UserError(
            f"{directory} lacks {len(missing_weight_names)} of the model's weights, "
            f"such as `{missing_weight_names[0]}`, "
            "which would be random. Check that its config.json belongs to its weights, and that "
            "a model to be scored without training has been fine-tuned for classification."
        )


@contextmanager
def handle_loading_errors(directory: Path) -> Iterator[Any]:
    if not (directory / "config.json").is_file():
        raise UserError(
            f"{directory} has no config.json. Name a directory that Transformers saved."
        )
    gc.disable()  # Imports and vocabularies make a million objects, and no garbage.
    try:
        yield _import_transformers()
    except (OSError, ValueError, SafetensorError, UnpicklingError) as error:
        raise UserError(
            f"{directory} cannot be loaded: {str(error).splitlines()[0]} "
            "Fetch or save the model again, or choose another."
        ) from error
    finally:
        gc.enable()


@cache
def _import_transformers() -> Any:
    """Import on first use: it takes seconds, and a finished job does not need it."""
    import transformers.modeling_utils

    gc.freeze()  # Modules live until exit, so no later collection need walk them.
    atexit.register(gc.unfreeze)  # Triton's bindings report frozen objects as leaks.
    transformers.logging.set_verbosity_error()  # Missing weights are checked here instead.
    transformers.logging.disable_progress_bar()
    return transformers

"""Language models for tests: tiny random ones, and small real ones from the hub."""

from pathlib import Path

from huggingface_hub import snapshot_download
from tiny_models import ENCODER, create_tiny_tokenizer

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def download_model(name):
    patterns = ["*.json", "*.txt", "model.safetensors"]
    return Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns="*/*"))


def create_language_model(parent_directory, model_type, texts, max_length=512):
    """Save a seeded `gpt2` or `bert` model for which each word of `texts` is one token."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForMaskedLM

    tokenizer = create_tiny_tokenizer(model_type, texts)
    tokenizer.add_special_tokens({"mask_token": "<mask>"})
    token_ids = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    config = AutoConfig.for_model(
        model_type,
        vocab_size=len(tokenizer),
        max_position_embeddings=max_length,
        **token_ids,
        **ENCODER,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model_class = AutoModelForMaskedLM if model_type == "bert" else AutoModelForCausalLM
        model = model_class.from_config(config)
    directory = parent_directory / f"tiny-{model_type}"
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return directory

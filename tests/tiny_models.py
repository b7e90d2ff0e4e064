"""Tiny random encoders in Transformers layout, made offline."""

import re
import string
from pathlib import Path

# The order of XLM-R, whose position numbers start after the padding token's.
SPECIAL_TOKENS = {"bos": "<s>", "pad": "<pad>", "eos": "</s>", "unk": "<unk>"}
ENCODER = {
    "hidden_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "initializer_range": 0.05,
}
DECODERS = ("gpt2", "llama")
T5 = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 2, "num_heads": 2}
SIZES = {
    "bert": ENCODER,
    "roberta": ENCODER | {"type_vocab_size": 1},
    "xlm-roberta": ENCODER | {"type_vocab_size": 1},
    "deberta-v2": ENCODER
    | {
        "pooler_hidden_size": 64,
        "relative_attention": True,
        "position_biased_input": False,
        "position_buckets": 16,
        "pos_att_type": ["p2c", "c2p"],
    },
    "modernbert": ENCODER | {"cls_token_id": 0, "sep_token_id": 2},
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 2, "pad_token_id": None},
    "llama": ENCODER | {"pad_token_id": None},
    "distilbert": {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 64},
    "t5": T5 | {"decoder_start_token_id": 1},
    "mt5": T5 | {"decoder_start_token_id": 1},
    "bart": {"d_model": 32, "scale_embedding": True}
    | {
        f"{side}_{name}": size
        for side in ("encoder", "decoder")
        for name, size in {"layers": 1, "attention_heads": 2, "ffn_dim": 64}.items()
    },
}


def create_tiny_tokenizer(architecture, texts):
    """Each word of `texts` is one token. Other Latin text is tokenized by character."""
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    normalizer, pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    letters = string.ascii_lowercase + string.digits + string.punctuation + "ßæœøł¿¡«»"
    words = {
        word
        for text in texts
        for word, _ in pre_tokenizer.pre_tokenize_str(normalizer.normalize_str(text))
    }
    pieces = [
        *SPECIAL_TOKENS.values(),
        *sorted({*letters, *(f"##{character}" for character in letters), *words}),
    ]
    tokenizer = Tokenizer(
        models.WordPiece(
            {piece: token_id for token_id, piece in enumerate(pieces)}, unk_token="<unk>"
        )
    )
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, pre_tokenizer
    single_template, pair_template = "<s> $A </s>", "<s> $A </s> </s> $B </s>"
    input_names = ["input_ids", "attention_mask"]
    if architecture == "bert":
        pair_template = "<s> $A </s> $B:1 </s>:1"
        input_names.append("token_type_ids")
    elif architecture in ("t5", "mt5"):
        single_template, pair_template = "$A </s>", "$A </s> $B </s>"
    elif architecture in DECODERS:
        single_template, pair_template = "$A", "$A $B"
    tokenizer.post_processor = processors.TemplateProcessing(
        single_template, pair_template, [("<s>", 0), ("</s>", 2)]
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        model_input_names=input_names,
        **{f"{role}_token": token for role, token in SPECIAL_TOKENS.items()}
        | ({"pad_token": None, "padding_side": "left"} if architecture in DECODERS else {}),
    )


def save_tiny_encoder(directory, architecture="bert", texts=(), *, classes=None, dropout=True):
    """Save a seeded encoder. With `classes` it has a head, as a fine-tuned checkpoint does."""
    import torch
    from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification

    tokenizer = create_tiny_tokenizer(architecture, texts)
    config = AutoConfig.for_model(
        architecture,
        vocab_size=len(tokenizer),
        **{"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2} | SIZES[architecture],
    )
    if not dropout:
        config.update({name: 0.0 for name in config.to_dict() if re.search("dropout|pdrop", name)})
    if classes:
        config.id2label = dict(enumerate(classes))
        config.label2id = {name: index for index, name in enumerate(classes)}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = (AutoModelForSequenceClassification if classes else AutoModel).from_config(config)
    # Initialize the first token's state as a bag of words, so that training converges quickly.
    for name, weight in model.named_parameters():
        if name.endswith(("self.value.weight", "attention.output.dense.weight")):
            weight.detach().add_(2 * torch.eye(len(weight)))
        elif "position_embeddings" in name or "token_type_embeddings" in name:
            weight.detach().mul_(0.2)
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return Path(directory)

import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import sentencepiece

from crosslingo.errors import UserError
from crosslingo.study.config.translators import NeuralTranslator, load_catalog_translators
from crosslingo.translation import neural
from crosslingo.translation.cache import TranslationCache
from crosslingo.translation.checks import UNFINISHED_MARKER
from crosslingo.translation.factory import create_backend
from crosslingo.translation.translate import translate_texts

TEXTS = ["the cat sat on the mat", "a dog runs home", "we like green tea very much"]
BART_CONFIG = {
    "d_model": 32,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 64,
    "decoder_ffn_dim": 64,
    "max_position_embeddings": 512,
    "init_std": 1.0,
}


@pytest.fixture(autouse=True)
def hide_gpus(monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def train_sentencepiece(directory):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS),
        model_prefix=str(directory / "pieces"),
        vocab_size=60,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    model = sentencepiece.SentencePieceProcessor(str(directory / "pieces.model"))
    return [model.id_to_piece(index) for index in range(3, len(model))]


def build_vocabulary(tokens, path=None):
    vocabulary = {token: index for index, token in enumerate(tokens)}
    if path is None:
        return vocabulary
    path.write_text(json.dumps(vocabulary))
    return str(path)


# Each builder returns a tiny random model, its tokenizer, and a function that builds the text and
# the `generate` options for a target language, as the family's documentation describes.


def build_tiny_nllb(directory):
    from transformers import M2M100Config, M2M100ForConditionalGeneration, NllbTokenizer

    letters = sorted(set("".join(TEXTS).replace(" ", "▁")))
    vocabulary = build_vocabulary(["<s>", "<pad>", "</s>", "<unk>", *letters, "th", "▁th"])
    tokenizer = NllbTokenizer(vocabulary, [("t", "h"), ("▁", "th")], src_lang="spa_Latn")
    model = M2M100ForConditionalGeneration(
        M2M100Config(vocab_size=len(tokenizer) + 2, **BART_CONFIG)
    )
    tags = {"de": "deu_Latn", "zh": "zho_Hans"}

    def build_inputs(text, target):
        return text, {"forced_bos_token_id": tokenizer.convert_tokens_to_ids(tags[target])}

    return model, tokenizer, build_inputs


def build_tiny_m2m100(directory):
    from transformers import M2M100Config, M2M100ForConditionalGeneration, M2M100Tokenizer

    tokens = ["<s>", "<pad>", "</s>", "<unk>", *train_sentencepiece(directory)]
    vocabulary = build_vocabulary(tokens, directory / "vocab.json")
    tokenizer = M2M100Tokenizer(vocabulary, str(directory / "pieces.model"), src_lang="es")
    model = M2M100ForConditionalGeneration(
        M2M100Config(vocab_size=len(tokens) + 108, **BART_CONFIG)
    )

    def build_inputs(text, target):
        return text, {"forced_bos_token_id": tokenizer.get_lang_id(target)}

    return model, tokenizer, build_inputs


def build_tiny_marian(directory):
    from transformers import MarianConfig, MarianMTModel, MarianTokenizer

    tokens = ["</s>", "<unk>", ">>de<<", ">>cmn_Hans<<", *train_sentencepiece(directory), "<pad>"]
    pieces, pad_token_id = str(directory / "pieces.model"), len(tokens) - 1
    tokenizer = MarianTokenizer(pieces, pieces, build_vocabulary(tokens, directory / "vocab.json"))
    ids = {
        "pad_token_id": pad_token_id,
        "decoder_start_token_id": pad_token_id,
        "forced_eos_token_id": None,
    }
    model = MarianMTModel(MarianConfig(vocab_size=len(tokens), **ids, **BART_CONFIG))
    tags = {"de": ">>de<<", "zh": ">>cmn_Hans<<"}

    def build_inputs(text, target):
        return f"{tags[target]} {text}", {"bad_words_ids": [[pad_token_id]]}

    return model, tokenizer, build_inputs


def build_tiny_madlad(directory, extra_tokens=()):
    import torch
    from transformers import T5Config, T5ForConditionalGeneration, T5Tokenizer

    tokens = [
        "<pad>",
        "</s>",
        "<unk>",
        "<2de>",
        "<2zh>",
        *train_sentencepiece(directory),
        *extra_tokens,
    ]
    tokenizer = T5Tokenizer([(token, -1.0) for token in tokens], extra_ids=0)
    sizes = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2}
    config = T5Config(
        vocab_size=len(tokens),
        feed_forward_proj="gated-gelu",
        tie_word_embeddings=False,
        decoder_start_token_id=0,
        initializer_factor=2.0,
        **sizes,
    )
    model = T5ForConditionalGeneration(config)
    model.lm_head.weight = torch.nn.Parameter(torch.randn(len(tokens), 32))
    return model, tokenizer, lambda text, target: (f"<2{target}> {text}", {})


MODEL_BUILDERS = {
    "nllb": build_tiny_nllb,
    "m2m100": build_tiny_m2m100,
    "marian": build_tiny_marian,
    "madlad": build_tiny_madlad,
}


def get_raw_outputs(backend, texts, target):
    return dict(pair for batch in backend.translate_batches(texts, target, False) for pair in batch)


@pytest.mark.filterwarnings("ignore:Recommended. pip install sacremoses")
@pytest.mark.parametrize("family", MODEL_BUILDERS)
def test_language_tags_and_outputs_match_generate(family, tmp_path):
    import torch

    from crosslingo.translation.convert import convert_model

    torch.manual_seed(0)
    model, tokenizer, build_inputs = MODEL_BUILDERS[family](tmp_path)
    model.config.eos_token_id = [tokenizer.eos_token_id]  # Some checkpoints give a list.
    model.eval().save_pretrained(tmp_path / "model")
    tokenizer.save_pretrained(tmp_path / "model")
    convert_model(tmp_path / "model", tmp_path / "converted")
    codes = {"lb": "nonesuch"} | ({"zh": "cmn_Hans"} if family == "marian" else {})
    settings = NeuralTranslator(
        engine=family, model="{target}", beam=1, compute_type="float32", codes=codes
    )
    backend = create_backend(settings, "es", model_directory=tmp_path / "converted", threads=2)

    outputs = {target: get_raw_outputs(backend, TEXTS, target) for target in ("de", "zh")}
    assert outputs["de"] != outputs["zh"]
    for target, actual in outputs.items():
        for text in TEXTS:
            prompt, options = build_inputs(text, target)
            inputs = tokenizer(prompt, return_tensors="pt")
            expected_tokens = tokenizer.convert_ids_to_tokens(inputs["input_ids"][0])
            assert backend._tokenizer.encode(text, target) == expected_tokens
            ids = model.generate(**inputs, **options, max_new_tokens=12, min_new_tokens=1)[0]
            generated_tokens = tokenizer.convert_ids_to_tokens(
                ids[1 + ("forced_bos_token_id" in options) :]
            )
            expected = "".join(generated_tokens).removesuffix("</s>").replace("▁", " ").strip()
            assert (
                actual[text].removesuffix(UNFINISHED_MARKER).startswith(" ".join(expected.split()))
            )
    with pytest.raises(UserError, match=r"no language tag .*nonesuch"):
        get_raw_outputs(backend, TEXTS, "lb")


def test_t5_tokenizer_keeps_byte_fallback(tmp_path):
    from crosslingo.translation.convert import convert_model

    model, tokenizer, _ = build_tiny_madlad(tmp_path, [f"<0x{byte:02X}>" for byte in range(256)])
    model.save_pretrained(tmp_path / "model")
    tokenizer.save_pretrained(tmp_path / "model")
    path = tmp_path / "model/tokenizer.json"
    path.write_text(path.read_text().replace('"byte_fallback": false', '"byte_fallback": true'))
    convert_model(tmp_path / "model", tmp_path / "converted")
    settings = NeuralTranslator(engine="madlad", model="tiny")
    backend_tokenizer = create_backend(
        settings, "en", model_directory=tmp_path / "converted", threads=1
    )._tokenizer
    encoded = backend_tokenizer.encode("the π", "de")
    assert encoded[-3:] == ["<0xCF>", "<0x80>", "</s>"]
    assert backend_tokenizer.decode(encoded[:-1]).endswith("the π")


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({}, "model_type"),
        ({"model_type": "bert"}, "`bert` model"),
        ({"model_type": "t5"}, "tokenizer is missing"),
    ],
)
def test_convert_rejects_directory_without_translation_model(config, cause, tmp_path):
    from crosslingo.translation.convert import convert_model

    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(UserError, match=f"cannot be used as a translator.*{cause}"):
        convert_model(tmp_path, tmp_path / "converted")


@pytest.fixture(scope="module")
def t5_directories(tmp_path_factory):
    from huggingface_hub import snapshot_download

    from crosslingo.translation.convert import convert_model

    file_patterns = ["*config.json", "tokenizer.json", "model.safetensors"]
    original_directory = Path(snapshot_download("google-t5/t5-small", allow_patterns=file_patterns))
    converted_directory = tmp_path_factory.mktemp("t5-small")
    convert_model(original_directory, converted_directory)
    return original_directory, converted_directory


def create_t5_backend(directories, **settings):
    settings = load_catalog_translators()["t5-small"].model_copy(update=settings)
    return create_backend(settings, "en", model_directory=directories[1], threads=1)


def test_t5_output_matches_generate(t5_directories):
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(t5_directories[0])
    model = AutoModelForSeq2SeqLM.from_pretrained(t5_directories[0])
    backend = create_t5_backend(t5_directories, beam=1, compute_type="float32")
    text = "The children didn't find 3 of the books, however."
    for target, name in {"de": "German", "fr": "French", "ro": "Romanian"}.items():
        inputs = tokenizer(f"translate English to {name}: {text}", return_tensors="pt")
        ids = model.generate(**inputs, max_new_tokens=60)[0]
        assert get_raw_outputs(backend, [text], target) == {
            text: tokenizer.decode(ids, skip_special_tokens=True)
        }


def test_translation_output_is_pinned(t5_directories, tmp_path):
    """If this changes, bump `Translate.version`, or `CHECKS_VERSION` if raw outputs are equal."""
    expected = {
        "The house is small. The car is red.": "La maison est petite. La voiture est rouge.",
        "He lives in Jamaica.": "Il vit en Jamaïque.",
        " 1984 ": "1984",
    }
    result = translate_texts(create_t5_backend(t5_directories), list(expected), "fr", tmp_path)
    assert result.rows() == [(*pair, None, False) for pair in expected.items()]


@pytest.mark.parametrize("target", ["de", "fr"])
def test_out_of_vocabulary_symbol_is_preserved(target, t5_directories, tmp_path):
    texts = ["The wall is 5 μm thick.", "The value of π is larger than three."]
    micron_translation, pi_translation = translate_texts(
        create_t5_backend(t5_directories), texts, target, tmp_path
    )["translation"]
    assert " 5 μm " in micron_translation
    assert " π " in pi_translation


def test_cached_wrong_character_is_corrected_or_rejected(t5_directories, tmp_path):
    texts = ["The wall is 5 μm thick.", "He likes Qzxwv."]
    with TranslationCache(tmp_path / "de") as cache:
        cache.add_batch(
            [(texts[0], "Die Wand ist 5 ſm dicke."), (texts[1], "Er mag Qz<unk>v.")], False
        )
        cache.add_batch([(texts[1], "Er mag Qzâv.")], True)
    backend = create_t5_backend(t5_directories)
    assert translate_texts(backend, texts, "de", tmp_path).select(
        "translation", "problem"
    ).rows() == [
        ("Die Wand ist 5 μm dicke.", None),
        (None, "unknown_tokens"),
    ]
    assert "_model" not in vars(backend)


def test_cached_job_imports_neither_ctranslate2_nor_torch(t5_directories, tmp_path):
    script = f"""
import sys
from pathlib import Path
from crosslingo.study.config.translators import load_catalog_translators
from crosslingo.translation.factory import create_backend
from crosslingo.translation.translate import translate_texts
settings = load_catalog_translators()["t5-small"]
backend = create_backend(settings, "en", model_directory=Path(sys.argv[1]), threads=1)
result = translate_texts(backend, ["The car is red."], "fr", Path({str(tmp_path)!r}))
print(result["translation"][0], *(set(sys.modules) & {{"ctranslate2", "torch", "transformers"}}))
"""

    def run_script(model):
        return subprocess.check_output([sys.executable, "-c", script, model], text=True).strip()

    assert run_script(t5_directories[1]) == "La voiture est rouge. ctranslate2"
    assert run_script(t5_directories[1]) == "La voiture est rouge."


@pytest.mark.parametrize("failing_step", ["initialize", "load"])
def test_unusable_gpu_raises_with_remedy(failing_step, t5_directories, tmp_path, monkeypatch):
    import ctranslate2

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "99")
    if ctranslate2.get_cuda_device_count():
        pytest.skip("CUDA has already found a real GPU")
    if failing_step == "load":
        monkeypatch.setattr(neural, "initialize_cuda", lambda: None)
    with pytest.raises(UserError, match=r"GPU that it cannot use.*driver"):
        translate_texts(create_t5_backend(t5_directories), ["The car is red."], "fr", tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("engine", "requested", "device", "supported", "expected"),
    [
        ("nllb", "int8", "cuda", {"float16", "bfloat16", "int8_float32"}, "float16"),
        ("nllb", "float32", "cuda", {"float16", "float32"}, "float32"),
        ("madlad", "int8", "cuda", {"float16", "bfloat16"}, "bfloat16"),
        ("madlad", "int8", "cuda", {"float16", "int8_float32"}, "int8_float32"),
        ("nllb", "int8", "cpu", {"float32", "int8_float32"}, "int8_float32"),
        ("nllb", "int8", "cpu", {"float32"}, "float32"),
    ],
)
def test_select_compute_type(engine, requested, device, supported, expected, monkeypatch):
    monkeypatch.setattr("ctranslate2.get_supported_compute_types", lambda device: supported)
    settings = NeuralTranslator(engine=engine, model="tiny", compute_type=requested)
    assert neural.select_compute_type(settings, device) == expected


def test_batch_is_halved_on_out_of_memory(t5_directories):
    texts = [f"sentence {letter}" for letter in "abcdefghijklm"]
    out_of_memory = Mock(side_effect=RuntimeError("CUDA failed with error out of memory"))

    def translate_with_capacity(capacity):
        def translate_batch(batch, **options):
            if len(batch) > capacity:
                return [SimpleNamespace(result=out_of_memory)] * len(batch)
            return [Mock(result=lambda row=row: Mock(hypotheses=[row])) for row in batch]

        backend = create_t5_backend(t5_directories)
        backend._model = SimpleNamespace(num_translators=1, translate_batch=translate_batch)
        return [pair for batch in backend.translate_batches(texts, "de", False) for pair in batch]

    expected = [(text, f"translate English to German: {text}") for text in texts]
    assert sorted(translate_with_capacity(4)) == expected
    with pytest.raises(UserError, match="out of GPU memory with batch size 1"):
        translate_with_capacity(0)

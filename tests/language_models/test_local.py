import numpy as np
import pytest
import torch
from tiny_language_models import CHAT_MODEL, create_language_model, download_model
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from crosslingo.errors import UserError
from crosslingo.language_models.inference import score_labels, score_sentences
from crosslingo.language_models.local import LocalModel
from crosslingo.language_models.prompts import Example, Prompt

PROMPT = Prompt("{text} ?", {"good": "yes", "bad": "no"}, examples=[Example(("cat",), "good")])
FEWSHOT_CONVERSATION = [
    {"role": "user", "content": "Is ice hot?"},
    {"role": "assistant", "content": "No"},
    {"role": "user", "content": "Is snow cold?"},
]
REPLIES = ["Yes", "No", "Not quite"]
WORDS = ["the cat sat yes no"]


@pytest.mark.parametrize("model_type", ["gpt2", "bert"])
def test_too_long_sentence_is_not_scored(model_type, tmp_path):
    model = LocalModel(create_language_model(tmp_path, model_type, WORDS, max_length=16), threads=1)
    scores = score_sentences(model, ["the cat sat", "cat " * 17], tmp_path / "cache")
    assert scores[0, 0] < 0 and scores[0, 1] == 3
    assert np.isnan(scores[1]).all()


def test_too_long_prompt_is_counted_and_cached_rows_load_no_model(tmp_path):
    directory = create_language_model(tmp_path, "gpt2", WORDS, max_length=16)
    rows = [("the cat",), ("cat " * 16,), ("sat",)]
    expected = score_labels(LocalModel(directory, threads=1), PROMPT, rows, tmp_path / "cache")
    assert np.isnan(expected.log_likelihoods).any(axis=1).tolist() == [False, True, False]
    absent_model = LocalModel(tmp_path / "absent", threads=1)
    actual = score_labels(absent_model, PROMPT, rows[::-1], tmp_path / "cache")
    np.testing.assert_array_equal(actual.log_likelihoods[::-1], expected.log_likelihoods)
    assert actual.too_long_count == 1


def test_unsupported_architecture_raises(tmp_path):
    model = LocalModel(create_language_model(tmp_path, "bert", WORDS), threads=1)
    with pytest.raises(UserError, match=r"`method: prompt` needs a causal .* is masked"):
        score_labels(model, PROMPT, [("cat",)], tmp_path / "cache")


@pytest.mark.slow
def test_label_with_another_label_as_prefix_can_be_predicted(tmp_path):
    examples = [Example((label,), label) for label in ("1", "12", "12", "1", "12", "1")]
    prompt = Prompt("Number: {text}\nCopy:", {"1": "1", "12": "12"}, examples=examples)
    model = LocalModel(download_model(CHAT_MODEL), threads=1, use_chat_template=False)
    scores = score_labels(model, prompt, [("1",), ("12",)], tmp_path)
    assert scores.log_likelihoods.argmax(axis=1).tolist() == [0, 1]


@pytest.mark.slow
@pytest.mark.parametrize("name", [CHAT_MODEL, "google/flan-t5-small"])
def test_batched_generation_matches_generate(name):
    directory, is_chat = download_model(name), name == CHAT_MODEL
    tokenizer = AutoTokenizer.from_pretrained(directory)
    model_class = AutoModelForCausalLM if is_chat else AutoModelForSeq2SeqLM
    reference_model = model_class.from_pretrained(directory, dtype=torch.float32)
    texts = ["Translate to German: Hello.", "Translate to German: The old house is very small."]
    conversations = [[{"role": "user", "content": text}] for text in texts]
    replies = dict(LocalModel(directory, threads=1).generate_replies(conversations, max_tokens=8))
    for index, text in enumerate(texts):
        if is_chat:
            text = tokenizer.apply_chat_template(
                conversations[index], tokenize=False, add_generation_prompt=True
            )
        inputs = tokenizer(text, return_tensors="pt")
        ids = reference_model.generate(**inputs, max_new_tokens=8, do_sample=False)[0]
        ids = ids[inputs["input_ids"].shape[1] :] if is_chat else ids
        expected_text = tokenizer.decode(ids, skip_special_tokens=True)
        assert replies[index] == (expected_text, tokenizer.eos_token_id not in ids)


@pytest.mark.slow
def test_log_likelihoods_match_lm_evaluation_harness(tmp_path):
    """The expected values are from `HFLM.loglikelihood` of version 0.4.13, in float32."""
    directory = download_model(CHAT_MODEL)
    sentences = ["The cats sleep.", "The cats sleeps."]
    scores = score_sentences(LocalModel(directory, threads=1), sentences, tmp_path)
    np.testing.assert_allclose(scores[:, 0], [-30.4621, -35.6593], atol=1e-3)
    expected = {True: [-2.6834, -0.1715, -8.9626], False: [-1.67, -0.4638, -11.0382]}
    for use_chat_template, expected_scores in expected.items():
        model = LocalModel(directory, threads=1, use_chat_template=use_chat_template)
        (actual,) = model.score_replies([FEWSHOT_CONVERSATION], REPLIES)
        np.testing.assert_allclose(actual, expected_scores, atol=1e-3)


@pytest.mark.slow
def test_encoder_decoder_replies_match_transformers_loss():
    directory = download_model("google/flan-t5-small")
    tokenizer = AutoTokenizer.from_pretrained(directory)
    reference_model = AutoModelForSeq2SeqLM.from_pretrained(directory)
    inputs = tokenizer("Is ice hot? No\n\nIs snow cold?", return_tensors="pt")
    expected = []
    for reply in REPLIES:
        labels = tokenizer(reply, add_special_tokens=False, return_tensors="pt")["input_ids"]
        expected.append(-reference_model(**inputs, labels=labels).loss.item() * labels.shape[1])
    (actual,) = LocalModel(directory, threads=1).score_replies([FEWSHOT_CONVERSATION], REPLIES)
    np.testing.assert_allclose(actual, expected, atol=1e-3)
    assert np.exp(actual).sum() > 0.05  # The output layer is the checkpoint's own.

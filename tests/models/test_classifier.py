import json
import shutil

import numpy as np
import pytest
import torch
from keyword_task import FILLERS, LABELS, UNSEEN, create_arguments, create_examples, tokenize_padded
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

from crosslingo.errors import UserError
from crosslingo.models import predict as prediction
from crosslingo.models.classes import match_classes
from crosslingo.models.classifier import export_model, load_checkpoint, load_exported, load_trained
from crosslingo.models.devices import Device
from crosslingo.models.examples import Examples
from crosslingo.models.predict import predict
from crosslingo.models.pretrained import load_encoder, load_tokenizer
from crosslingo.models.train import train

EXAMPLES = create_examples(50, seed=3, fillers=FILLERS + UNSEEN)


def compute_reference_probabilities(directory, max_tokens=128):
    inputs = tokenize_padded(
        AutoTokenizer.from_pretrained(directory), EXAMPLES, max_tokens=max_tokens
    )
    with torch.no_grad():
        model = AutoModelForSequenceClassification.from_pretrained(directory)
        return model(**inputs).logits.softmax(-1).numpy()


@pytest.mark.parametrize("architecture", ["bert", "bart"])
def test_permuted_classes_are_matched_by_name(encoders, monkeypatch, architecture):
    monkeypatch.setattr(prediction, "ROWS_PER_CHUNK", 16)
    monkeypatch.setitem(prediction.MAX_BATCH_COST, "cpu", 20)
    directory = encoders(architecture, classes=("CONTRADICTION", "Entailment", "neutral"))
    output = predict(load_checkpoint(directory, LABELS, {}, 32, Device()), EXAMPLES)
    expected = compute_reference_probabilities(directory, 32)[:, [1, 2, 0]]
    assert output.probabilities.dtype == np.float32
    np.testing.assert_allclose(output.probabilities, expected, atol=1e-6)
    assert output.truncated_count == sum(len(text.split()) == 40 for text in EXAMPLES.text) > 0


def test_several_classes_may_share_a_label(encoders):
    directory = encoders(classes=tuple(LABELS))
    mapping = {"neutral": "other", "Contradiction": "other"}
    classifier = load_checkpoint(directory, ["other", "entailment"], mapping, 128, Device())
    entailment = compute_reference_probabilities(directory)[:, 0]
    expected = np.stack([1 - entailment, entailment], axis=1)
    np.testing.assert_allclose(predict(classifier, EXAMPLES).probabilities, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("classes", "mapping", "message"),
    [
        (["LABEL_0", "LABEL_1", "LABEL_2"], {}, "labels: {LABEL_0: entailment, "),
        (LABELS, {"neutral": "entailment"}, "do not match"),
        (LABELS, {"nuetral": "neutral"}, "Did you mean `neutral`"),
        (LABELS, {"neutral": "entails"}, "Did you mean `entailment`"),
        ([], {}, "has 2 classes"),
    ],
)
def test_classes_that_do_not_match_are_rejected(tmp_path, classes, mapping, message):
    (tmp_path / "config.json").write_text(json.dumps({"id2label": dict(enumerate(classes))}))
    with pytest.raises(UserError, match=message):
        match_classes(tmp_path, LABELS, mapping)


def test_a_model_without_a_head_is_not_scored(encoders):
    with pytest.raises(UserError, match="fine-tuned"):
        load_checkpoint(
            encoders(), ["no", "yes"], {"LABEL_0": "no", "LABEL_1": "yes"}, 128, Device()
        )


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda encoder_path: (encoder_path / "config.json").unlink(), "no config.json"),
        (lambda encoder_path: (encoder_path / "model.safetensors").unlink(), "cannot be loaded"),
        (
            lambda encoder_path: (encoder_path / "model.safetensors").write_bytes(b"truncated"),
            "cannot be loaded",
        ),
        (
            lambda encoder_path: [path.unlink() for path in encoder_path.glob("token*")],
            "no tokenizer",
        ),
        (lambda encoder_path: update_config(encoder_path, num_hidden_layers=3), "would be random"),
        (lambda encoder_path: update_config(encoder_path, intermediate_size=8), "would be random"),
    ],
)
def test_a_corrupt_encoder_is_rejected(encoders, tmp_path, corrupt, message):
    directory = shutil.copytree(encoders(), tmp_path / "encoder")
    corrupt(directory)
    with pytest.raises(UserError, match=message):
        load_tokenizer(directory)
        load_encoder(directory, LABELS)


def update_config(directory, **changes):
    path = directory / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_eos_token_id_may_be_a_list(encoders, tmp_path):
    directory = shutil.copytree(encoders("deberta-v2", classes=tuple(LABELS)), tmp_path / "model")
    update_config(directory, eos_token_id=[2, 3])
    output = predict(load_checkpoint(directory, LABELS, {}, 128, Device()), EXAMPLES)
    np.testing.assert_allclose(
        output.probabilities, compute_reference_probabilities(directory), atol=1e-6
    )


def test_more_tokens_than_positions_are_rejected(encoders):
    with pytest.raises(UserError, match="at most 510 tokens"):
        load_checkpoint(encoders("xlm-roberta", classes=tuple(LABELS)), LABELS, {}, 511, Device())


@pytest.mark.parametrize(
    ("architecture", "tokenizer_limit", "expected"),
    [("xlm-roberta", None, 510), ("bert", 100, 100), ("bart", 4096, 1024), ("t5", None, 512)],
)
def test_max_tokens_defaults_to_the_models_limit(
    encoders, tmp_path, architecture, tokenizer_limit, expected
):
    directory = shutil.copytree(encoders(architecture, classes=tuple(LABELS)), tmp_path / "model")
    AutoTokenizer.from_pretrained(directory, model_max_length=tokenizer_limit).save_pretrained(
        directory
    )
    classifier = load_checkpoint(directory, LABELS, {}, None, Device())
    assert classifier.max_tokens == expected
    assert predict(classifier, Examples(["cat " * 2000, "cat"])).truncated_count == 1


def test_prediction_halves_a_batch_that_is_out_of_memory(encoders, monkeypatch):
    directory = encoders(classes=tuple(LABELS))
    classifier = load_checkpoint(directory, LABELS, {}, 128, Device())
    compute_logits = classifier.network.compute_logits

    def limit_memory(batch):
        if len(batch.ids) > 200:
            raise torch.OutOfMemoryError
        return compute_logits(batch)

    monkeypatch.setattr(classifier.network, "compute_logits", limit_memory)
    expected = compute_reference_probabilities(directory)
    np.testing.assert_allclose(predict(classifier, EXAMPLES).probabilities, expected, atol=1e-6)


def test_cache_resumes_without_recomputing_chunks(encoders, tmp_path, monkeypatch):
    monkeypatch.setattr(prediction, "ROWS_PER_CHUNK", 16)
    classifier = load_checkpoint(encoders(classes=tuple(LABELS)), LABELS, {}, 32, Device())
    expected = predict(classifier, EXAMPLES)
    compute_probabilities, chunks = prediction.compute_probabilities, []

    def interrupt_third_chunk(network, encoded, advance):
        chunks.append(encoded.lengths.tolist())
        if len(chunks) == 3:
            raise KeyboardInterrupt
        return compute_probabilities(network, encoded, advance)

    monkeypatch.setattr(prediction, "compute_probabilities", interrupt_third_chunk)
    with pytest.raises(KeyboardInterrupt):
        predict(classifier, EXAMPLES, tmp_path)
    for _ in range(2):
        output = predict(classifier, EXAMPLES, tmp_path)
        assert np.array_equal(output.probabilities, expected.probabilities)
        assert output.truncated_count == expected.truncated_count
    lengths = tokenize_padded(classifier.tokenizer, EXAMPLES, max_tokens=32)["attention_mask"].sum(
        1
    )
    assert chunks == [lengths[start : start + 16].tolist() for start in (0, 16, 32, 32, 48)]

    swapped_examples = Examples(EXAMPLES.text_pair, EXAMPLES.text)
    output = predict(classifier, swapped_examples, tmp_path).probabilities
    assert np.array_equal(output, predict(classifier, swapped_examples).probabilities)
    assert predict(classifier, EXAMPLES[:0], tmp_path).probabilities.shape == (0, 3)


def test_a_chunk_with_a_flipped_bit_is_predicted_again(encoders, tmp_path, capsys):
    classifier = load_checkpoint(encoders(classes=tuple(LABELS)), LABELS, {}, 32, Device())
    expected = predict(classifier, EXAMPLES, tmp_path).probabilities
    (path,) = tmp_path.iterdir()
    content = bytearray(path.read_bytes())
    content[content.index(expected.tobytes()) + 2] ^= 1
    path.write_bytes(content)
    assert np.array_equal(predict(classifier, EXAMPLES, tmp_path).probabilities, expected)
    assert f"{path} is corrupt" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("architecture", "lora_rank"),
    [
        ("bert", None),
        ("xlm-roberta", None),
        ("deberta-v2", None),
        ("mt5", None),
        ("gpt2", None),
        ("bert", 4),
        ("llama", 4),
    ],
)
def test_an_exported_model_gives_the_same_probabilities_in_a_pipeline(
    encoders, tmp_path, architecture, lora_rank
):
    encoder, directory, export_directory = (
        encoders(architecture),
        tmp_path / "model",
        tmp_path / "a" / "export",
    )
    arguments = create_arguments(epochs=1, max_tokens=32, lora_rank=lora_rank)
    train(encoder, LABELS, create_examples(24), {"dev": EXAMPLES}, arguments, directory, Device())
    export_model(encoder, directory, "dev", export_directory, has_text_pair=True)
    pairs = [
        {"text": text, "text_pair": text_pair}
        for text, text_pair in zip(EXAMPLES.text, EXAMPLES.text_pair, strict=True)
    ]
    results = pipeline("text-classification", str(export_directory))(
        pairs, top_k=None, truncation=True
    )
    expected = [
        [next(entry["score"] for entry in row if entry["label"] == label) for label in LABELS]
        for row in results
    ]
    actual = predict(load_trained(encoder, directory, "dev", Device()), EXAMPLES).probabilities
    np.testing.assert_allclose(actual, expected, atol=1e-5)
    exported_classifier = load_exported(export_directory, Device())
    assert (
        exported_classifier.labels,
        exported_classifier.max_tokens,
        exported_classifier.has_text_pair,
    ) == (LABELS, 32, True)
    np.testing.assert_allclose(
        predict(exported_classifier, EXAMPLES).probabilities, expected, atol=1e-5
    )
    with pytest.raises(UserError, match="already exists"):
        export_model(encoder, directory, "dev", export_directory, has_text_pair=True)
    with pytest.raises(UserError, match="not trained from"):
        load_trained(encoders("distilbert"), directory, "dev", Device())

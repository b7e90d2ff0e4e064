import numpy as np
import pytest
import torch
from keyword_task import LABELS, create_arguments, create_examples, tokenize_padded
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file
from transformers import get_linear_schedule_with_warmup

from crosslingo.models import train as training
from crosslingo.models.classifier import load_trained
from crosslingo.models.devices import Device
from crosslingo.models.examples import Examples
from crosslingo.models.predict import predict
from crosslingo.models.pretrained import load_encoder

EXAMPLES = create_examples(24)


@pytest.mark.parametrize("architecture", ["xlm-roberta", "gpt2", "llama"])
@pytest.mark.filterwarnings("ignore:fan_in_fan_out")
def test_training_equals_peft_and_stores_only_adapters_and_head(encoders, tmp_path, architecture):
    directory = encoders(architecture, dropout=False)
    arguments = create_arguments(epochs=1, batch_size=6, lora_rank=4, learning_rate=5e-3)
    training.train(directory, LABELS, EXAMPLES, {}, arguments, tmp_path, Device())
    classifier = load_trained(directory, tmp_path, "final", Device())

    torch.manual_seed(training._derive_seed(0, "head", 0))
    config = LoraConfig(task_type="SEQ_CLS", r=4, lora_alpha=8, target_modules="all-linear")
    reference_model = get_peft_model(load_encoder(directory, LABELS), config)
    parameters = [
        parameter for parameter in reference_model.parameters() if parameter.requires_grad
    ]
    optimizer = torch.optim.AdamW(parameters, arguments.learning_rate, weight_decay=0)
    schedule = get_linear_schedule_with_warmup(optimizer, 0, 4)
    for rows in training.shuffle_batches(arguments, 1, len(EXAMPLES)):
        inputs = tokenize_padded(classifier.tokenizer, EXAMPLES, rows)
        reference_model(**inputs, labels=torch.tensor(EXAMPLES.label[rows])).loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()

    expected = reference_model(**tokenize_padded(classifier.tokenizer, EXAMPLES)).logits.softmax(-1)
    actual = predict(classifier, EXAMPLES).probabilities
    np.testing.assert_allclose(actual, expected.detach(), atol=1e-4)
    weights = load_file(tmp_path / "epoch-1.safetensors")
    del weights["tokens"]
    assert sum(map(torch.numel, weights.values())) == sum(map(torch.numel, parameters))


def test_decoder_separates_a_pair_and_accepts_empty_text(encoders, tmp_path):
    directory = encoders("gpt2")
    training.train(directory, LABELS, EXAMPLES, {}, create_arguments(epochs=1), tmp_path, Device())
    classifier = load_trained(directory, tmp_path, "final", Device())
    pairs = Examples(["the cat", "the", ""], ["yes", "cat yes", ""])
    probabilities = predict(classifier, pairs).probabilities
    assert np.abs(probabilities[0] - probabilities[1]).max() > 1e-4
    assert np.isfinite(probabilities).all()

"""In fp32 and without dropout, the fast path computes what the unmodified model does."""

import numpy as np
import pytest
import torch
from keyword_task import FILLERS, LABELS, UNSEEN, create_arguments, create_examples, tokenize_padded
from safetensors.torch import load_file
from sklearn.utils.class_weight import compute_class_weight
from torch.nn.functional import cross_entropy
from transformers import AutoModelForSequenceClassification, get_linear_schedule_with_warmup

from crosslingo.models import train as training
from crosslingo.models.classifier import load_trained
from crosslingo.models.devices import Device
from crosslingo.models.encode import encode
from crosslingo.models.examples import Examples
from crosslingo.models.network.forward import Network
from crosslingo.models.optimization.eager import EagerTrainingState
from crosslingo.models.predict import predict
from crosslingo.models.pretrained import load_encoder, load_fine_tuned, load_tokenizer

PACKED_ARCHITECTURES = ["bert", "roberta", "xlm-roberta"]
PADDED_ARCHITECTURES = ["deberta-v2", "distilbert", "t5", "mt5", "bart"]
EXAMPLES = create_examples(40)
EXAMPLES.text[3] = "the <pad> cat"  # RoBERTa's positions skip this token.
ROWS = np.arange(len(EXAMPLES))
CLASS_WEIGHTS = np.array([0.5, 1.0, 3.0])


def create_state(directory, precision="fp32"):
    network = Network(load_fine_tuned(directory), Device(precision=precision), "right")
    encoded = encode(load_tokenizer(directory), EXAMPLES, 128)
    network.model.train()
    return EagerTrainingState(network, encoded, EXAMPLES.label, CLASS_WEIGHTS, weight_decay=0)


def compute_gradients(state):
    with state.training_mode():
        state.accumulate_gradients(ROWS)
    embedding = state.embedding
    table = torch.zeros_like(embedding.table).index_copy(
        0, torch.from_numpy(embedding.token_ids), state.embedding_gradient
    )
    return {
        name: table if parameter is embedding.weight else parameter.grad
        for name, parameter in state.parameters.items()
    }


@pytest.mark.parametrize("architecture", PACKED_ARCHITECTURES + PADDED_ARCHITECTURES)
def test_logits_and_gradients(encoders, architecture):
    directory = encoders(architecture, classes=tuple(LABELS), dropout=False)
    reference_model = AutoModelForSequenceClassification.from_pretrained(directory)
    expected = reference_model(**tokenize_padded(load_tokenizer(directory), EXAMPLES)).logits
    weights = torch.tensor(CLASS_WEIGHTS).float()
    cross_entropy(expected, torch.tensor(EXAMPLES.label), weights).backward()

    state = create_state(directory)
    logits = state.network.compute_logits(state.encoded.get_batch(ROWS))
    torch.testing.assert_close(logits, expected, atol=1e-5, rtol=0)
    expected = {name: parameter.grad for name, parameter in reference_model.named_parameters()}
    torch.testing.assert_close(compute_gradients(state), expected, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(
    ("architecture", "changes"),
    [
        ("bert", {}),
        ("xlm-roberta", {}),
        ("bert", {"class_weights": True, "warmup": 0.25}),
        ("xlm-roberta", {"weight_decay": 0.5}),
        ("t5", {"weight_decay": 0.5}),
        ("bart", {}),
    ],
)
def test_weights_after_ten_steps(encoders, tmp_path, monkeypatch, architecture, changes):
    directory, arguments = (
        encoders(architecture, dropout=False),
        create_arguments(epochs=1, batch_size=4, **changes),
    )
    tokenizer = load_tokenizer(directory)
    unseen_examples = create_examples(12, seed=1, fillers=FILLERS + UNSEEN)
    reference_model = AutoModelForSequenceClassification.from_pretrained(directory, num_labels=3)

    def load_encoder_and_copy_weights(*arguments):
        model = load_encoder(*arguments)
        reference_model.load_state_dict(model.state_dict())
        return model

    monkeypatch.setattr(training, "load_encoder", load_encoder_and_copy_weights)
    output = training.train(
        directory, LABELS, EXAMPLES, {"dev": unseen_examples}, arguments, tmp_path, Device()
    )

    groups = [{"params": [], "weight_decay": rate} for rate in (arguments.weight_decay, 0)]
    for name, parameter in reference_model.named_parameters():
        groups["bias" in name or "norm" in name.lower()]["params"].append(parameter)
    optimizer = torch.optim.AdamW(groups, lr=arguments.learning_rate)
    schedule = get_linear_schedule_with_warmup(optimizer, 3 if arguments.warmup else 0, 10)
    strategy = "balanced" if arguments.class_weights else None
    weights = torch.tensor(
        compute_class_weight(strategy, classes=np.arange(3), y=EXAMPLES.label)
    ).float()
    losses, norms = [], []
    for rows in training.shuffle_batches(arguments, 1, len(EXAMPLES)):
        logits = reference_model(**tokenize_padded(tokenizer, EXAMPLES, rows)).logits
        loss = cross_entropy(logits, torch.tensor(EXAMPLES.label[rows]), weights)
        loss.backward()
        losses.append(loss.item())
        norms.append(torch.nn.utils.clip_grad_norm_(reference_model.parameters(), 1.0))
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()

    assert architecture == "bart" or max(norms) > 1, "clipping must take effect"
    assert output.epochs[0]["loss"] == pytest.approx(np.mean(losses), abs=1e-5)
    classifier = load_trained(directory, tmp_path, "dev", Device())
    # Weights move by up to 5e-3. A key's bias cancels in the softmax: Adam gives it only noise.
    weights = [
        {name: weight for name, weight in model.named_parameters() if "key.bias" not in name}
        for model in (classifier.network.model, reference_model)
    ]
    torch.testing.assert_close(*weights, atol=5e-5, rtol=0)
    expected = (
        reference_model(**tokenize_padded(tokenizer, unseen_examples)).logits.softmax(-1).detach()
    )
    np.testing.assert_allclose(
        predict(classifier, unseen_examples).probabilities, expected, atol=1e-5
    )
    stored_token_ids = load_file(tmp_path / "epoch-1.safetensors")["tokens"].tolist()
    if arguments.weight_decay:
        assert stored_token_ids == list(range(len(tokenizer)))
    else:
        training_token_ids = tokenize_padded(tokenizer, EXAMPLES)["input_ids"].unique().tolist()
        assert stored_token_ids == training_token_ids
        assert tokenizer.convert_tokens_to_ids("zebra") not in stored_token_ids


def test_out_of_memory_splits_the_batch_with_the_same_gradient(encoders, monkeypatch):
    directory = encoders("bert", classes=tuple(LABELS), dropout=False)
    unsplit_state, split_state = create_state(directory), create_state(directory)
    with unsplit_state.training_mode():
        expected = unsplit_state.take_step(ROWS, 1e-3)

    compute_logits, token_counts = Network.compute_logits, []

    def limit_memory(network, batch):
        token_counts.append(len(batch.ids))
        # The first half succeeds, and leaves a gradient that must be discarded.
        if len(token_counts) in (1, 3):
            raise torch.OutOfMemoryError
        return compute_logits(network, batch)

    monkeypatch.setattr(Network, "compute_logits", limit_memory)
    with split_state.training_mode():
        torch.testing.assert_close(split_state.take_step(ROWS, 1e-3), expected)
    assert (len(token_counts[3:]), sum(token_counts[3:])) == (4, token_counts[0])
    moments = [
        {name: tensor for name, tensor in state.state_dict().items() if name.endswith(":exp_avg")}
        for state in (split_state, unsplit_state)
    ]
    assert moments[0]
    torch.testing.assert_close(*moments, atol=1e-7, rtol=1e-4)


@pytest.mark.skipif(not torch.cpu._is_avx512_bf16_supported(), reason="needs a CPU with bf16")
@pytest.mark.parametrize("architecture", ["bert", "xlm-roberta", "deberta-v2", "t5"])
def test_bf16_stays_close_to_fp32(encoders, architecture):
    directory = encoders(architecture, classes=tuple(LABELS), dropout=False)
    logits, gradients = [], []
    for state in (create_state(directory), create_state(directory, "bf16")):
        with state.network.inference_mode():
            logits.append(state.network.compute_logits(state.encoded.get_batch(ROWS)))
        gradients.append(
            torch.cat(
                [
                    gradient.ravel()
                    for gradient in compute_gradients(state).values()
                    if gradient is not None
                ]
            )
        )
    assert 0 < (logits[0] - logits[1]).abs().max() < 0.05
    assert torch.cosine_similarity(*gradients, dim=0) > 0.995


@pytest.mark.parametrize("architecture", ["t5", "bart"])
def test_text_may_contain_the_end_token(encoders, architecture):
    directory = encoders(architecture, classes=tuple(LABELS), dropout=False)
    examples, tokenizer = Examples(["the </s> cat", "the old cat"]), load_tokenizer(directory)
    model = load_fine_tuned(directory)
    logits = Network(model, Device(), "right").compute_logits(
        encode(tokenizer, examples, 128).get_batch(ROWS[:2])
    )
    expected = torch.cat(
        [model(**tokenize_padded(tokenizer, examples, [row])).logits for row in (0, 1)]
    )
    torch.testing.assert_close(logits, expected)


def test_long_texts_are_split_into_micro_batches_on_the_cpu(encoders):
    directory = encoders("bert", classes=tuple(LABELS))
    examples = Examples(["cat " * 600] * 8 + ["cat " * 200] * 8)
    encoded = encode(load_tokenizer(directory), examples, 512)
    network = Network(load_fine_tuned(directory), Device(), "right")
    state = EagerTrainingState(network, encoded, np.zeros(16), CLASS_WEIGHTS, 0)
    assert [len(rows) for rows, _ in state._split_batch(np.arange(8))] == [5, 3]
    assert [len(rows) for rows, _ in state._split_batch(np.arange(8, 16))] == [8]


def test_fused_attention_for_long_texts_gives_the_same_logits(encoders, monkeypatch):
    monkeypatch.setattr("crosslingo.models.network.attention.MAX_UNFUSED_LENGTH", 0)
    directory = encoders("bert", classes=tuple(LABELS), dropout=False)
    state = create_state(directory)
    expected = state.network.model(**tokenize_padded(load_tokenizer(directory), EXAMPLES)).logits
    logits = state.network.compute_logits(state.encoded.get_batch(ROWS))
    torch.testing.assert_close(logits, expected, atol=1e-5, rtol=0)

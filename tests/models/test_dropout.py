import pytest
import torch
from keyword_task import LABELS, create_examples, tokenize_padded

from crosslingo.models.devices import Device
from crosslingo.models.encode import encode
from crosslingo.models.network.forward import Network
from crosslingo.models.optimization.dropout import FastDropout, install_fast_dropout
from crosslingo.models.pretrained import load_fine_tuned, load_tokenizer


@pytest.mark.parametrize("rate", [0.1, 0.5, 2e-6])
def test_the_rate_is_exact_and_the_mean_is_kept(rate):
    """The last rate is an eighth of the step between two 16-bit thresholds."""
    torch.manual_seed(0)
    values, call_count = torch.ones(100_001), 200
    dropped_count = sum(int((FastDropout(rate)(values) == 0).sum()) for _ in range(call_count))
    expected = rate * call_count * len(values)
    assert dropped_count == pytest.approx(expected, abs=4 * expected**0.5)
    assert FastDropout(rate)(values).max() == pytest.approx(1 / (1 - rate))
    assert FastDropout(rate).eval()(values).equal(values)


@pytest.mark.parametrize("architecture", ["bert", "xlm-roberta"])
@torch.no_grad()
def test_fast_path_matches_logit_deviation_at_each_dropout_layer(encoders, architecture):
    directory = encoders(architecture, classes=tuple(LABELS))
    model, tokenizer = load_fine_tuned(directory).train(), load_tokenizer(directory)
    example, row_indices = create_examples(1, seed=2), [0] * 1000
    inputs, batch = (
        tokenize_padded(tokenizer, example, row_indices),
        encode(tokenizer, example, 128).get_batch(row_indices),
    )
    fast_model = load_fine_tuned(directory).train()
    install_fast_dropout(fast_model)
    dropout_names = [
        name for name, module in model.named_modules() if isinstance(module, torch.nn.Dropout)
    ]
    assert len(dropout_names) == 8
    torch.manual_seed(0)
    for active_name in dropout_names:
        for name in dropout_names:
            model.get_submodule(name).p = fast_model.get_submodule(name).p = 0.1 * (
                name == active_name
            )
        deviation = (
            Network(fast_model, Device(), "right").compute_logits(batch).std(0).mean().item()
        )
        assert deviation == pytest.approx(model(**inputs).logits.std(0).mean().item(), rel=0.1), (
            active_name
        )

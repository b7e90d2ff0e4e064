"""Study files that are missing, malformed or oversized get a short message."""

import pytest

from crosslingo.errors import UserError
from crosslingo.study.load import load_study, parse_overrides
from crosslingo.study.planning.study import plan_study


def build_alias_bomb(template):
    levels = [
        f"a{depth}: &a{depth} {template.replace('@', f'*a{depth - 1}')}" for depth in range(1, 8)
    ]
    return "\n".join(
        ["catalog:", " translators:", "  a0: &a0 x", *(f"  {level}" for level in levels)]
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (build_alias_bomb("[@, @, @, @, @, @]") + "\nname: *a7", "aliases expanded"),
        (build_alias_bomb("{a: @, b: @, c: @, d: @, e: @, f: @}"), "aliases expanded"),
        ("name: x\nseeds: " + "[" * 1000, r"20 levels\s+in .*, line 2"),
        ("name: x\nseeds: " + "[" * 30 + "]" * 30, r"20 levels\s+in .*, line 2"),
        ("name: &a [*a]", "20 levels"),
        ("note: " + "x" * 100_000, "limit of 100,000 bytes"),
        ("name: x\nnli:\n\tsource: a/b", "line 3"),
        ("name: x\nnote: año\n".encode("cp1252"), "line 2.*UTF-8"),
        ("name: x\ndata_seed: !!int one", "data_seed: Input should be a valid integer"),
        ("name: [" + "x, " * 5000 + "]", "name: Input should be a valid string"),
    ],
    ids=range(10),
)
def test_invalid_study_raises_short_message(tmp_path, content, message):
    path = tmp_path / "study.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(UserError, match=message) as raised:
        load_study([path])
    assert len(str(raised.value)) < 1000


def test_override_has_the_same_limits():
    with pytest.raises(UserError, match=r"--config seeds: .*20 levels"):
        parse_overrides(["seeds=" + "[" * 1000])


def test_aliases_and_merge_keys_work(tmp_path):
    path = tmp_path / "study.yaml"
    path.write_text(
        "name: x\nacceptability:\n  corpus: a/b\n"
        "  runs: [&run {encoder: minilm, epochs: 2}, {<<: *run, encoder: mbert}]"
    )
    runs = load_study([path]).sections["acceptability"].runs
    assert [(run.encoder, run.epochs) for run in runs] == [("minilm", 2), ("mbert", 2)]


def test_mistyped_filename_gets_suggestion(tmp_path):
    (tmp_path / "quick.yaml").touch()
    with pytest.raises(UserError, match=r"No such file.*Did you mean .*quick\.yaml"):
        load_study([tmp_path / "quik.yaml"])


def test_oversized_sweep_raises_with_model_count(tmp_path):
    values = list(range(1, 12))
    run = {"encoder": "minilm", "learning_rate": values, "batch_size": values, "seeds": values}
    settings = {"name": "x", "store": str(tmp_path), "acceptability": {"corpus": "nbel/EsCoLA"}}
    settings["acceptability"]["runs"] = [run]
    with pytest.raises(UserError, match=r"6,655 models .* limit of 5,000"):
        plan_study(load_study([], settings))

import json
import subprocess
import sys

import pytest

from crosslingo.translation.quality import compute_quality_scores

TEXTS = {
    "fr": ("Le chat dort sur le tapis, dit-il.", "Le chat dort sur le lit, dit-il."),
    "zh": ("猫在地毯上睡觉。", "猫在床上睡觉。"),
    "th": ("แมวนอนอยู่บนพรม", "แมวนอนอยู่บนเตียง"),
    "hi": ("बिल्ली घर में कालीन पर सो रही है।", "बिल्ली घर में बिस्तर पर सो रही है।"),
}


@pytest.mark.parametrize(
    ("language", "mode", "tokenizer"),
    [
        ("fr", "script", "13a"),
        ("th", "script", "char"),
        ("hi", "script", "intl"),
        ("zh", "paper", "zh"),
        ("hi", "paper", "13a"),
    ],
)
def test_scores_equal_sacrebleus_command_line(language, mode, tokenizer, tmp_path):
    hypothesis, reference = TEXTS[language]
    (tmp_path / "reference").write_text(f"{reference}\n", encoding="utf-8")
    options = ["-m", "bleu", "chrf", "-w", "6", "-tok", tokenizer]
    command = [sys.executable, "-m", "sacrebleu", tmp_path / "reference", *options]
    bleu, chrf = json.loads(
        subprocess.check_output(command, input=f"{hypothesis}\n", encoding="utf-8")
    )
    assert compute_quality_scores([hypothesis], [reference], language, mode) == {
        "bleu": pytest.approx(bleu["score"], abs=1e-5),
        "chrf": pytest.approx(chrf["score"], abs=1e-5),
        "signature": f"BLEU|{bleu['signature']} chrF2|{chrf['signature']}",
    }

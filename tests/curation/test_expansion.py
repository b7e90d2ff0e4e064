import pytest

from crosslingo.curation.expansion import expand_variants
from crosslingo.curation.marks import get_label, split_mark


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        ("Llegó (ayer) Ana.", {"Llegó ayer Ana.", "Llegó Ana."}),
        ("Creo (*de) que sí.", {"*Creo de que sí.", "Creo que sí."}),
        ("Confío *(en) ti.", {"Confío en ti.", "*Confío ti."}),
        ("*(Los) niños juegan.", {"Los niños juegan.", "*Niños juegan."}),
        ("*Llegaron Ana (ayer).", {"*Llegaron Ana ayer.", "*Llegaron Ana."}),
        ("¿(Tú) vienes?", {"¿Tú vienes?", "¿Vienes?"}),
        ("¿*Quién vinieron?", {"*¿Quién vinieron?"}),
        ("Ana {es/*está/?anda} así.", {"Ana es así.", "*Ana está así.", "?Ana anda así."}),
        ("{El niño ~ *los niños} canta.", {"El niño canta.", "*Los niños canta."}),
        ("Creo {Ø/*de} que sí.", {"Creo que sí.", "*Creo de que sí."}),
        ("Ana *{son/sois} alta.", {"*Ana son alta.", "*Ana sois alta."}),
        ("Ana canta/*cantan bien.", {"Ana canta bien.", "*Ana cantan bien."}),
        ("Vino Ana. / *Vinieron Ana.", {"Vino Ana.", "*Vinieron Ana."}),
        ("Vi dos gato*(s).", {"Vi dos gatos.", "*Vi dos gato."}),
        (
            "Ana {es/*son} (muy) alta.",
            {"Ana es muy alta.", "Ana es alta.", "*Ana son muy alta.", "*Ana son alta."},
        ),
    ],
)
def test_expand_variants_assigns_marks(example, expected):
    variants = expand_variants(example)
    assert {variant.mark + variant.text for variant in variants} == expected
    assert not any(variant.review_reasons for variant in variants)


@pytest.mark.parametrize(
    "example",
    [
        "{El/Los} {niño/niños} canta.",
        "(Ayer) Ana vino (ayer).",
        "Vino un niño/*una niña.",
        "Habló con Ana/*por Ana.",
        "Está cansado/*a.",
        "*Le/La vi ayer.",
        "Ana (?) vino.",
        "Ana vino (pasiva)",
        "*(Este es el cuadro) que compró.",
        "他吃/*喝了饭。",
        "Vino {Ana (ayer)/*ellos}.",
        "Ana " + "(muy) " * 40 + "alta.",
    ],
)
def test_expand_variants_flags_ambiguous_notation(example):
    assert all(variant.review_reasons for variant in expand_variants(example))


@pytest.mark.parametrize(
    ("example", "label"),
    [
        *((mark + "Vino.", "acceptable") for mark in ("", "✓", "OK ")),
        *((mark + "Vino.", "unacceptable") for mark in ("*", "**", "* ")),
        *((mark + "Vino.", None) for mark in ("?", "??", "?*", "*?", "#", "%", "(*)", "(?)", "⊗")),
        ("¿Vino?", "acceptable"),
        ("*¿Vino?", "unacceptable"),
        ("?¿Vino?", None),
    ],
)
def test_get_label_maps_marks(example, label):
    mark, text = split_mark(example)
    assert get_label(mark) == label
    assert text in ("Vino.", "¿Vino?")

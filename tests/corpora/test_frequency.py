import pytest

from crosslingo.corpora.frequency import load_frequencies, tokenize_words
from crosslingo.errors import UserError


def test_tokenize_words_folds_case_and_strips_punctuation():
    assert tokenize_words("¿Quién vino, Ángel?", "es") == ["quién", "vino", "ángel"]


def test_wordfreq_ranks_spanish():
    frequencies = load_frequencies("es", None)
    assert frequencies.get_most_frequent(2) == {"de", "la"}
    assert len(frequencies.get_most_frequent(5000)) == 5000
    assert frequencies.name.startswith("wordfreq")


@pytest.mark.parametrize("language", ["gl", "eu", "af", "sw", "not a code"])
def test_load_frequencies_does_not_substitute_a_related_language(language):
    with pytest.raises(UserError, match="Supply a frequency list"):
        load_frequencies(language, None)


@pytest.mark.parametrize(
    "content",
    [
        "De\nla\nárbol\n",
        "árbol 999\nde 20000\nla 1000\n",
        "word,count\nárbol,999\nde,20000\nla,1000\n",
        "árbol;0,5\nde;10,25\nla;2\n",
        "Orden\tFrec.\n 1.\tde\t9,999,518\t65545.55\n 2.\tla\t6,277\t411.48\n3.\tárbol\t999\t1.5\n",
    ],
)
def test_a_list_is_ranked_by_its_counts_or_else_its_order(tmp_path, content):
    path = tmp_path / "list.txt"
    path.write_text(content, encoding="utf-8")
    assert load_frequencies("gl", path).ranked_words == ("de", "la", "árbol")

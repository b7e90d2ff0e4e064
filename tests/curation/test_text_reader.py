import polars as pl
import pytest

from crosslingo.errors import UserError

GRAMMAR = """\
                     Chapter 3
                 Clitics and agreement

As we saw in the last chapter, pronouns lean on the verb, which is shown in
(4) and in many other examples that we discuss later, for instance those in
Chapter 5. The verb is then moved to the front, as can clearly be seen in
(7). This is not all there is to say.

(1)  a.  Lo      vi       ayer.
         CL.3SG  see.PST  yesterday
         'I saw him yesterday.'
     b. *Vi  lo  ayer.
         saw him yesterday
         Intended: 'I saw him yesterday.'
     c. ?? Ayer vi lo. (Ferrer 1988: 394)
(2)  Mi hermana le dio el libro que había
     my sister him give.PST the book that had
     comprado en Lima.
     bought in Lima
     ‘My sister gave him the book.’
(3)  a. Juan vino.12 b. *Juan vinieron.
   This paragraph is prose.

Chapter 4. Adjectives

(4)  a. Es un curso teórico-
        práctico de encuaderna-
        ción. [Ferrer, Los oficios,
        página 12]

                                      41
\f42    Clitics and agreement

     b. El zurriburri {es/*son} así.
"""
EXPECTED_ROWS = [
    ("1a", "Lo vi ayer.", "acceptable"),
    ("1b", "Vi lo ayer.", "unacceptable"),
    ("1c", "Ayer vi lo.", None),
    ("2", "Mi hermana le dio el libro que había comprado en Lima.", "acceptable"),
    ("3a", "Juan vino.", "acceptable"),
    ("3b", "Juan vinieron.", "unacceptable"),
    ("4a", "Es un curso teórico-práctico de encuadernación.", "acceptable"),
    ("4b", "El zurriburri es así.", "acceptable"),
    ("4b", "El zurriburri son así.", "unacceptable"),
]


@pytest.fixture
def curate_text(curate_file):
    return lambda text, language="es", **options: curate_file(
        "grammar.txt", text, language, **options
    )


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_curate_extracts_only_examples(curate_text, encoding, line_end):
    sheet = curate_text(GRAMMAR.replace("\n", line_end).encode(encoding))
    assert sheet.select("number", "text", "label").rows() == EXPECTED_ROWS


def test_rows_have_location_and_rare_words(curate_text):
    sheet = curate_text(GRAMMAR)
    assert sheet["category"].to_list() == ["Clitics and agreement"] * 6 + ["Adjectives"] * 3
    locations = sheet.select("file", "page", "line", "rare_words")
    assert locations.row(0) == ("grammar.txt", "1", "9", None)
    assert locations.row(-1) == ("grammar.txt", "2", "34", "zurriburri")
    assert sheet["reason"].drop_nulls().to_list() == ["marked `??`"]


@pytest.mark.parametrize(
    "printed",
    [
        *(
            f"{prefix}Ana vinieron."
            for prefix in ('"', "“", "'", "•", "°", "²", "+", "2", "x", "H", "¿")
        ),
        'Ana "vinieron ayer.',
        "Ana * vinieron.",
        "Ana1 se lava a sí1 .",
        "Anaj dijo que Evai vio a éli ayer y a ellai/j.",
        "[Ana]S vino ayer.",
        "Lo vemos en (2a) también.",
        "Ana_i dijo que pro_i venía.",
        "*Ana se lavó. (con sentido pasivo)",
        "Ana se lavó. (* con sentido pasivo)",
        "uvas bastante maduras",
        "Ana dijo que",
        "Ana vino.      la otra columna sigue así.",
        "Ana vino.\n     Luego se fue.",
    ],
)
def test_ambiguous_example_is_unlabelled(curate_text, printed):
    sheet = curate_text(f"(1)  Eva ríe.\n(2)  Eva llora.\n(3)  {printed}\n")
    assert sheet["label"].to_list()[:2] == ["acceptable", "acceptable"]
    assert sheet["label"].count() == sheet["reason"].null_count() == 2 < sheet.height


def test_lettered_prose_list_is_unlabelled(curate_text):
    sheet = curate_text(
        "(1) Ana vino.\n\nHay dos reglas:\n a) El verbo manda.\n b) El sujeto no.\n"
    )
    assert sheet["label"].to_list() == ["acceptable", None, None]


def test_conflicting_labels_are_removed(curate_text):
    sheet = curate_text("(1) Ana vino.\n(2) *Ana vino.\n(3) Eva vino.\n")
    assert sheet["label"].to_list() == [None, None, "acceptable"]


@pytest.mark.parametrize(
    "text",
    [
        "1. Ana vino.\n2. *Ana vinieron.\n",
        "1. Ana vino\n2. *Ana vinieron\n",
        "[1a] Ana vino.\n[1b] *Ana vinieron.\n",
        "(3.1)\n(a) Ana vino.\n(b) ∗Ana vinieron.\n",
        "1) a) Ana vino.\nb) *Ana vinieron.\n",
        "(1)\ti.\tAna vino.\n\n\tii.\t*Ana vinieron.\n",
        "(1) Ana\nvino.\n*Ana vinieron.\n",
    ],
)
def test_curate_recognizes_number_formats(curate_text, text):
    sheet = curate_text(text)
    assert sheet.select(pl.col("text").str.strip_chars("."), "label").rows() == [
        ("Ana vino", "acceptable"),
        ("Ana vinieron", "unacceptable"),
    ]


def test_running_header_is_not_a_chapter(curate_text):
    sheet = curate_text(
        "2 El verbo\n\n2.1 El tiempo\n\n(1) Ana vino.\n\n48 Gramática breve\n\n(2) Eva vino.\n\n"
        "3.1 El género\n\n(3) Eva es alta.\n"
    )
    assert sheet["category"].to_list() == ["El verbo", "El verbo", "3"]


def test_chapters_map_to_categories_by_number_or_title(curate_text, tmp_path):
    (tmp_path / "map.csv").write_text("Chapter;Category\n3;Pronouns\nadjectives;Modifiers\n")
    sheet = curate_text(GRAMMAR, categories=tmp_path / "map.csv")
    assert sheet["category"].to_list() == ["Pronouns"] * 6 + ["Modifiers"] * 3


def test_curate_works_without_word_list(curate_text, capsys):
    assert curate_text("(1) Ane etorri da.\n", language="eu")["label"].to_list() == ["acceptable"]
    assert "Rare words are not flagged" in capsys.readouterr().err


def test_curate_rejects_file_without_examples(curate_text):
    with pytest.raises(UserError, match=r"No examples were found in .*grammar\.txt"):
        curate_text("Nothing here but prose.\n")


def test_numbered_headings_separate_groups(curate_text):
    sheet = curate_text(
        "1 Nomen\n\n(1)  Der Hund bellt.\n\n2 Verben\n\n(1)  Die Frau liest.\n\n"
        "Dazu mehr (siehe\nKapitel 3). Dort geht es weiter\n\n(2)  Wir singen gern.\n",
        "de",
    )
    assert sheet["category"].to_list() == ["Nomen", "Verben", "Verben"]
    assert sheet["group"].n_unique() == 3


def test_restarted_numbers_get_separate_groups(curate_text):
    sheet = curate_text("(1)  a. Ana vino.\n     b. Eva vino.\n\n(1)  a. Ana canta.\n")
    assert sheet["group"].rle_id().to_list() == [0, 0, 1]


def test_lowercase_example_after_prose_is_kept_and_reference_is_not(curate_text):
    prose = "The object may also stand further to the left, as we will see in\n"
    sheet = curate_text(
        f"(1) Der Hund bellt.\n\n{prose}(2) and in the other examples that we list after it:\n"
        "(2) weil den Knochen hinter dem Haus der alte Hund seit Stunden sucht\n"
        "    because the bone behind the house the old dog since hours seeks\n",
        "de",
    )
    assert sheet.select("number", pl.col("text").str.slice(0, 8)).rows() == [
        ("1", "Der Hund"),
        ("2", "weil den"),
    ]


def test_wrapped_gloss_and_language_tags_are_excluded_from_sentence(curate_text):
    sheet = curate_text(
        "(1)  Heute hat der Lehrer das Buch    (German)\n"
        "     today has the teacher the book\n     gelesen.\n     read\n"
        "     ‘The teacher read the book today.’\n"
        "(2)  Læreren har læst bogen.    (Danish)\n     teacher.def has read book.def\n",
        "de",
    )
    assert sheet.select("text", "label", "language", "gloss").rows() == [
        (
            "Heute hat der Lehrer das Buch gelesen.",
            "acceptable",
            "de",
            "today has the teacher the book read",
        ),
        ("Læreren har læst bogen.", None, "da", "teacher.def has read book.def"),
    ]


def test_context_in_parentheses_gives_no_labelled_fragment(curate_text):
    sheet = curate_text("(1) (This is the picture) that she bought.\n", "en")
    assert sheet.select("text", "label", "suggested").rows() == [
        ("This is the picture that she bought.", "acceptable", "acceptable"),
        ("That she bought.", None, None),
    ]


@pytest.mark.parametrize(
    ("language", "acceptable", "unacceptable"),
    [
        ("zh", "他已经吃了饭。", "他吃已经了饭。"),
        ("ja", "太郎が本を読んだ。", "太郎が本が読んだ。"),
        ("ko", "철수가 책을 읽었다.", "철수가 책이 읽었다."),
    ],
)
def test_cjk_text_needs_no_tokenizer(curate_text, language, acceptable, unacceptable):
    sheet = curate_text(f"（１）ａ．{acceptable}\n　　ｂ．＊{unacceptable}\n", language)
    assert sheet.select("number", "text", "label").rows() == [
        ("1a", acceptable, "acceptable"),
        ("1b", unacceptable, "unacceptable"),
    ]

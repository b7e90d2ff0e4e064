import pytest

from crosslingo.errors import UserError

GB4E = r"""
Prose with 50\% and a \verb|}| in it. % \ea Not this one. \z
\begin{exe}
  \ex\label{ex:one} \begin{xlist}
    \ex[]{\gll Der B\"ar schl\"{a}ft \emph{drau\ss en}.\\ the bear sleep.\textsc{3sg} outside\\
          \glt `The bear sleeps outside.'}
    \ex[*]{Der B\"ar schlafen drau\ss{}en.}
    \ex \textsuperscript{??}Schlafen tut der B\"ar.
  \end{xlist}
\end{exe}
"""
LANGSCI = r"""
\eal
\ex \gll Der Bär schläft draußen.\\ the bear sleep.\textsc{3sg} outside\\\jambox{(German)}
    \glt `The bear sleeps outside.'\footnote{A note.}
\ex *Der Bär schlafen draußen.
\ex[??]{Schlafen tut der Bär.}
\zl
"""
NESTED_LANGSCI = r"""
\ea \langinfo{German}{Indo-European}{own data}
  \ea \gll Der Bär schläft draußen.\\ the bear sleep.\textsc{3sg} outside\\
      \glt `The bear sleeps outside.'
  \ex[*]{Der Bär schlafen draußen.}
  \ex[??]{Schlafen tut der Bär.}
\z\z
"""
LINGUEX = r"""
\ex. \ag. Der Bär schläft draußen.\\ the bear sleep.\textsc{3sg} outside\\
     `The bear sleeps outside.'
\b. *Der Bär schlafen draußen.
\c. ??Schlafen tut der Bär.

Prose resumes with a fa\c cade.
"""
EXPEX = r"""
\pex[everygla=\it]<bears>
\a \begingl \gla Der Bär schläft draußen. // \glb the bear sleep.\textsc{3sg} outside //
   \glft `The bear sleeps outside.' // \endgl
\a \ljudge{*}Der Bär schlafen draußen.
\a<do> \ljudge{??}Schlafen tut der Bär.
\xe
"""


@pytest.mark.parametrize("source", [GB4E, LANGSCI, NESTED_LANGSCI, LINGUEX, EXPEX])
def test_packages_give_identical_rows(curate_file, source):
    sheet = curate_file("chapter.tex", source)
    assert sheet.select("number", "mark", "text", "label").rows() == [
        ("1a", None, "Der Bär schläft draußen.", "acceptable"),
        ("1b", "*", "Der Bär schlafen draußen.", "unacceptable"),
        ("1c", "??", "Schlafen tut der Bär.", None),
    ]
    assert sheet.select("language", "gloss", "translation").row(0) == (
        "de",
        "the bear sleep.3SG outside",
        "‘The bear sleeps outside.'",
    )


@pytest.mark.parametrize(
    ("item", "expected_text", "expected_label"),
    [
        (r"{}[Das Buch]$_i$ hat er \_$_i$ gelesen.", "Das Buch hat er gelesen.", "acceptable"),
        (r"Was$_i$ hat er [$_{VP}$ t$_i$ gelesen]?", "Was hat er gelesen?", "acceptable"),
        (r"{}[Das Buch]$_\textrm{S}$ ist gut.", "Das Buch ist gut.", "acceptable"),
        (r"[?/*]{Er liest nie gern.}", "Er liest nie gern.", None),
        (r"*Was$_i$ er hat t$_i$ gelesen?", "Was er hat gelesen?", "unacceptable"),
        (
            r"\gll Die Kind-er lach-en.\\ the child-\PL{} laugh-\PL\\",
            "Die Kinder lachen.",
            "acceptable",
        ),
        (r"Er liest eine E-Mail.", "Er liest eine E-Mail.", "acceptable"),
        (
            r"\phantom{*}Er sagt \"`ja\"' dazu.".replace('\\"', '"'),
            "Er sagt „ja“ dazu.",
            "acceptable",
        ),
        (r"[*]{(Heute) er liest.}", "Heute er liest.", "unacceptable"),
        (r"Er liest viel. \hfill \citep[3]{key}", "Er liest viel.", "acceptable"),
        (r"*Lena$_1$ wäscht sich$_2$.", "Lena wäscht sich.", None),
        (r"Lena$_i$ wäscht sie$_{*i}$.", "Lena wäscht sie.", None),
        (r"Er hat \sout{es} es gelesen.", "Er hat es es gelesen.", None),
        (r"Wir essen am \_\_\_ des Königs.", "Wir essen am ___ des Königs.", None),
        (r"\bad{}Er liest nie gern.", r"\bad Er liest nie gern.", None),
        (r"[\dag]{Er liest nie gern.}", "†Er liest nie gern.", None),
        (r"Er liest nie gern. \hfill (* in Bern)", "Er liest nie gern.", None),
        (r"The teacher reads the book.", "The teacher reads the book.", None),
        (r"Er hat das Buch gelesen. \jambox{(Zurich German)}", "Er hat das Buch gelesen.", None),
    ],
)
def test_notation_is_removed_only_where_safe(curate_file, item, expected_text, expected_label):
    sheet = curate_file("chapter.tex", rf"\ea {item} \z")
    assert sheet.select("text", "label").row(0) == (expected_text, expected_label)


@pytest.mark.parametrize(
    "item",
    [
        r"\begin{forest} [S [NP [Er]] [VP [liest.]]] \end{forest}",
        r"\begin{tabular}{ll} Er & liest. \\ \end{tabular}",
        r"S $\to$ NP VP",
        r"Kasusprinzip:\\ Das Subjekt steht im Nominativ.",
    ],
)
def test_tree_table_or_definition_is_one_unlabelled_row(curate_file, item):
    assert curate_file("chapter.tex", rf"\ea {item} \z")["label"].to_list() == [None]


def test_lowercase_grammar_without_word_list_is_labelled(curate_file):
    source = r"""
    \ea \gll ana-ki lumo=ta sere-m.\\ child-{\sc erg} fish={\sc acc} see-{\sc pst}\\
        \glt `The child saw a fish.' (story 3) \z
    \ea \gll ana-ki lumo\\ child-{\sc gen} fish\\ \glt `the child's fish' \z
    """
    assert curate_file("chapter.tex", source, "qaa").select("text", "label").rows() == [
        ("anaki lumota serem.", "acceptable"),
        ("anaki lumo", None),
    ]


@pytest.fixture
def book_directory(tmp_path):
    (tmp_path / "chapters").mkdir()
    files = {
        "main.tex": "\\documentclass{book}\\input{glyphtounicode}\\usepackage{local}\n"
        "\\begin{document}\\include{chapters/verb_forms}\\end{document}\n\\ea Nicht das. \\z",
        "local.sty": r"\newcommand{\bad}[2][*]{#1#2}\def\dk{\jambox{(Danish)}}",
        "chapters/verb_forms.tex": "\\chapter{Verben}\n\\input chapters/part\n"
        "\\iffalse\\ea Auch das nicht. \\z\\fi\n"
        "Text.\\footnote{\\ea Das steht in der Fußnote. \\z}\n\\ea Han læser. \\dk \\z",
        "chapters/part.tex": "\n\\ea \\bad{Er lesen das Buch.} \\z",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    return tmp_path


@pytest.mark.parametrize("entry_point", ["main.tex", "chapters/verb_forms.tex"])
def test_includes_and_user_macros_are_expanded(curate_file, book_directory, entry_point):
    sheet = curate_file(entry_point)
    assert sheet.select("number", "label", "language", "category", "file", "line").rows() == [
        ("1", "unacceptable", "de", "Verben", "part.tex", "2"),
        ("i", "acceptable", "de", "Verben", "verb_forms.tex", "4"),
        ("2", None, "da", "Verben", "verb_forms.tex", "5"),
    ]


def test_all_languages_labels_tagged_examples(curate_file, book_directory):
    assert curate_file("main.tex", all_languages=True)["label"][-1] == "acceptable"


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [
        (r"\ea Er {liest. \z", "`{` has no matching"),
        (r"\ea Er liest.} \z", "`}` has no matching"),
        (r"\ea Er liest.", "the example opened by `.ea` is never closed"),
        (r"\ex Er liest. \ex Sie liest. \xe", "the example opened by `.ex` is never closed"),
        (r"Er liest. \end{exe}", "`.end{exe}` closes no open example"),
        (r"\input{chapter}", "`.input{chapter}` includes a file that is already being read"),
        (r"\input{absent}", "the included file `absent` does not exist"),
        (r"\def\loop{x\loop}\ea \loop \z", "the expansion of `.loop` does not terminate"),
        (r"\def\grow#1{\grow{#1#1}}\grow x", "the expansion of `.grow` does not terminate"),
        ("{" * 300, "braces are nested"),
    ],
)
def test_malformed_latex_reports_file_and_line(curate_file, line, expected_message):
    with pytest.raises(UserError, match=rf"chapter\.tex, line 2: {expected_message}"):
        curate_file("chapter.tex", f"Prose.\n{line}\nMore prose.\n")

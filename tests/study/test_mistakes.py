"""Common configuration errors, and the correction that each error message suggests."""

import pytest

from crosslingo.errors import UserError
from crosslingo.jobs.run import make_result
from crosslingo.store import Store

CORPUS = "corpus: {train: reviews.csv, test: test.csv}"
TWO_CORPORA = "corpora: {a: {train: reviews.csv, test: test.csv}, b: {from: a, train_size: 8}}"


@pytest.fixture(autouse=True)
def write_data(tmp_path):
    labels = {"reviews": ["pos", "neg"] * 20, "test": ["pos", "neg"] * 5}
    labels["scores"] = [f"{index / 7:.2f}" for index in range(40)]
    for name, values in labels.items():
        rows = "".join(f"{name} {index},{label}\n" for index, label in enumerate(values))
        (tmp_path / f"{name}.csv").write_text(f"text,label\n{rows}")


@pytest.mark.parametrize(
    ("section", "expected"),
    [
        ("runs: [{model: minilm}]", "unknown key `model`. Did you mean `encoder`?"),
        ("runs: [{encoder: minilm, lr: 1e-5}]", "Did you mean `learning_rate`?"),
        ("runs: {encoder: minilm}", "runs: expected a list"),
        ("runs: [minilm]", "runs[0]: expected a mapping, `{encoder: ...}`"),
        ("runs: [{encoder: [minilm, mbert]}]", "Add an entry to `runs` for each value."),
        ("runs: [{encoder: minilm, warmup: 500}]", "less than 1, not '500'. (The share of steps"),
        ("language_models: [gpt2]", "expected a mapping, `{model: ...}`"),
        ("comparisons: [[minilm, majority]]", "expected a mapping, `{systems: ...}`"),
        ("comparisons: [{systems: [minilm]}]", "expected at least 2 values, not ['minilm']"),
        ("columns: {text: body}", "or in `classification.corpus` or"),
        ("corpora: [reviews.csv]", "not ['reviews.csv']. (The corpora, by name.)"),
        ("corpora: {train: {from: x, train_size: 0.1}}", "not '0.1'. (Keep this many training"),
        ("corpora: {a: {train: reviews.csv, validation: test.csv}}", "Did you mean `dev`?"),
        ("corpora: {a: {path: data/{language}.csv}}", "Put a path that has braces in quotes"),
        ("corpora: {a: review.csv}", "No such file or directory. Did you mean reviews.csv?"),
        ("corpora: {a: imdb}", "A hub id is written OWNER/NAME."),
        ("corpora: {a: '{lang}.csv'}", "takes only `{language}` and `{split}`"),
        ("corpora: {a: '*.csv'}", "takes only `{language}` and `{split}`"),
        ("corpora: {a: {from: in-domain, languages: [de]}}", "use `filter_languages`"),
    ],
)
def test_planning_error_suggests_the_correction(plan_text, section, expected):
    with pytest.raises(UserError) as error:
        plan_text(f"name: x\nclassification: {{{CORPUS}, {section}}}")
    assert expected in str(error.value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"sentiment: {{{CORPUS}}}", "A task of your own goes under `classification`."),
        (f"classification: {{{TWO_CORPORA}, runs: [{{encoder: minilm}}]}}", "Choose from: a, b."),
        (f"acceptability: {{{CORPUS}}}", "For other labels, use `classification`."),
        (
            "classification: {corpus: {train: reviews.csv, test: test.csv, columns: {body: text}}}",
            "The name that your file uses goes after the colon",
        ),
        (
            "classification: {corpus: {train: scores.csv, test: test.csv}}",
            "The 40 training rows have 40 different labels",
        ),
    ],
)
def test_config_error_is_raised_before_any_model_is_fetched(plan_text, text, expected):
    with pytest.raises(UserError) as error:
        planned_study = plan_text(f"name: x\n{text}")
        store = Store(planned_study.plan.study.store)
        store.freeze_specs(planned_study.specs.values())
        for result_id in planned_study.plan.list_results("read", "split"):
            make_result(store, planned_study.specs[result_id], 1)
    assert expected in str(error.value)

"""Columns that have the same meaning in every table."""

from crosslingo.evaluation.table import Column

METRIC_NAMES = frozendict(accuracy="accuracy", macro_f1="macro-F1", mcc="MCC")
COMMON_COLUMNS = frozendict(
    task=Column(str, "The section of the study: `classification`, `nli` or `acceptability`."),
    run=Column(str, "A system and the corpus that it was trained on, such as `minilm/english`."),
    system=Column(str, "The run's name without its training corpus."),
    kind=Column(
        str,
        "`model` (fine-tuned here), `checkpoint` (fine-tuned elsewhere), `language_model`, "
        "`control` (majority class, character n-grams, hypothesis only) or `human`.",
    ),
    encoder=Column(str, "The pretrained model, or the method of a control."),
    train_on=Column(str, "The training corpus."),
    seed=Column(int, "The random seed of training, or of the choice of few-shot examples."),
    fold=Column(str, "The fold of cross-validation, from 1; `pooled` joins all folds' test rows."),
    corpus=Column(str, "The corpus that the rows belong to."),
    suite=Column(
        str,
        "The rows that are scored: `dev`, `test`, `mismatched`, `gold` or `ood` (out of domain).",
    ),
    language=Column(str, "The language code; `und` where the data does not give one."),
    metric=Column(str, "`accuracy`, `macro_f1` or `mcc` (Matthews correlation coefficient)."),
    mean=Column(float, "The score, averaged over seeds."),
    low=Column(float, "The lower bound of the 95% confidence interval."),
    high=Column(float, "The upper bound of the 95% confidence interval."),
    sd=Column(float, "The standard deviation over seeds."),
    approximate=Column(bool, "Whether the interval rests on too few independent groups of rows."),
    interval_covers=Column(
        str, "The variation that the interval covers: `examples`, or `examples and seeds`."
    ),
    n=Column(int, "The number of rows."),
    seeds=Column(int, "The number of seeds that have a score."),
    p_value=Column(float, "The two-sided p-value."),
    conclusion=Column(
        str,
        "`different` if `p_holm` is below 0.05; `equivalent` if the difference is shown to be "
        "within `equivalence_margin`; `insufficient_seeds` if a trained run has one seed; "
        "otherwise `inconclusive`.",
    ),
    run_a=Column(str, "The first run of a comparison."),
    run_b=Column(str, "The second run of a comparison."),
    detectable_difference=Column(
        float,
        "For an inconclusive test, the smallest true difference that it would find four times in "
        "five; empty if the rows or seeds are too few to find any.",
    ),
    limited_by=Column(
        str, "For an inconclusive test, what is best doubled: `seeds` or `test_rows`."
    ),
    confounds=Column(
        str,
        "Other causes of a difference: unequal training rows, steps or language shares, and "
        "labelled data that an encoder has already seen.",
    ),
    p_holm=Column(float, "The p-value after Holm's correction for the tests of its family."),
)


def define_columns(*names: str, **specific_columns: Column) -> dict[str, Column]:
    """Order columns by the space-separated `names`. `specific_columns` defines uncommon ones."""
    definitions = COMMON_COLUMNS | specific_columns
    return {name: definitions[name] for name in " ".join(names).split()}

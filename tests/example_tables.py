"""Synthetic tables with the declared columns, for tests that need no trained model."""

import random
from collections import defaultdict
from itertools import combinations, product

import polars as pl

from crosslingo.catalog.languages import get_language, load_languages
from crosslingo.evaluation.registry import load_tables
from crosslingo.files import write_text
from crosslingo.report.page.render import write_page

LANGUAGES = list(
    dict.fromkeys(
        [
            *("en", "de", "fr", "ar", "zh", "sw"),
            *load_languages(),
            *(f"q{first}{second}-Latn" for first, second in product("abcdefghijk", repeat=2)),
        ]
    )
)
MARKUP = r"</script><script>window.injected=1</script> =1+1 \input{x} $\frac$"
ARABIC = "NASA أطلقت مركبة جديدة إلى الفضاء."
TASKS = {
    "classification": ("Classification", "macro_f1", "text", "health, politics, sports"),
    "nli": ("Inference", "accuracy", "premise, hypothesis", "contradiction, entailment, neutral"),
    "acceptability": ("Acceptability", "mcc", "text", "acceptable, unacceptable"),
}
COVERAGE = {"interval_covers": "examples and seeds"}


def build_table(table_name, /, *rows, **shared_values):
    """Build a table from dicts. `shared_values` is merged into `rows`; other columns are null."""
    schema = load_tables()[table_name].schema
    rows = [shared_values | row for row in rows]
    assert {key for row in rows for key in row} <= schema.keys()
    return pl.from_dicts(rows, schema=schema)


def build_task_table(*tasks):
    columns = ("title", "metric", "inputs", "labels")
    rows = [{"task": task, **dict(zip(columns, TASKS[task], strict=True))} for task in tasks]
    return build_table("tasks", *rows)


def build_study(*tasks, encoder_count=2, corpus_count=2, language_count=4):
    """Build the common tables and the task-specific tables for `tasks`."""
    rows = defaultdict(list)
    rng = random.Random(0)
    languages = LANGUAGES[:language_count]
    corpora = ["english", "mixed", *(f"corpus-{index}" for index in range(corpus_count))]
    corpora = corpora[:corpus_count]
    encoders = ["minilm", "xlm-r-base", *(f"encoder-{index}" for index in range(encoder_count))]
    for task in tasks:
        runs = [
            {"task": task, "run": f"{system}/{corpus}", "system": system, "encoder": system}
            | {"train_on": corpus, "kind": "control" if system == "majority" else "model"}
            | {"mean": 0.33 if system == "majority" else rng.uniform(0.5, 0.75), "seeds": 3}
            for system in [*encoders[:encoder_count], "majority"]
            for corpus in corpora
        ]
        for name, row in _generate_common_rows(task, runs, corpora, languages, rng):
            rows[name].append(row)
        for name, row in TASK_GENERATORS[task](task, runs, corpora, languages, rng):
            rows[name].append(row)
    rows["languages"] = [vars(get_language(code)) | {"language": code} for code in languages]
    rows["provenance"] = [{"item": "study", "value": "example"}]
    rows["provenance"].append({"item": "source_language", "value": "en"})
    rows["cost"] = [
        {"stage": stage, "result": stage, "seconds": seconds, "attempts": 2, "device": "cpu"}
        for stage, seconds in (("train", 540.0), ("predict", 60.0), ("total", 600.0))
    ]
    tables = {name: pl.from_dicts(rows[name], schema=load_tables()[name].schema) for name in rows}
    return tables | {"tasks": build_task_table(*tasks)}


def _build_interval_columns(column, value, half_width=0.02):
    return {column: value, "low": value - half_width, "high": value + half_width, **COVERAGE}


def _get_main_suite(task, corpora):
    corpus, suite = ("gold", "gold") if task == "nli" else (corpora[-1], "test")
    return {"task": task, "corpus": corpus, "suite": suite, "metric": TASKS[task][1]}


def _generate_common_rows(task, runs, corpora, languages, rng):
    main_suite = _get_main_suite(task, corpora)
    for corpus in corpora:
        codes = ["en"] if corpus == "english" else languages
        sizes = {"train_rows": 7000, "dev_rows": 1000, "test_rows": 2000}
        splitting = {"splitting": "predefined", "origin": f"{corpus}.tsv"}
        if task == "acceptability":
            splitting |= {"splitting": "cross-validated", "folds": 5}
        yield (
            "corpora",
            {"task": task, "corpus": corpus, "languages": " ".join(codes)} | sizes | splitting,
        )
    for run in runs:
        yield "systems", run
        for suite in [main_suite] + [
            main_suite | {"corpus": name, "suite": "test"}
            for name in corpora
            if name != main_suite["corpus"]
        ]:
            mean = run["mean"] + (suite != main_suite) * rng.uniform(0, 0.1)
            yield (
                "summary",
                run
                | suite
                | _build_interval_columns("mean", mean)
                | {"n": 2000, "models": 3, "failed": 0},
            )
        for seed, epoch in product(range(3), (1, 2, 3)) if run["kind"] == "model" else ():
            curve = {"loss": 1 / epoch, "dev_score": run["mean"] - rng.random() / 10 / epoch}
            yield (
                "learning_curves",
                run | curve | {"seed": seed, "epoch": epoch, "chosen": epoch == 3},
            )
        yield "errors", run | {"text": ARABIC, "language": "ar", "label": "a", "predicted": "b"}
        if task != "acceptability":
            average = _build_interval_columns("mean", run["mean"]) | {"languages": len(languages)}
            yield "same_language_average", run | main_suite | average
            for language in languages:
                score = _build_interval_columns("mean", run["mean"] + rng.gauss(0, 0.05), 0.03)
                yield "by_language", run | main_suite | score | {"language": language}
    for index, (run_a, run_b) in enumerate(combinations(runs, 2)):
        difference = run_a["mean"] - run_b["mean"]
        comparison = main_suite | _build_interval_columns("difference", difference, 0.03)
        comparison |= {"run_a": run_a["run"], "run_b": run_b["run"], "family": "implied"}
        comparison |= {"conclusion": "different", "p_holm": 0.004}
        if abs(difference) < 0.03:
            comparison |= {"conclusion": "inconclusive", "p_holm": 0.4}
            comparison |= {"detectable_difference": 0.043, "limited_by": "seeds"}
        if index == 0:
            comparison |= {"family": "declared", "description": "Does mixed training help?"}
            comparison |= {"confounds": "`mixed` has 4 times the training rows of `english`."}
        yield "comparisons", comparison


def _generate_size_rows(task, runs, corpora, languages, rng):
    for (size_parameter, system, sizes), kind in (
        (("train_size", "minilm", (50, 200, 700)), "model"),
        (("train_size", "char-ngram", (50, 200, 700)), "control"),
        (("num_fewshot", "gpt2", (0, 4, 16)), "language_model"),
    ):
        for index, size in enumerate(sizes):
            point = {"by": size_parameter, "system": system, "size": size, "kind": kind}
            score = _build_interval_columns(
                "mean", 0.3 + index * (0.05 if kind == "control" else 0.15)
            )
            yield "size_curves", _get_main_suite(task, corpora) | point | score


def _generate_grid_rows(task, runs, corpora, languages, rng):
    bleu = {language: rng.uniform(10, 45) for language in languages[1:]}
    for language, score in bleu.items():
        scores = {"language": language, "bleu": score, "chrf": score + 20}
        yield "translation_quality", scores | {"translator": "nllb-200"}
        yield from (("quality_accuracy", run | scores) for run in runs)
    for corpus, split, pair in product(
        corpora[1:], ("train", "dev", "test"), product(languages, repeat=2)
    ):
        keys = {"task": task, "corpus": corpus, "split": split, "count": rng.randrange(80, 120)}
        yield (
            "pair_distribution",
            keys | {"premise_language": pair[0], "hypothesis_language": pair[1]},
        )
    families, scripts = (
        {getattr(get_language(code), grouping) for code in languages}
        for grouping in ("family", "script")
    )
    for run in runs:
        keys = run | _get_main_suite(task, corpora)
        for grouping, labels in (
            ("language", languages),
            ("family", families),
            ("script", scripts),
        ):
            for premise, hypothesis in product(sorted(labels), repeat=2):
                accuracy = run["mean"] + 0.06 * (premise == hypothesis) + rng.gauss(0, 0.02)
                cell = {"by": grouping, "premise": premise, "hypothesis": hypothesis, "n": 5010}
                yield "grid_mean", keys | cell | _build_interval_columns("accuracy", accuracy)
        for language in languages if run["kind"] == "model" else ():
            exposure = "unseen" if run["train_on"] == "english" and language != "en" else "trained"
            if (run["train_on"], language) == (corpora[-1], "de"):
                exposure = "held out"
            score = _build_interval_columns("accuracy", run["mean"] + rng.gauss(0.06, 0.02))
            yield "transfer", keys | score | {"language": language, "exposure": exposure}
            yield (
                "position",
                keys
                | _build_interval_columns("difference", rng.gauss(0, 0.01))
                | {"language": language},
            )


def _generate_phenomenon_rows(task, runs, corpora, languages, rng):
    suite = _get_main_suite(task, corpora)
    slices = {
        "category": ["agreement", "binding", "clitics", "islands", "word order"],
        "subtype": ["ser and estar", "gender"],
        "length": ["1-4", "5-8", "9+"],
    }
    annotators = {"task": task, "run": "annotators' mean", "kind": "human", "mean": 0.8}
    yield "human_agreement", suite | {"annotator": "mean", "mcc": 0.8}
    for slice_column, values in slices.items():
        for value in values:
            size = rng.randrange(50, 500)
            keys = suite | {"by": slice_column, "value": value, "n": size}
            yield "corpus_statistics", keys | {"sentences": size, "share": size / 2000}
            for run in [*runs, annotators]:
                yield (
                    "phenomena",
                    run
                    | keys
                    | _build_interval_columns("score", run["mean"] + rng.gauss(0, 0.05), 0.06),
                )
    for run, category in product(runs, (None, "causative", "wh_island")):
        score = _build_interval_columns("accuracy", run["mean"] + rng.uniform(0.1, 0.2))
        yield "minimal_pairs", run | suite | score | {"category": category, "n": 1000}


TASK_GENERATORS = {
    "classification": _generate_size_rows,
    "nli": _generate_grid_rows,
    "acceptability": _generate_phenomenon_rows,
}


def nullify_floats(tables, share):
    """Replace a seeded `share` of the floats with null, and a fifth of those with NaN."""
    rng = random.Random(0)

    def nullify_value(value):
        if rng.random() >= share:
            return value
        return float("nan") if rng.random() < 0.2 else None

    return {
        name: table.with_columns(
            pl.Series(column.name, map(nullify_value, column), pl.Float64)
            for column in table.select(pl.selectors.float())
        )
        for name, table in tables.items()
    }


def write_tables(tables, results_directory):
    (results_directory / "tables").mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.write_parquet(results_directory / "tables" / f"{name}.parquet")


def render_page(tables, results_directory):
    """Write `tables` and a page without figures, and return its HTML."""
    write_tables(tables, results_directory)
    write_text(results_directory / "figures/captions.json", "[]")
    write_page(results_directory)
    return (results_directory / "report.html").read_text(encoding="utf-8")

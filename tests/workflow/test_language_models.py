import json
import re
from collections import Counter

import polars as pl
import pytest
import torch
from fake_endpoint import serve_endpoint
from llama_server import SERVER_PATH, convert_to_gguf, find_free_port, run_llama_server
from projects import CUES, NOUNS, VERBS, sample_sentences, wait_for_output, wait_until
from tiny_language_models import CHAT_MODEL, create_language_model, download_model

from crosslingo.errors import UserError
from crosslingo.jobs.endpoint_usage import write_endpoint_usage

WORDS = [*NOUNS, *VERBS, *CUES.values(), "the"]


def get_mean(tables, run, corpus="in-domain", metric="accuracy"):
    return tables["summary"].filter(run=run, corpus=corpus, metric=metric)["mean"].item()


def judge_by_cue(message):
    """Correct for a template that asks `Good?`, and inverted for any other."""
    if "poet" in message:
        return "It depends."
    return "Yes" if ("surely" in message) == ("Good?" in message) else "No"


def test_endpoint_sweep_is_selected_on_dev_and_unparsed_replies_are_incorrect(new_project):
    with serve_endpoint(judge_by_cue) as server:
        tables = new_project.make_tables(f"""
            name: small
            acceptability:
              corpus: judged.tsv
              folds: 2
              language_models:
                - model: org/judge
                  method: prompt
                  endpoint: {server.url}
                  template: ["{{sentence}} Bad?", {{text: "{{text}} Good?", name: good}}]
                  request_options: {{temperature: 0.5, logprobs: false}}
        """)
    sentences = pl.read_csv(new_project.directory / "judged.tsv", separator="\t")["sentence"]
    unparsed_count = sentences.str.contains("poet").sum()
    assert get_mean(tables, "judge") == pytest.approx(1 - unparsed_count / len(sentences))
    assert tables["unanswered"].select("predictions", "unparsed").rows() == [(160, unparsed_count)]
    assert set(tables["sweeps"].filter("chosen")["setting"]) == {"template=good"}
    assert len(server.bodies) == 2 * len(sentences)
    assert (server.bodies[0]["temperature"], server.bodies[0]["logprobs"]) == (0.5, False)


def test_estimate_equals_requests_and_examples_are_training_rows(new_project, tmp_path):
    with serve_endpoint(lambda message: "Maybe") as server:
        study = f"""
            name: small
            seeds: [1, 2]
            nli:
              corpus: {{train: train.tsv, test: mismatched.tsv, dev: matched.tsv}}
              language_models:
                - {{model: m, method: prompt, endpoint: "{server.url}", num_fewshot: [0, 3]}}
        """
        new_project.study_path.write_text(study)
        planned_study = new_project.plan_study()
        plan = new_project.make_results(
            until=planned_study.specs[planned_study.plan.endpoint_results[0]].stage
        )
        initial_request_count = len(server.bodies)
        with new_project.activate():
            (path,) = write_endpoint_usage(plan, new_project.store, tmp_path / "estimate.tsv")
        tables = new_project.make_tables()
    estimate = pl.read_csv(path, separator="\t")
    assert (initial_request_count, estimate["requests"].item(), len(server.bodies)) == (
        36,
        2 * 36,
        3 * 36,
    )
    assert tables["size_curves"]["size"].to_list() == [0, 3]

    training_rows = pl.read_csv(new_project.directory / "train.tsv", separator="\t")
    examples = {json.dumps(body["messages"][:-1]) for body in server.bodies[initial_request_count:]}
    assert len(examples) == 2
    for messages in map(json.loads, examples):
        assert Counter(turn["content"] for turn in messages[1::2]) == Counter(
            ["Yes", "Maybe", "No"]
        )
        premises = [re.match("Premise: (.*)", turn["content"])[1] for turn in messages[::2]]
        assert set(premises) <= set(training_rows["premise"])


def test_local_models_score_minimal_pairs_by_log_probability(new_project):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    directory = create_language_model(new_project.directory, "gpt2", WORDS)
    sentences = sample_sentences(60, seed=1)
    pairs = {
        "sentence_good": sentences[:30],
        "sentence_bad": [f"{text[4:]} the" for text in sentences[30:]],
    }
    pl.DataFrame(pairs).write_ndjson(new_project.directory / "pairs.jsonl")
    tables = new_project.make_tables("""
        name: small
        acceptability:
          corpora:
            judged: {path: judged.tsv, folds: 2}
            pairs: {test: pairs.jsonl}
          language_models:
            - {model: ./tiny-gpt2, method: likelihood}
            - {model: ./tiny-gpt2, method: prompt}
    """)
    model = AutoModelForCausalLM.from_pretrained(directory)
    tokenizer = AutoTokenizer.from_pretrained(directory)

    def compute_loss(sentence):
        ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer.encode(sentence)]])
        return model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)

    is_correct_by_pair = [
        compute_loss(acceptable_text) < compute_loss(unacceptable_text)
        for acceptable_text, unacceptable_text in zip(*pairs.values(), strict=True)
    ]
    overall_rows = tables["minimal_pairs"].filter(pl.col("category").is_null())
    accuracy = overall_rows.filter(run="tiny-gpt2+likelihood/judged")["accuracy"].item()
    assert 0 < sum(is_correct_by_pair) < 30 and accuracy == pytest.approx(
        sum(is_correct_by_pair) / 30
    )
    assert tables["thresholds"]["fold"].cast(int).to_list() == [1, 2]
    assert tables["unanswered"].filter(run="tiny-gpt2+prompt")["predictions"].to_list() == [160, 60]


def test_translate_test_reuses_the_model_on_translated_rows(new_project):
    """German cue words are permuted, so predictions are correct only after translation."""
    to_german = {"surely": "maybe", "maybe": "never", "never": "surely"}
    to_english = {german: english for english, german in to_german.items()}
    rows = pl.read_csv(new_project.directory / "mismatched.tsv", separator="\t")
    rows.with_columns(
        pl.col("hypothesis").str.replace_many(to_german) + " de", pl.col("premise") + " de"
    ).write_csv(new_project.directory / "german.tsv", separator="\t")
    failing_text = f"{rows['premise'][0]} de"

    def translate_message(message):
        text = re.search("German: (.*)\nEnglish:", message)[1]
        if text == failing_text:
            return "Sorry, I cannot help with that."
        return " ".join(to_english.get(word, word) for word in text.split()[:-1])

    with serve_endpoint(translate_message) as server:
        tables = new_project.make_tables(f"""
            name: small
            seeds: 1
            catalog:
              translators:
                llm: {{engine: language-model, model: m, endpoint: "{server.url}"}}
            nli:
              translators: [llm]
              corpora:
                english: {{train: train.tsv, matched: matched.tsv, language: en}}
                german: {{test: german.tsv, language: de}}
              runs:
                - &run {{encoder: ./encoder, epochs: 3, batch_size: 8, learning_rate: 2e-3}}
                - {{<<: *run, translate_test: true}}
        """)
    assert get_mean(tables, "encoder/english", "german") == 0
    assert get_mean(tables, "encoder+translate-test/english", "german") == 1
    untranslated_counts = tables["accounts"].filter(
        pl.col("reason").str.contains("left untranslated")
    )
    assert untranslated_counts["rows"].to_list() == [3]
    assert len(new_project.plan_study().plan.list_results("train")) == 1


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("method: likelihood", "judges acceptability"),
        ("method: likelihood, num_fewshot: 4", "`num_fewshot` needs `method: prompt`"),
        ("method: prompt, template: '{premis}'", "Did you mean `premise`"),
        ("method: prompt, template: 'Label?'", "omits the row"),
        ("method: prompt, concurrency: 2", "`concurrency` needs an `endpoint`"),
        ("method: prompt, endpoint: 'localhost:8000'", "write a URL"),
        ("method: prompt, endpoint: 'http://me:s3cret@127.0.0.1'", "no credentials"),
        ("method: prompt, endpoint: 'http://127.0.0.1', api_key_variable: s3cret", "never the key"),
    ],
)
def test_invalid_entry_raises_without_echoing_secrets(new_project, entry, message):
    source = "corpus: {train: train.tsv, matched: matched.tsv}"
    new_project.study_path.write_text(
        f"name: a\nnli: {{{source}, language_models: {{model: a/b, {entry}}}}}"
    )
    with pytest.raises(UserError, match=message) as raised:
        new_project.plan_study()
    assert "s3cret" not in str(raised.value)


@pytest.mark.slow
@pytest.mark.skipif(not SERVER_PATH, reason="needs llama.cpp's llama-server on the PATH")
def test_study_resumes_after_real_server_restart_without_repeating_requests(new_project, tmp_path):
    model_path, port, row_count = tmp_path / "model.gguf", find_free_port(), 36
    convert_to_gguf(download_model(CHAT_MODEL), model_path)
    new_project.study_path.write_text(f"""
        name: small
        nli:
          corpus: {{test: mismatched.tsv, train: train.tsv, dev: matched.tsv}}
          language_models:
            - model: smollm2
              method: prompt
              endpoint: http://127.0.0.1:{port}/v1
              num_fewshot: 3
              seeds: 1
              max_output_tokens: 4
              concurrency: 2
              retries: 1
    """)

    def count_cached_replies():
        paths = new_project.store.root.glob("cache/predictions/smollm2-*/*.log")
        return sum(path.read_bytes().count(b"\n") for path in paths)

    def read_requests(log_name):
        return re.findall(r'request: +(\{.*"messages".*)', (tmp_path / log_name).read_text())

    with run_llama_server(model_path, port, tmp_path / "first.log") as server:
        process = new_project.start_snakemake()
        wait_until(lambda: count_cached_replies() >= row_count // 2 or process.poll() is not None)
        server.kill()
        output = wait_for_output(process, fails=True)
    assert f"needs {row_count} requests" in output and "server is running" in output
    remaining_count = row_count - count_cached_replies()
    assert 0 < remaining_count <= row_count // 2

    with run_llama_server(model_path, port, tmp_path / "second.log"):
        assert f"needs {remaining_count} requests" in new_project.run_snakemake()
    assert len(read_requests("second.log")) == remaining_count
    assert count_cached_replies() == row_count
    assert new_project.read_table("unanswered")["share"].item() < 0.5

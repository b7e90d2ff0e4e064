"""`crosslingo check`."""

from crosslingo.store.estimates import read_estimate


def test_check_estimates_each_job_and_the_size_of_the_model(new_project):
    new_project.edit_study(lambda study: study["nli"]["corpora"]["mixed"].update(languages=["en"]))
    output = new_project.run_crosslingo("check")
    assert "FAILED" not in output and "The study will take about" in output
    estimate, store = read_estimate(new_project.store.root, "small"), new_project.store
    unfinished_ids = {
        result_id
        for result_id in new_project.plan_study().specs
        if not store.is_finished(result_id)
    }
    assert set(estimate.results) == unfinished_ids
    (model_id,) = new_project.make_results(until="train").list_results("train")
    actual_bytes = sum(path.stat().st_size for path in store.root.glob("train/*/*.safetensors"))
    assert 0.95 < estimate.results[model_id].disk_bytes / actual_bytes < 1.05


def test_check_reports_every_error_and_translates_nothing(new_project):
    gold_path = new_project.directory / "gold.tsv"
    gold_path.write_text(gold_path.read_text().replace("neutral", "perhaps"))
    new_project.edit_run(encoder="nobody/no-such-model")
    failures = [
        line
        for line in new_project.run_crosslingo("check", fails=True).splitlines()
        if "FAILED" in line
    ]
    assert sorted(line.split()[1] for line in failures) == ["data", "models"]
    assert not new_project.read_requests()

import pytest


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ("acceptability: {corpus: judged.tsv, frequency_list: list.txt}", "holds no words"),
        ("  annotations: sheets", "There is no key for these sheets"),
    ],
)
def test_invalid_report_input_is_rejected_before_any_job(new_project, section, message):
    (new_project.directory / "list.txt").write_text("1\n2\n")
    (new_project.directory / "sheets").mkdir()
    (new_project.directory / "sheets/de-1.csv").write_text(
        "item,answer,machine_help\nde-1-xabcd-1,e,no\n"
    )
    new_project.study_path.write_text(new_project.study_path.read_text() + section)
    assert message in new_project.run_snakemake(fails=True)
    assert not any(map(new_project.store.is_finished, new_project.plan_study().specs))

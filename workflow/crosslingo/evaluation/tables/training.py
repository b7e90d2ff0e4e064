"""Training curves, and the settings selected on dev."""

from collections.abc import Iterator

from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.table import Column, Row, Topic, declare_table

VALIDATION_SET_NAMES = frozendict(dev="dev", test="the other half", ood="out-of-domain dev")
SETTING = Column(str, "The values of the keys that the run sweeps over.")


@declare_table(
    "sweeps",
    title="Sweeps",
    topic=Topic.TRAINING,
    row="setting of a sweep",
    description=(
        "A sweep chooses the setting with the most seeds that did not collapse, and among those "
        "the best dev score. A sweep with a failed model chooses none."
    ),
    columns=define_columns(
        "task run fold chosen_on setting dev_score chosen",
        chosen_on=Column(str, "The validation rows."),
        setting=SETTING,
        dev_score=Column(float, "The leading metric on the validation rows, averaged over seeds."),
        chosen=Column(bool, "Whether this setting is the one that is tested."),
    ),
)
def compute_sweeps(evaluation: Evaluation) -> Iterator[Row]:
    selection = evaluation.selection
    for key, candidates in selection.sweeps.items():
        systems_by_setting = {system.setting: system for system in candidates}
        requests = [evaluation_set.request for evaluation_set in candidates[0].evaluation_sets]
        has_selection = not selection.find_failed_candidate(key)
        for name in dict.fromkeys(request.selection for request in requests):
            for setting, rank in selection.rank_settings(key, name).items():
                yield {
                    **key._asdict(),
                    "chosen_on": VALIDATION_SET_NAMES[name],
                    "setting": setting,
                    "dev_score": rank.validation_score,
                    "chosen": has_selection
                    and selection.is_selected(systems_by_setting[setting], name),
                }


@declare_table(
    "learning_curves",
    title="Training curves",
    topic=Topic.TRAINING,
    row="model and epoch",
    description="The training loss and the dev score after each pass over the training rows.",
    columns=define_columns(
        "task run setting seed fold epoch loss metric dev_score chosen",
        setting=SETTING,
        epoch=Column(int, "The epoch, from 1."),
        loss=Column(float, "The mean training loss."),
        dev_score=Column(float, "The score on dev."),
        chosen=Column(bool, "Whether this epoch is the best on dev."),
    ),
)
def compute_learning_curves(evaluation: Evaluation) -> Iterator[Row]:
    for system in evaluation.plan.systems:
        if training := evaluation.results.read_training(system):
            for epoch in training.epochs:
                yield {
                    **system.model_dump(include={"task", "run", "setting", "seed", "fold"}),
                    "epoch": epoch.epoch,
                    "loss": epoch.loss,
                    "metric": evaluation.plan.sections[system.task].task.metrics[0],
                    "dev_score": epoch.scores["dev"],
                    "chosen": epoch.epoch == training.best_epochs.get("dev"),
                }

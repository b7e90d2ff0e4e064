"""The card of an exported model."""

import polars as pl
from huggingface_hub import ModelCard, ModelCardData

from crosslingo.report.formatting import METRIC_NAMES
from crosslingo.store import Store
from crosslingo.study.plan import Plan, System
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.metadata import RowsMetadata, TrainMetadata
from crosslingo.study.specs.sources import DownloadSpec
from crosslingo.study.specs.systems import TrainSpec

TEMPLATE = """\
---
{{ card_data }}
---

# {{ system.run }}

{{ "`%s`" % hub_id if hub_id else "A local encoder" }}, fine-tuned by crosslingo on \
{{ "{:,}".format(row_count) }} rows of {{ "fold %d of " % system.fold if fold_is_used }}the corpus \
`{{ system.train_on }}`.
It reads a {{ input_names|join(" and a ") }}, and predicts one of: `{{ labels|join("`, `") }}`.

{% if epoch -%}
These are the weights after epoch {{ epoch.epoch }} of {{ hyperparameters.epochs }}, \
the best on dev ({{ metric }} {{ "%.3f" % epoch.scores.dev }}).
Dev selected the epoch, so quote the test scores of the study `{{ study }}`.
{%- else -%}
This model was trained on all labelled rows, so it has no test score of its own. The study \
`{{ study }}` reports the scores of models that were trained in the same way on the training rows.
{%- endif %}

```json
{{ hyperparameters.model_dump_json(indent=2) }}
```

## Licences and credit

- The terms of the encoder and of the training data apply.
{%- for licence in licences %}
- {{ licence }}
{%- endfor %}
"""


def create_model_card(
    system: System, trained_model: ArtifactRef, plan: Plan, store: Store
) -> ModelCard:
    """Describe `trained_model`: that of `system`, or the final model of its run."""
    spec = store.read_spec(trained_model.result_id)
    assert isinstance(spec, TrainSpec) and system.train_on
    encoder = store.read_spec(spec.encoder.result_id)
    assert isinstance(encoder, DownloadSpec)
    hub_id = encoder.origin if isinstance(encoder.origin, str) else None
    section = plan.sections[system.task]
    metadata = store.read_metadata(trained_model, TrainMetadata)
    best_epoch = metadata.best_epochs.get("dev")

    rows = pl.scan_parquet([store.get_path(file) for file in spec.training_rows], glob=False)
    columns = rows.collect_schema().names()
    input_columns = [name for name in ("text", "text_pair") if name in columns]
    codes = rows.select(pl.col("^(pair_)?language$")).unique().unpivot().collect()["value"]
    # The hub lists languages without a script or a region.
    languages = sorted({code.partition("-")[0] for code in codes.drop_nulls()})
    return ModelCard.from_template(
        ModelCardData(
            library_name="transformers",
            pipeline_tag="text-classification",
            base_model=hub_id,
            language=languages or None,
        ),
        template_str=TEMPLATE,
        system=system,
        hub_id=hub_id,
        row_count=rows.select(pl.len()).collect().item(),
        fold_is_used=bool(system.fold and spec.validation_sets),
        input_names=[
            section.task.column_names.get(name, name)
            for name in input_columns[spec.second_text_only :]
        ],
        labels=store.read_metadata(spec.training_rows[0], RowsMetadata).labels,
        epoch=best_epoch and metadata.epochs[best_epoch - 1],
        hyperparameters=spec.hyperparameters,
        metric=METRIC_NAMES[spec.hyperparameters.metric],
        study=plan.study.name,
        licences=section.corpora[system.train_on].licences,
    )

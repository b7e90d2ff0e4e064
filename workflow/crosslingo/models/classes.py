"""Matching the classes of an already fine-tuned model to a study's labels."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from crosslingo.errors import UserError, suggest_name


def match_classes(directory: Path, labels: Sequence[str], mapping: Mapping[str, str]) -> list[int]:
    """Return the index in `labels` of each of the model's classes."""
    classes = read_class_names(directory)
    label_indices = {label.casefold(): index for index, label in enumerate(labels)}
    for name, label in mapping.items():
        if name.casefold() not in map(str.casefold, classes):
            raise UserError(
                f"{directory}: `labels` maps `{name}`, which is not one of the model's classes. "
                + suggest_name(name, classes)
            )
        if label.casefold() not in label_indices:
            raise UserError(
                f"{directory}: `labels` maps `{name}` to `{label}`, which is not one of the task's "
                f"labels. {suggest_name(label, labels)}"
            )
    label_by_class = {name.casefold(): label.casefold() for name, label in mapping.items()}
    mapped_names = [label_by_class.get(name.casefold(), name.casefold()) for name in classes]
    if len(classes) < len(labels):
        raise UserError(
            f"{directory}: the model has {len(classes)} classes ({', '.join(classes)}), too few to "
            f"tell {', '.join(labels)} apart. Choose a model that was fine-tuned on this task."
        )
    if set(mapped_names) != set(label_indices):
        example = ", ".join(
            f"{class_name}: {labels[min(class_index, len(labels) - 1)]}"
            for class_index, class_name in enumerate(classes)
        )
        raise UserError(
            f"{directory}: the model's classes ({', '.join(classes)}) do not match the labels "
            f"({', '.join(labels)}). Look up what each class means in the model's card and say so "
            f"in the study, in this form: `labels: {{{example}}}`."
        )
    return [label_indices[name] for name in mapped_names]


def read_class_names(directory: Path) -> list[str]:
    path = directory / "config.json"
    try:
        config = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise UserError(f"{path}: {error}. Name a directory that Transformers saved.") from error
    # Transformers omits its default names from the file.
    name_by_index = config.get("id2label") or {
        class_index: f"LABEL_{class_index}" for class_index in range(config.get("num_labels", 2))
    }
    return [str(name_by_index[index]) for index in sorted(name_by_index, key=int)]

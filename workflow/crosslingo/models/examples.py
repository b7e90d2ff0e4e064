"""The input of training and prediction, for any task."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Examples:
    """Texts or pairs of texts. `label` holds class indices."""

    text: list[str]
    text_pair: list[str] | None = None
    label: np.ndarray | None = None

    @property
    def text_columns(self) -> list[list[str]]:
        return [self.text] if self.text_pair is None else [self.text, self.text_pair]

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, rows: slice) -> "Examples":
        return Examples(
            self.text[rows],
            None if self.text_pair is None else self.text_pair[rows],
            None if self.label is None else self.label[rows],
        )

"""Definitions of technical terms, each shown in the part of the page that first uses it."""

import re
from importlib.resources import files

import yaml


class Glossary:
    def __init__(self) -> None:
        text = (files(__package__) / "glossary.yaml").read_text(encoding="utf-8")
        self._undefined_terms = yaml.safe_load(text)

    def pop_definitions(self, html: str) -> dict[str, str]:
        """Return the definitions of the terms that `html` uses and no earlier call returned."""
        text = re.sub(r"<(script|code|pre|samp)\b.*?</\1>|<[^>]*>", " ", html, flags=re.DOTALL)
        matches = {
            term: match.start()
            for term, entry in self._undefined_terms.items()
            if (match := re.search(rf"\b(?:{entry['pattern']})\b", text, re.IGNORECASE))
        }
        terms = sorted(matches, key=matches.__getitem__)
        return {term: self._undefined_terms.pop(term)["definition"] for term in terms}

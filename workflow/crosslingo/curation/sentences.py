"""Convert the examples of one source into sentences with marks, languages and review reasons."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from crosslingo.curation import checks
from crosslingo.curation.example import Example, ReviewReason
from crosslingo.curation.expansion import expand_variants
from crosslingo.curation.languages import assign_languages, find_language_code
from crosslingo.curation.lexicon import Lexicon
from crosslingo.curation.marks import get_label, split_mark
from crosslingo.curation.notation import join_wrapped_lines, remove_notation, split_remarks


@dataclass(frozen=True)
class Sentence:
    example: Example
    text: str
    mark: str
    language: str
    review_reasons: tuple[ReviewReason, ...]


def extract_sentences(
    examples: Sequence[Example], lexicon: Lexicon, all_languages: bool
) -> Iterator[Sentence]:
    """Yield at least one sentence for every example."""
    cleaned_examples = [_clean_example(example, lexicon) for example in examples]
    examples, texts = (
        [example for example, _, _ in cleaned_examples],
        [text for _, text, _ in cleaned_examples],
    )
    conventions = checks.infer_conventions(examples, texts)
    assignments = assign_languages(examples, [split_mark(text)[1] for text in texts], lexicon)
    for (example, text, inline_remarks), assignment in zip(
        cleaned_examples, assignments, strict=True
    ):
        if example.exclusion_reason:
            reason = ReviewReason(example.exclusion_reason, suggest_label=False)
            yield Sentence(example, example.text, split_mark(text)[0], "", (reason,))
            continue
        is_allowed = all_languages and assignment.language
        language_reasons = [] if is_allowed else [*filter(None, [assignment.review_reason])]
        for variant in expand_variants(text):
            reasons = [
                *example.review_reasons,
                *language_reasons,
                *variant.review_reasons,
                *checks.check_ocr(text, example, lexicon),
                *checks.check_characters(variant.text, example),
                *checks.check_completeness(variant.text, example, conventions),
                *checks.check_remarks(variant.mark, example, inline_remarks),
            ]
            if get_label(variant.mark) is None:
                reasons.insert(0, ReviewReason(f"marked `{variant.mark}`"))
            unique_reasons = tuple(dict.fromkeys(reasons))
            yield Sentence(example, variant.text, variant.mark, assignment.language, unique_reasons)


def _clean_example(example: Example, lexicon: Lexicon) -> tuple[Example, str, list[str]]:
    """Return the example with its tags and reasons, its clean text, and its other remarks."""
    printed_text = join_wrapped_lines(example.text[: checks.MAX_EXAMPLE_LENGTH], lexicon)
    text, remarks = split_remarks(printed_text)
    if (match := re.search(r" (\([^()]*\))$", text)) and find_language_code(match[1]):
        text, remarks = text[: match.start()], [*remarks, match[1]]
    text, reasons = remove_notation(text, example, lexicon)
    tags = [remark for remark in remarks if find_language_code(remark)]
    example = replace(
        example,
        text=printed_text,
        exclusion_reason=example.exclusion_reason or checks.find_exclusion_reason(example.text),
        remarks=example.remarks + tags,
        review_reasons=example.review_reasons + reasons,
    )
    return example, text, [remark for remark in remarks if remark not in tags]

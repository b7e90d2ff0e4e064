"""Resolving a prompt's template against its task."""

import re

from crosslingo.errors import UserError, suggest_name
from crosslingo.study.config.language_models import Template
from crosslingo.study.specs.language_models import PromptTemplate
from crosslingo.study.tasks import Task


def resolve_template(config_key: str, task: Task, template: Template) -> PromptTemplate:
    """Fill in the task's defaults, and replace its names for the texts by the generic ones."""
    columns = ("text",) if task.inputs == "single" else ("text", "text_pair")
    placeholders = {"labels": "labels"} | {
        name: column
        for column in columns
        for name in (column, *task.column_spellings[column][0].split())
    }

    def replace_placeholders(text: str, allowed_placeholders: dict[str, str]) -> str:
        for name in re.findall(r"\{(\w+)\}", text):
            if name not in allowed_placeholders:
                hint = suggest_name(name, allowed_placeholders)
                raise UserError(f"{config_key}: unknown placeholder `{{{name}}}`. {hint}")
        return re.sub(r"\{(\w+)\}", lambda match: f"{{{allowed_placeholders[match[1]]}}}", text)

    # A space before the label word is added later, and a second would change its tokens.
    text = replace_placeholders(template.text or task.prompt_template, placeholders).rstrip()
    if "{text" not in text:
        raise UserError(f"{config_key}: the template has no `{{text}}`, so it omits the row.")
    return PromptTemplate(
        text=text,
        instruction=replace_placeholders(template.instruction, {"labels": "labels"}).rstrip(),
        label_words=tuple((template.label_words or task.label_words).items()),
    )

"""A first prompt, written from the tasks and their guidelines."""

from collections.abc import Sequence

from calibrant.judging.prompts import escape_template
from calibrant.store import Project
from calibrant.tasks import Task


def draft_prompt(project: Project, tasks: Sequence[Task]) -> str:
    """It names no column, so each row's inputs and outputs follow it, as annotators see them."""
    layout = project.layout
    inputs, outputs = (" and ".join(f'"{cell.name}"' for cell in cells) for cells in layout.view({}))
    opening = f"You are a careful judge. Assess {outputs or 'the text'}{f', given {inputs}' if inputs else ''}."
    paragraphs = [opening, project.about.annotation_prompt.strip()]
    for task in tasks:
        paragraphs.append(f'Task "{task.name}": answer with {task.kind.describe()}.\n{task.guidelines}'.strip())
    return escape_template("\n\n".join(filter(None, paragraphs)), layout.columns)

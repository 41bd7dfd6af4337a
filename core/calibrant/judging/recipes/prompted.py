"""What a recipe adds to a model's prompt, and how it corrects the model's score."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from calibrant.judging.prompts import Example, Lesson
from calibrant.judging.recipes.vectors import Shape, row_vectors
from calibrant.models.recipes import LabelledExample, PromptedRecipe
from calibrant.models.rows import Cell, show_row
from calibrant.tasks import Answer, Scale, Task

FENCE_BYTES = 150
"""About what the fences, the answer and the turn marks around one example take."""


def lesson_for(recipe: PromptedRecipe, task: Task, cells: Mapping[str, Cell], shape: Shape) -> Lesson:
    """The guidelines, and as many examples as fit beside the row. The nearest stands last, next to the row."""
    shown: list[Example] = []
    if recipe.examples:
        room = recipe.room - shown_bytes(cells, shape) - len("\n- ".join(recipe.guidelines).encode())
        for example in _nearest_in_turn(recipe.examples, cells, shape):
            size = shown_bytes(example.cells, shape) + len((example.comment or "").encode())
            if size <= room:
                room -= size
                shown.append(Example(example.cells, {task.id: task.decode(example.value)}, example.comment))
            if len(shown) == recipe.shots:
                break
    return Lesson(recipe.guidelines, tuple(reversed(shown)))


def shown_bytes(cells: Mapping[str, Cell], shape: Shape) -> int:
    """Bytes follow tokens in any script, where characters do not, and they need no tokenizer."""
    view = show_row(cells, *shape)
    return FENCE_BYTES + sum(len(f"{shown.name}{shown.text}".encode()) for shown in view.inputs + view.outputs)


def _nearest_in_turn(
    examples: Iterable[LabelledExample], cells: Mapping[str, Cell], shape: Shape
) -> list[LabelledExample]:
    """The nearest example of each outcome, then the second nearest of each, and so on."""
    row = row_vectors(cells, shape)
    taken: Counter[str] = Counter()
    turns = []
    for example in sorted(examples, key=lambda example: -row.closeness(row_vectors(example.cells, shape))):
        taken[example.stratum] += 1
        turns.append((taken[example.stratum], example))
    return [example for _, example in sorted(turns, key=lambda turn: turn[0])]


def calibrate(recipe: PromptedRecipe, task: Task, answer: Answer) -> Answer:
    """The score that people give where the model gives this one."""
    if recipe.calibration is None or not isinstance(task.kind, Scale):
        return answer
    judged, people = recipe.calibration
    return task.kind.snap(round(float(np.interp(np.asarray(answer), judged, people)), 6))

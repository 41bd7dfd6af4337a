"""Chooses an LLM judge's recipe by cross-validation, with a number of calls that does not grow with the project."""

from collections.abc import Mapping, Sequence

import numpy as np

from calibrant.alignment.distilling import distilling_question, read_guidelines
from calibrant.alignment.examples import example_cases, examples_recipe, room_in
from calibrant.alignment.ranking import Trained, best, contenders
from calibrant.alignment.spending import Spending
from calibrant.alignment.teaching import Case, folds, in_turn
from calibrant.errors import ProviderError
from calibrant.judging.answer_form import Reading
from calibrant.judging.asking import Question
from calibrant.judging.plan import prompter
from calibrant.judging.recipes import calibrate, lesson_for
from calibrant.libraries import importing
from calibrant.models import Connection, LlmSpec, Row
from calibrant.models.alignments import Answers
from calibrant.models.recipes import Curve, PromptedRecipe
from calibrant.models.runs import Call
from calibrant.tasks import Task

MOST_TESTED = 80
RECALLS = ("recall", "balanced_accuracy")

PLAIN = "plain"
EXAMPLES = "examples"
GUIDED = "examples + guidelines"
CALIBRATED = " + calibration"


def tested_cases(task: Task, cases: Sequence[Case]) -> list[Case]:
    """Recalls need the rare outcomes, and are not skewed by seeking them out. The other measures would be."""
    by_recall = all(name.partition(":")[0] in RECALLS for name in task.bars)
    return (in_turn(cases) if task.kind.exclusive and by_recall else list(cases))[:MOST_TESTED]


def question_about(spec: LlmSpec, task: Task, row: Row, recipe: PromptedRecipe) -> Question:
    """What a judge with this recipe would be asked."""
    return Question.about(prompter(spec, [task]), row.cells, lesson_for(recipe, task, row.cells, spec.shape))


class CrossValidation:
    """`spec` is the plain judge, and `written` the guidelines that the user wrote for an earlier version."""

    def __init__(
        self,
        spending: Spending,
        spec: LlmSpec,
        connection: Connection,
        task: Task,
        cases: Sequence[Case],
        written: Sequence[str],
    ) -> None:
        self.spending, self.spec, self.connection = spending, spec, connection
        self.task, self.cases, self.written = task, cases, written
        self.tested = tested_cases(task, cases)
        self.folds = folds(self.tested, cases)
        self.room = room_in(spec, cases)

    def hold(self) -> Trained:
        plain = self._try("Trying the plain prompt", [PromptedRecipe()] * len(self.folds))
        if all(call.error for call in plain.values()):
            cause = next(iter(plain.values())).error
            raise ProviderError(f"The model answered none of {len(plain)} rows, so no judge was built. {cause}")
        with_examples = [self._examples(known) for _, known in self.folds]
        examples = self._try("Trying it with examples", with_examples)
        *by_fold, distilled = self._distil(plain)
        with_both = [recipe.with_guidelines(lines) for recipe, lines in zip(with_examples, by_fold, strict=True)]
        replies = {PLAIN: plain, EXAMPLES: examples}
        if distilled:
            replies[GUIDED] = self._try("Trying it with examples and guidelines", with_both)

        entries = self._entries(replies)
        name = best(self.task, contenders(self.task, self.tested, entries)).name
        used = {case.row.id for case in (*self.tested, *example_cases(self.cases))}
        recipe = self._recipe(name, entries, distilled)
        return Trained(recipe, len(used), self.tested, entries, entries[name], distilled)

    def _examples(self, cases: Sequence[Case]) -> PromptedRecipe:
        return examples_recipe(self.spec, self.task, cases, self.room)

    def _try(self, doing: str, recipes: Sequence[PromptedRecipe]) -> dict[int, Call]:
        """Each fold's rows, under that fold's recipe."""
        questions = {}
        for (held_out, _), recipe in zip(self.folds, recipes, strict=True):
            for case in held_out:
                self.spending.job.advance(doing)
                questions[case.row.id] = question_about(self.spec, self.task, case.row, recipe)
        replies = self.spending.ask(doing, self.spec, self.connection, list(questions.values()))
        return dict(zip(questions, replies, strict=True))

    def _distil(self, plain: Mapping[int, Call]) -> list[tuple[str, ...]]:
        """A list for each fold, written without sight of its rows, and last a list from all rows."""
        task = self.task
        judged = {
            row: Reading({task.id: task.decode(call.answers[task.id])}, call.reason)
            for row, call in plain.items()
            if not call.error
        }
        sources = [*(known for _, known in self.folds), self.cases]
        questions = [distilling_question(self.spec, task, cases, judged, self.written, self.room) for cases in sources]
        replies = self.spending.ask("Writing guidelines", self.spec, self.connection, questions)
        return [tuple(read_guidelines(question, reply)) for question, reply in zip(questions, replies, strict=True)]

    def _entries(self, replies: Mapping[str, Mapping[int, Call]]) -> dict[str, Answers]:
        """Simplest first. A calibration takes no calls, so on a scale each recipe also enters with one."""
        entries: dict[str, Answers] = {}
        for name, calls in replies.items():
            entries[name] = {row: call.answers.get(self.task.id) for row, call in calls.items()}
            if self.task.kind.span:
                entries[name + CALIBRATED] = self._calibrated(entries[name])
        return entries

    def _calibrated(self, answers: Answers) -> Answers:
        task, calibrated = self.task, {}
        for held_out, known in self.folds:
            recipe = PromptedRecipe(calibration=_calibration(known, answers))
            for case in held_out:
                value = answers[case.row.id]
                calibrated[case.row.id] = value and task.encode(calibrate(recipe, task, task.decode(value)))
        return calibrated

    def _recipe(self, name: str, entries: Mapping[str, Answers], distilled: tuple[str, ...]) -> PromptedRecipe:
        """The winner, made again from all the open rows."""
        prompted = name.removesuffix(CALIBRATED)
        recipe = PromptedRecipe() if prompted == PLAIN else self._examples(self.cases)
        return recipe.replace(
            name=name,
            guidelines=distilled if prompted == GUIDED else (),
            calibration=_calibration(self.tested, entries[prompted]) if prompted != name else None,
        )


def _calibration(cases: Sequence[Case], answers: Answers) -> Curve | None:
    """The rising curve that best leads from the model's scores to people's mean."""
    with importing:  # it takes a second, which a page should not wait for
        from sklearn.isotonic import IsotonicRegression

    points = [
        (float(value), np.mean([float(label) for _, label in case.labels]))
        for case in cases
        if (value := answers.get(case.row.id))
    ]
    if not points:
        return None
    curve = IsotonicRegression().fit(*zip(*points, strict=True))
    return tuple(curve.X_thresholds_.tolist()), tuple(curve.y_thresholds_.round(6).tolist())

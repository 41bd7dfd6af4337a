"""What a build would cost, before it is made."""

from calibrant.alignment.checking import most_checked
from calibrant.alignment.cross_validation import question_about, tested_cases
from calibrant.alignment.distilling import distilling_question
from calibrant.alignment.examples import SHOTS, example_cases, examples_recipe, room_in
from calibrant.alignment.planning import BuildPlan
from calibrant.alignment.teaching import folds, labelled_rows
from calibrant.judging.asking import Question
from calibrant.judging.estimates import Estimate, estimate_questions
from calibrant.judging.plan import prompter
from calibrant.judging.prompts import Example, Lesson
from calibrant.models.recipes import PromptedRecipe
from calibrant.store import Project


def cost_sentence(project: Project, planned: BuildPlan) -> str:
    cost = str(expected_cost(project, planned))
    if not planned.spec.calls_model:
        return cost
    return f"Expect {cost} Less if a short recipe wins, or earlier answers can be reused."


def expected_cost(project: Project, planned: BuildPlan) -> Estimate:
    """As if the longest recipe won. Any examples will do for counting tokens, so nothing is embedded."""
    spec, task, cases = planned.spec, planned.task, planned.cases
    if not spec.calls_model:
        return Estimate()
    room, tested = room_in(spec, cases), tested_cases(task, cases)
    shown = examples_recipe(spec, task, example_cases(cases)[:SHOTS], room).examples
    examples = tuple(Example(one.cells, {task.id: task.decode(one.value)}, one.comment) for one in shown)
    asker = prompter(spec, [task])
    taught = [Question.about(asker, case.row.cells, Lesson(examples=examples)) for case in tested]
    taught_call = estimate_questions(project, spec, taught[:20])
    distilling_call = estimate_questions(project, spec, [distilling_question(spec, task, cases, {}, (), room)])

    open_rows = {case.row.id for case in cases}
    sealed = project.rows.get(sorted(labelled_rows(project, task) - open_rows)[: most_checked(spec)])
    plain = [question_about(spec, task, row, PromptedRecipe()) for row in (*(case.row for case in tested), *sealed)]
    answered = project.alignments.get(planned.judge.version).tested if planned.judge else open_rows
    for_the_holder = sum(case.row.id not in answered for case in tested)
    return (
        estimate_questions(project, spec, plain)
        + _scaled(taught_call, 2 * len(tested) + len(sealed) + for_the_holder)
        + _scaled(distilling_call, len(folds(tested, tested)) + 1)
    )


def _scaled(measured: Estimate, calls: int) -> Estimate:
    factor = calls / max(measured.calls, 1)
    cost = None if measured.cost is None else measured.cost * factor
    return Estimate(calls, round(measured.prompt_tokens * factor), round(measured.completion_tokens * factor), cost)

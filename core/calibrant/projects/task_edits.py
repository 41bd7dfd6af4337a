"""Changing tasks after labelling has begun, without losing a label unasked."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from calibrant.errors import InputError
from calibrant.models import Rating
from calibrant.names import counted, quote
from calibrant.store import Project
from calibrant.store.ratings import slot_of
from calibrant.store.staging import Stage
from calibrant.tasks import Task

Moves = Mapping[str, str | None]
"""For each answer that can no longer be given, the one to put in its place, or None to take it away."""
PARTS = {
    "name": "name",
    "kind": "possible answers",
    "guidelines": "guidelines",
    "required": "Required box",
    "goals": "goals",
}
"""What can be edited, and what messages call it."""


class Usage(NamedTuple):
    labels: int
    answers: int

    def __str__(self) -> str:
        parts = (counted(self.labels, "label"), counted(self.answers, "judge's answer", "judges' answers"))
        return " and ".join(part for part, count in zip(parts, self, strict=True) if count) or "no ratings"


class GuidelinesVersion(NamedTuple):
    number: int
    general: str
    text: str


def usage(project: Project, task: Task) -> Usage:
    tallies = project.tallies.of_task(task)
    answers = sum(tally.ratings for tally in tallies if tally.by_judge)
    return Usage(sum(tally.ratings for tally in tallies) - answers, answers)


def orphans(project: Project, task: Task) -> dict[str, Usage]:
    """The answers that the edited task no longer allows, with how many ratings hold each."""
    if (before := _with_other_answers(project, task)) is None:
        return {}
    if before.kind.type != task.kind.type:
        if next(project.ratings.history(task=task.id), None):
            raise InputError(f"{quote(before.name)} has ratings as a {before.kind.title} task. Add a new task instead.")
        return {}
    askable = _askable_judges(project)
    counts: dict[str, Counter[bool]] = defaultdict(Counter)
    for tally in project.tallies.of_task(task):
        for stray in _strays(task, tally.value) if tally.rater not in askable else ():
            counts[stray][tally.by_judge] += tally.ratings
    return {stray: Usage(count[False], count[True]) for stray, count in sorted(counts.items())}


def save_task(project: Project, task: Task, moves: Moves | None = None) -> Task:
    """Adds or updates a task. `moves` must say what becomes of each orphan; history keeps what was given."""
    return _save(project, lambda: task, moves or {})


def _save(project: Project, edited: Callable[[], Task], moves: Moves) -> Task:
    with project.db.write():
        if not _with_other_answers(project, task := edited()):
            return project.tasks.save(task)
    return project.staging.run(lambda stage: _save_and_move(project, edited, moves, stage))


def _save_and_move(project: Project, edited: Callable[[], Task], moves: Moves, stage: Stage) -> Task:
    """People go on labelling meanwhile, so the few ratings that come late are moved under the write lock."""
    with project.db.read():
        moment, task = project.imports.moment(), edited()
        orphaned, before = orphans(project, task), _with_other_answers(project, task)
        if undecided := [f"{held} of {quote(stray)}" for stray, held in orphaned.items() if stray not in moves]:
            raise InputError(
                f"This change to {quote(task.name)} would orphan {', '.join(undecided[:10])}. "
                "Make it on the Tasks page, which asks what to do with them."
            )
        moved = list(_moved(project, task, moves, project.ratings.history(task=task.id))) if orphaned else []
    slots, askable = set(map(slot_of, moved)), _askable_judges(project)
    late: list[Rating] = []

    def upsets_the_plan(rating: Rating) -> bool:
        if slot_of(rating) in slots or (before and before.kind.type != task.kind.type):
            return True
        return rating.rater not in askable and any(stray not in moves for stray in _strays(task, rating.value))

    def is_outdated() -> bool:
        late.extend(project.ratings.history(task=task.id, after=moment.rating))
        return project.imports.edited_since(moment) or any(map(upsets_the_plan, late))

    saved = stage.begin(lambda: project.tasks.save(task), 0, len(moved))
    stage.add_ratings(moved)
    with stage.revealing(is_outdated):
        standing = project.ratings.of_rows({rating.row for rating in late}, task=task.id)
        project.ratings.add(list(_moved(project, task, moves, standing)))
    return saved


def _with_other_answers(project: Project, task: Task) -> Task | None:
    """The stored task, if the edit changes what can be answered."""
    before = next((stored for stored in project.tasks.all() if stored.id == task.id), None)
    return before if before and before.kind.signature() != task.kind.signature() else None


def merge_edit(project: Project, opened: Task, edited: Task, insist: Collection[str] = ()) -> tuple[Task, list[str]]:
    """The stored task with what was changed since it was `opened`, and the parts that someone else changed too.

    Those parts stay as stored, unless `insist` names them.
    """
    stored = next((task for task in project.tasks.all() if task.id == opened.id), None)
    if stored is None:
        raise InputError(f"{quote(opened.name)} was deleted elsewhere meanwhile. Copy what you need, and cancel.")
    mine = {part: getattr(edited, part) for part in PARTS if getattr(edited, part) != getattr(opened, part)}
    clashes = [part for part in mine if getattr(stored, part) not in (getattr(opened, part), mine[part])]
    kept = {part: value for part, value in mine.items() if part not in clashes or part in insist}
    task = stored.model_copy(update=kept)
    if "goals" not in mine:
        task = task.model_copy(update={"goals": task.goals.among(task.outcome_names)})
    return task, clashes


def save_edit(
    project: Project, opened: Task, edited: Task, moves: Moves | None = None, insist: Collection[str] = ()
) -> Task:
    """Saves only what this editor changed, so that an edit made meanwhile in another tab is never undone unasked."""

    def merged() -> Task:
        task, clashes = merge_edit(project, opened, edited, insist)
        # Two editors may have given one id to different new outcomes, so neither's outcomes can replace the other's.
        if refused := [PARTS[part] for part in clashes if part == "kind" or part not in insist]:
            raise InputError(
                f"The {' and '.join(refused)} of {quote(opened.name)} changed elsewhere while this was open. "
                "Nothing was saved. Cancel, and open it again."
            )
        return task

    return _save(project, merged, moves or {})


def asks_judges_again(project: Project, before: Task, task: Task) -> bool:
    """Whether the edit changes the possible answers of a task that a judge will be asked."""
    askable = _askable_judges(project)
    asked = any(judge.rater in askable and task.id in judge.version.answers_under for judge in project.judges.all())
    return asked and task.kind.signature() != before.kind.signature()


def delete_task(project: Project, task: Task) -> None:
    """Its ratings go with it, history included. `usage` counts them beforehand."""
    project.tasks.delete(task)


def save_general_guidelines(project: Project, text: str, opened: str | None = None) -> None:
    """`opened` is the text that the editor started from."""
    with project.db.write():
        about = project.about
        if opened is not None and about.annotation_prompt not in (opened, text):
            raise InputError("The general guidelines changed elsewhere while this was open. Nothing was saved.")
        if about.annotation_prompt != text:
            project.general_guidelines.retire(about.annotation_prompt)
            project.settings.save(about.replace(annotation_prompt=text))


def guideline_versions(project: Project, task: Task) -> list[GuidelinesVersion]:
    """Oldest first."""
    general, today = project.general_guidelines, project.about.annotation_prompt
    return [
        GuidelinesVersion(number, today if (earlier := general.earlier(task.id, number)) is None else earlier, text)
        for number, text in project.tasks.guideline_history(task).items()
    ]


def _askable_judges(project: Project) -> set[int]:
    """These judges' answers stay as given: their next run makes a new version, and asks again."""
    return {judge.rater for judge in project.judges.all() if judge.version.spec.runnable}


def _strays(task: Task, value: str | None) -> list[str]:
    return [] if value is None else task.kind.strays(task.kind.decode(value))  # type: ignore[arg-type]


def _moved(project: Project, task: Task, moves: Moves, ratings: Iterable[Rating]) -> Iterator[Rating]:
    """A label's blind and later revisions are both given again, in order and at their own times, so each stays so."""
    askable = _askable_judges(project)
    live: dict[tuple, list[Rating]] = defaultdict(list)
    for rating in ratings:
        if (rating.current or rating.current_blind) and rating.rater not in askable:
            live[slot_of(rating)].append(rating)
    for revisions in sorted(live.values(), key=lambda revisions: revisions[0].row):
        if any(_strays(task, rating.value) for rating in revisions):
            yield from (replace(old, value=_move(task, old.value, moves), key=None) for old in revisions)


def _move(task: Task, value: str | None, moves: Moves) -> str | None:
    try:
        answer = None if value is None else task.kind.move(task.kind.decode(value), moves)  # type: ignore[arg-type]
    except ValueError as error:
        raise InputError(str(error)) from None
    return None if answer is None else task.encode(answer)

"""A combined judge's members as the project has them now, and what they have said."""

from collections.abc import Sequence
from typing import NamedTuple

from calibrant.errors import InputError
from calibrant.judging.results import row_results
from calibrant.models import JudgeSpec, JudgeVersion, Population
from calibrant.models.combined import Member
from calibrant.names import listed, quote
from calibrant.store import Project


def version_of(project: Project, member: Member) -> JudgeVersion | None:
    """None once the judge has been deleted."""
    names = (judge.id for judge in project.judges.all() if judge.rater == member.rater)
    return next((each for name in names for each in project.judges.versions(name) if each.id == member.version), None)


def members_of(project: Project, spec: JudgeSpec) -> list[JudgeVersion]:
    if cause := cannot_run(project, spec):
        raise InputError(cause)
    return [version for member in spec.members if (version := version_of(project, member))]


def cannot_run(project: Project, spec: JudgeSpec, population: Population = "dataset") -> str:
    """Why not, if it cannot. Without a member it would be another judge than the one that was scored."""
    if gone := [quote(member.name) for member in spec.members if version_of(project, member) is None]:
        return (
            f"It combines {listed(gone, 9)}, since deleted. Its answers so far stand. For more, combine judges again."
        )
    if population == "logs" and (stored := [quote(member.name) for member in spec.members if not member.runnable]):
        return (
            f"It cannot judge logs, since it combines imported judges: {listed(stored, 9)}. "
            "Combine only judges that can be called: pick them on the Align page, or name each with --judge."
        )
    return ""


def moved_on(project: Project, version: JudgeVersion) -> list[str]:
    """A sentence for each member that now answers the task in another version."""
    judges, task = {judge.rater: judge.version for judge in project.judges.all()}, version.tasks[0].id
    return [
        f"{quote(now.judge)} is now at version {now.number}. The combined judge goes on with version {then.number}, "
        "whose errors it learned, until you combine again."
        for member in version.spec.members
        if (then := version_of(project, member))
        and (now := judges[member.rater]).answers_under.get(task) != then.answers_under[task]
    ]


def combinations_with(project: Project, rater: int) -> list[str]:
    return [judge.id for judge in project.judges.all() if any(m.rater == rater for m in judge.version.spec.members)]


class Heard(NamedTuple):
    """One member on some rows."""

    values: dict[int, str | None]
    """None where it failed for good."""
    awaited: dict[int, str | None]
    """The rows that it has yet to be asked about, or asked again: then with the passing failure."""


def hear(project: Project, member: JudgeVersion, task: int, keys: Sequence[int], population: Population) -> Heard:
    values = project.ratings.answers_on(keys, member, task)
    if not member.spec.runnable:
        return Heard(values, {})
    failed = row_results(project, member, population, [key for key, value in values.items() if value is None])
    passing = {result.row: result.error for result in failed if result.status == "llm_error"}
    return Heard(values, {key: passing.get(key) for key in keys if key not in values or key in passing})

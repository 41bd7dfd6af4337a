"""Which of a project's judges qualify for what, and the owner's word on a version."""

from calibrant.models import Judge, JudgeVersion
from calibrant.store import Project
from calibrant.tasks import Task


def judges_beside(project: Project, judge: Judge) -> list[Judge]:
    """The others that a run of this one can ask too."""
    return [other for other in project.judges.all() if other.id != judge.id and other.version.spec.runnable]


def judges_with_answers(project: Project, task: Task) -> list[Judge]:
    return [judge for judge in project.judges.all() if project.frames.has_answers(task, judge.version)]


def aligned_first(project: Project, only_aligned: bool) -> list[Judge]:
    """Newest first, among the aligned and among the rest."""
    judges = sorted(project.judges.all(), key=lambda judge: (not judge.version.spec.aligned, -judge.rater))
    return [judge for judge in judges if judge.version.spec.aligned or not only_aligned]


def use_version(project: Project, version: JudgeVersion) -> None:
    """It runs and is scored under the judge's id from now on. The others keep their answers."""
    project.judges.use(version)


def allow_endpoint(project: Project, judge: Judge) -> None:
    """The owner's yes to what `consent_needed` warns of."""
    project.judges.confirm(judge.version)

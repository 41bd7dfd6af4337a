"""Whether a new version has shown itself better than the one in use. Sealed rows have no say in it."""

from contextlib import suppress

from calibrant.alignment.effort import Effort
from calibrant.alignment.judges import still_fits
from calibrant.alignment.ranking import Trained, deciding_metric, failures_as_worst
from calibrant.alignment.teaching import Case, answer_frame, label_frame
from calibrant.analysis.reference import Reference
from calibrant.errors import ProviderError
from calibrant.models import JudgeVersion
from calibrant.models.alignments import Answers
from calibrant.store.alignments import Alignments
from calibrant.tasks import Task

CHALLENGER = "The new version"


def challenge(effort: Effort, task: Task, trained: Trained, holder: JudgeVersion) -> tuple[bool, str]:
    """Whether the new version takes over, and why."""
    if not still_fits(holder, task):
        return True, f"It took over because the task's outcomes have changed since version {holder.number}."
    held = _unlearned_answers(effort, task, holder, list(trained.tested))
    reference = Reference(task, label_frame(trained.tested))
    new, old = (failures_as_worst(reference, answer_frame(answers)) for answers in (trained.chosen, held))
    difference = reference.difference(new, old, deciding_metric(task), (CHALLENGER, f"version {holder.number}"))
    wins = difference.winner == CHALLENGER
    return wins, f"It {'took' if wins else 'did not take'} over, by cross-validation. {difference.sentence}"


def _unlearned_answers(effort: Effort, task: Task, holder: JudgeVersion, cases: list[Case]) -> Answers:
    """Its own cross-validation answers on rows that it learned from, and its real ones on the others."""
    project = effort.project
    learned = project.judges.learned(holder)
    answers: Answers = {}
    for population in ("dataset", "logs"):
        rows = [case.row.id for case in cases if case.row.population == population and case.row.id not in learned]
        with suppress(ProviderError):  # a retired model may be the very reason for the new version
            effort.run("Asking the version in use", holder, rows, population)
        answers |= dict(project.frames.answers(task, holder, population=population).iter_rows())
    return answers | Alignments(project.db).get(holder).tested

"""Keeps an upgrade from making anyone pay for a build twice."""

from calibrant.alignment.judges import still_fits
from calibrant.alignment.planning import BuildPlan
from calibrant.alignment.teaching import labels_since
from calibrant.models import JudgeVersion
from calibrant.store import Project


def built_already(project: Project, planned: BuildPlan, written: tuple[str, ...]) -> JudgeVersion | None:
    """The version that this very build made before judges saw the whole of a chat, if nothing has changed since.

    A later build needs no such care: it asks the same questions again, and finds their answers stored. A limit on
    calls, or a judge to start from, asks for a search that the first release did not make.
    """
    if planned.judge is None or not planned.spec.calls_model or planned.source or planned.max_calls:
        return None
    task = planned.task
    built = [(project.alignments.get(version), version) for version in project.judges.versions(planned.judge_id)]
    record, version = max(built, key=lambda pair: (bool(pair[0].contenders), pair[0].aligned_at))
    cases = {case.row.id for case in planned.cases}
    unchanged = (
        bool(record.contenders)
        and not record.whole_chats
        and record.written == written
        and version.spec.aligned
        and version.spec.replace(recipe=None) == planned.spec
        and still_fits(version, task)
        and version.tasks[0].goals == task.goals
        and not labels_since(project, task, record.aligned_at).teaching
        and record.tested.keys() <= cases
        and record.train_rows <= len(cases)
    )
    if not unchanged:
        return None
    with project.db.write():
        connection = planned.connection_now(project)
        project.judges.save(planned.judge_id, version.spec, [task], connection=connection, use=False)
        project.alignments.save(version, record.replace(aligned_at=planned.started_at))
    return version

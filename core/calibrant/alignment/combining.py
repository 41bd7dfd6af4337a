"""Builds a combined judge from other judges' stored answers. It makes no call, and reads no sealed label."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from calibrant.alignment.judges import aligned_judge, judge_id_for
from calibrant.alignment.ranking import contenders
from calibrant.alignment.spending import Spending
from calibrant.alignment.teaching import Case, gather_cases, labelled_logs, labelled_rows, reviewed_first
from calibrant.errors import InputError
from calibrant.judging.members import hear, members_of, version_of
from calibrant.judging.plan import columns_shown
from calibrant.judging.prices import cost_per_row
from calibrant.metrics import lead_of
from calibrant.metrics.combining import UNCHANGED, can_combine
from calibrant.metrics.member_choice import Offer, Panel, Picked
from calibrant.models import CombinedSpec, JudgeVersion, Population
from calibrant.models.alignments import Alignment, Answers
from calibrant.models.combined import Blend, CombinedRecipe, Member, Worth
from calibrant.names import counted, quote
from calibrant.projects.sealing import keep_sealing, relatives, sealed_rows, sealing_of
from calibrant.store import Project
from calibrant.tasks import Task

FEWEST_ANSWERS = 10
MOST_ROWS = 5000
POPULATIONS: tuple[Population, ...] = ("dataset", "logs")
TAKEOVER = "Combining costs nothing, so the newest version is put to use. The Versions tab has the way back."


class Candidate(NamedTuple):
    version: JudgeVersion
    answers: Answers
    """On rows that it learned from, those of cross-validation: its own would pass its memory off as skill."""
    cost: float | None

    @property
    def member(self) -> Member:
        version = self.version
        return Member(rater=version.rater, version=version.id, name=version.judge, runnable=version.spec.runnable)


def combinable(project: Project, task: Task) -> list[str]:
    """The ids of the judges that have answers to combine."""
    return [judge.id for judge in project.judges.all() if not _unfit(project, task, judge.version)]


def _unfit(project: Project, task: Task, version: JudgeVersion) -> str:
    name = quote(version.judge)
    if version.spec.members:
        return f"{name} is itself combined. Name its members instead."
    if not project.frames.has_answers(task, version):
        return f"{name} has no answers to {quote(task.name)}. Run it, or import its answers, first."
    then = next(asked for asked in version.tasks if asked.id == task.id)
    if version.spec.runnable and then.kind.signature() != task.kind.signature():
        return f"{name} answered {quote(task.name)} before its outcomes changed. Run it again first."
    return ""


def build_combined(spending: Spending, task: Task, judge_ids: Sequence[str]) -> JudgeVersion:
    """From these judges or, if none is named, from all that have answered enough."""
    if not can_combine(task.kind):
        raise InputError(f"{quote(task.name)} is a {task.kind.title} task, on which judges cannot be combined.")
    job, project, started_at = spending.job, spending.job.project, time.time()
    job.advance("Sealing rows")
    judge_id, sealing = judge_id_for(project, task, CombinedSpec), sealing_of(project, labelled_logs(project, task))
    cases = gather_cases(project, task, sealing)
    offered, passed_over = _candidates(project, task, judge_ids, cases)
    cases = reviewed_first(case for case in cases if any(each.answers.get(case.row.id) for each in offered))[:MOST_ROWS]
    if len({case.group for case in cases}) < 2:
        raise InputError(f"Cross-validation needs two groups of rows. {sealing.describe()} Label rows from others.")
    job.advance("Cross-validating")
    panel = _panel(task, cases, offered)
    picked, best = panel.pick(), panel.best_single()
    members, baseline = [offered[place] for place in picked.members], offered[best]
    spec, keys = _spec(project, task, members, picked, judge_ids), [case.row.id for case in cases]
    tested, confidence = panel.out_of_fold(picked)
    entries = {
        f"{baseline.version.judge} alone": {key: baseline.answers[key] for key in keys if key in baseline.answers},
        spec.recipe.name: dict(zip(keys, tested, strict=True)),
    }
    flattered = set().union(
        *(project.judges.learned(each.version) for each in members if not each.version.spec.aligned)
    )
    record = Alignment(
        aligned_at=started_at,
        train_rows=len(cases),
        contenders=contenders(task, cases, entries),
        ranked_by=lead_of(task).name,
        tested=entries[spec.recipe.name],
        confidence={key: sure for key, sure in zip(keys, confidence.tolist(), strict=True) if key not in flattered},
        tested_before=next(iter(entries.values())),
        baseline=f"{'best single' if len(offered) > 1 else 'uncalibrated'} judge ({baseline.version.judge})",
        members=(*_worths(panel, offered, picked, best), *passed_over),
        takeover=TAKEOVER * bool(aligned_judge(project, task, CombinedSpec)),
        whole_chats=True,
    )
    sealing = keep_sealing(project, sealing, sealing.placed_logs)
    learned = set(relatives(project, sealing, (case.row for case in cases)))
    learned.update(*(project.judges.learned(each.version) for each in members))
    sealed = sorted(labelled_rows(project, task).intersection(sealed_rows(project, sealing)))
    record = record.replace(before=baseline_answers(project, task, record, sealed))
    with project.db.write():
        version = project.judges.save(judge_id, spec, [task])
        project.judges.mark_learned(version, learned)
        project.alignments.save(version, record)
    spending.run("Combining the stored answers", version, _ready(project, version))
    return version


def baseline_answers(project: Project, task: Task, record: Alignment, keys: Sequence[int]) -> Answers:
    """What the best single judge has said of these rows."""
    best = next(version_of(project, worth.judge) for worth in record.members if worth.best)
    said = dict(project.frames.answers(task, best).iter_rows()) if best else {}
    return {key: said[key] for key in keys if key in said}


def _candidates(
    project: Project, task: Task, judge_ids: Sequence[str], cases: Sequence[Case]
) -> tuple[list[Candidate], list[Worth]]:
    """Those to choose among, and those that have answered too little. One such would leave most rows waiting for it."""
    found = []
    for name in dict.fromkeys(judge_ids or combinable(project, task)):
        version = project.judges.get(name).version
        if cause := _unfit(project, task, version):
            raise InputError(cause)
        # A prompt that was tuned by hand has no such answers, and remembers no row: its own serve to fit the blend.
        by_hand = not version.spec.aligned
        frames = (project.frames.answers(task, version, population=each, with_learned=by_hand) for each in POPULATIONS)
        answers = project.alignments.get(version).tested | {row: v for frame in frames for row, v in frame.iter_rows()}
        found.append(Candidate(version, answers, cost_per_row(project, version)))
    if not found:
        raise InputError(f"No judge has answered {quote(task.name)}. Run one, or import its answers, and combine then.")
    counts = [sum(each.answers.get(case.row.id) is not None for case in cases) for each in found]
    least = FEWEST_ANSWERS if judge_ids else max(FEWEST_ANSWERS, max(counts) / 2)
    worths = (Worth(judge=each.member, rows=count, cost=each.cost) for each, count in zip(found, counts, strict=True))
    short = [worth for worth in worths if worth.rows < least]
    if short and (judge_ids or len(short) == len(found)):
        raise InputError(
            f"{quote(short[0].judge.name)} has answered {counted(short[0].rows, 'labelled row')} outside the sealed "
            f"ones, and its errors cannot be learned from fewer than {FEWEST_ANSWERS}. Run it, or label more rows."
        )
    return [each for each, count in zip(found, counts, strict=True) if count >= least], short


def _panel(task: Task, cases: Sequence[Case], offered: Sequence[Candidate]) -> Panel:
    keys = [case.row.id for case in cases]
    offers = [
        Offer(
            [each.answers.get(key) for key in keys],
            np.inf if each.cost is None else each.cost,
            [place for place, key in enumerate(keys) if each.answers.get(key, "") is None],
        )
        for each in offered
    ]
    return Panel(task, [[value for _, value in case.labels] for case in cases], [case.group for case in cases], offers)


def _spec(
    project: Project, task: Task, members: Sequence[Candidate], picked: Picked, named: Sequence[str]
) -> CombinedSpec:
    layout, first = project.layout, members[0].version.judge
    if picked.method == UNCHANGED:
        name = f"{first} with a confidence"
    else:
        name = f"{'calibration' if len(members) == 1 else f'blend of {len(members)} judges'}, {picked.method}"
    arrays = {part: np.round(array, 6).tolist() for part, array in picked.fit._asdict().items() if part != "unchanged"}
    recipe = CombinedRecipe(
        name=name,
        members=tuple(each.member for each in members),
        offered=tuple(named),
        outcomes=tuple(task.outcome_names),
        blend=Blend(**arrays, unchanged=picked.fit.unchanged),
    )
    read = (name for each in members for name in columns_shown(each.version.spec, each.version.tasks, layout.columns))
    inputs = tuple(name for name in dict.fromkeys(read) if name not in layout.outputs)
    return CombinedSpec(recipe=recipe, inputs=inputs, outputs=layout.outputs)


def _worths(panel: Panel, offered: Sequence[Candidate], picked: Picked, best: int) -> list[Worth]:
    """Those with most say first."""
    shares = dict(zip(picked.members, picked.fit.weights.sum(axis=1) / picked.fit.weights.sum(), strict=True))

    def merit(members: list[int]) -> float:
        return panel.merit(panel.tried(members, picked.method)) if members else np.nan

    whole, worths = merit(picked.members), []
    for place, each in enumerate(offered):
        rest = [other for other in picked.members if other != place]
        adds = whole - merit(rest) if place in shares else merit([*rest, place]) - whole
        worths.append(
            Worth(
                judge=each.member,
                rows=sum(value is not None for value in panel.offers[place].values),
                best=place == best,
                alone=panel.score(panel.alone(place)),
                adds=adds if np.isfinite(adds) else None,
                weight=shares.get(place, 0.0),
                cost=each.cost,
            )
        )
    return sorted(worths, key=lambda worth: -worth.weight)


def _ready(project: Project, version: JudgeVersion) -> list[int]:
    """The rows that can be answered without asking anyone."""
    keys, task = sorted(project.rows.keys().values()), version.tasks[0].id
    heard = [hear(project, member, task, keys, "dataset") for member in members_of(project, version.spec)]
    answered = (key for key in keys if any(own.values.get(key) for own in heard))
    return [key for key in answered if not any(key in own.awaited for own in heard)]

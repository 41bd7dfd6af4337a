"""What a run is to do: which judges, in which version, on which rows, and why. Refusals are made here."""

from collections.abc import Sequence
from dataclasses import dataclass

from calibrant.errors import InputError, NotFoundError
from calibrant.judging.members import cannot_run
from calibrant.judging.prompts import Prompter
from calibrant.judging.sampling import sample_rows
from calibrant.judging.saving import check_spec, tasks_of
from calibrant.judging.versions import changes, sources_of
from calibrant.llm.catalog import check_priced, routes_of
from calibrant.models import Judge, JudgeSpec, JudgeVersion, LlmSpec
from calibrant.models.runs import RunOptions
from calibrant.names import counted, quote, suggest
from calibrant.store import Project
from calibrant.tasks import Task


def prompter(spec: LlmSpec, tasks: Sequence[Task]) -> Prompter:
    return Prompter(spec.prompt, tasks, spec.inputs, spec.outputs, spec.split_chats, spec.form, spec.row_in_place)


def columns_shown(spec: JudgeSpec, tasks: Sequence[Task], known: Sequence[str]) -> list[str]:
    """Those that the judge reads. `known` are the project's, any of which a prompt may name."""
    if spec.calls_model:
        return prompter(spec, tasks).columns(known)
    return [*spec.inputs, *spec.outputs] if spec.runnable else []


def chosen_judges(
    project: Project, options: RunOptions, version: JudgeVersion | None = None, drafts: Sequence[Judge] = ()
) -> list[Judge]:
    """Each with the version that is to run, which may be unsaved: nothing is written. `drafts` count as if saved."""
    known = {judge.id: judge for judge in (*project.judges.all(), *drafts)}
    if version is not None:
        judges = [project.judges.at(version)]
    elif options.judge_ids is not None:
        if (unknown := next((name for name in options.judge_ids if name not in known), None)) is not None:
            raise NotFoundError(f"There is no judge {quote(unknown)}. {suggest(unknown, known)}")
        judges = [as_it_would_run(project, known[name]) for name in dict.fromkeys(options.judge_ids)]
    else:
        judges = [as_it_would_run(project, judge) for judge in known.values() if _has_work(project, judge)]
    if not judges:
        raise InputError("There is no judge to run. Add one on the Judges page, or give a judges.yaml with --judges.")
    for judge in judges:
        if not judge.version.spec.runnable:
            raise InputError(f"{quote(judge.id)} was imported from a file of answers, so it cannot be called.")
        if options.max_cost is not None:
            check_priced(judge.version.spec, judge.connection)
        if options.batch and version is None:
            _check_route(judge, options)
    return judges


def _check_route(judge: Judge, options: RunOptions) -> None:
    spec = judge.version.spec
    if spec.calls_model and not routes_of(spec):
        raise InputError(
            f"{quote(judge.id)} calls {spec.model_name}, which has no half-price route here. Most models of openai, "
            "anthropic and gemini have one. Run it without --batch, or name the other judges with --judge."
        )
    if spec.calls_model and routes_of(spec) == ["batch"] and not options.save_results:
        raise InputError("A batch's answers come later, so they must be stored. Leave out --no-save-results.")


def _has_work(project: Project, judge: Judge) -> bool:
    """A judge that cannot run as things stand must not hold up the others, unless it is asked for by name."""
    tasks = tasks_of(project, judge)
    return (
        judge.version.spec.runnable
        and bool(tasks)
        and not (_outgrown(judge, tasks) or cannot_run(project, judge.version.spec))
    )


def _signatures(tasks: Sequence[Task]) -> dict[int, str]:
    return {task.id: task.kind.signature() for task in tasks}


def _outgrown(judge: Judge, tasks: Sequence[Task]) -> bool:
    return judge.version.spec.aligned and _signatures(tasks) != _signatures(judge.version.tasks)


def up_to_date(project: Project, judge: Judge) -> Judge:
    """As it would run, with that version saved and in use. Only for work that is about to store answers."""
    return stored(project, as_it_would_run(project, judge))


def stored(project: Project, judge: Judge) -> Judge:
    """Puts to use the version that `as_it_would_run` gave."""
    if project.judges.get(judge.id).version.id == judge.version.id:
        return judge
    spec, tasks = judge.version.spec, tasks_of(project, judge)
    return judge.replace(version=project.judges.save(judge.id, spec, tasks, every_task=judge.task_ids is None))


def as_it_would_run(project: Project, judge: Judge) -> Judge:
    """The judge, in another version if the project's tasks or columns have changed since its own. Writes nothing."""
    spec, tasks, layout = judge.version.spec, tasks_of(project, judge), project.layout
    if not spec.runnable:
        return judge
    if _outgrown(judge, tasks):
        raise InputError(f"The task of {quote(judge.id)} has changed since it learned from the labels. Align it again.")
    spec = spec.following(layout)
    if spec.calls_model:
        check_spec(judge.id, spec, tasks, layout)
    if spec == judge.version.spec and _signatures(tasks) == _signatures(judge.version.tasks):
        return judge
    return judge.replace(version=project.judges.draft(judge.id, spec, tasks))


@dataclass(frozen=True)
class RunPlan:
    version: JudgeVersion
    sources: dict[int, set[int]]
    """For each task, the versions whose calls answer it."""
    keys: Sequence[int]
    """The rows to ask about."""
    skipped: int
    repeats: int
    since: float | None
    """Where answers are to be replaced, only calls made after this time count."""
    batched: int = 0
    """Rows that are left out because they wait in a batch."""

    @property
    def lineage(self) -> set[int]:
        return set().union(*self.sources.values())

    @property
    def slots(self) -> list[tuple[int, bool]]:
        """The (repeat, swapped) of each call that a row needs, in run order."""
        return [(repeat, swapped) for repeat in range(self.repeats) for swapped in self.version.spec.orders]


def rows_in_scope(project: Project, options: RunOptions) -> Sequence[int] | None:
    """None for the whole population."""
    if options.sample is None:
        return options.rows
    sampled = sample_rows(project, options.sample, options.population)
    return sampled if options.rows is None else sorted(set(sampled) & set(options.rows))


def make_plan(
    project: Project, version: JudgeVersion, options: RunOptions, among: Sequence[int] | None, started_at: float
) -> RunPlan:
    sources = sources_of(project, version)
    since = None if options.skip_duplicates else started_at
    repeats = options.consistency if version.spec.calls_model else 1  # a local judge always says the same
    keys = project.calls.unanswered(version, sources, options.population, among, repeats, since)
    in_scope = project.rows.count(options.population) if among is None else len(set(among))
    lacking = len(keys)
    if waiting := project.batches.rows(set().union(*sources.values())):
        keys = [key for key in keys if key not in waiting]
    asked, skipped = keys[: options.limit], max(0, in_scope - lacking)
    if options.population == "dataset" and (failed := set(project.calls.rated_rows(version, "dataset", failed=True))):
        asked = sorted(asked, key=failed.__contains__)  # rows that always fail must not halt every run at its start
    return RunPlan(version, sources, asked, skipped, repeats, since, lacking - len(keys))


def reasons(project: Project, plan: RunPlan, options: RunOptions) -> list[str]:
    """Why rows that the judge has seen before are asked about again."""
    if not plan.keys or options.population != "dataset":
        return []
    if plan.since is not None:
        return ["Asking again as told: the new answers supersede the old."]
    calls, tallies, version, said = project.calls, project.tallies, plan.version, []
    answered, failed = tallies.rows_of_judge(version)
    apart = {version.id, *project.tuning.draft_versions()}
    others = (other for other in reversed(project.judges.versions(version.judge)) if other.id not in apart)
    # A version with a new task has inherited its answers to the other tasks, on rows that it has yet to ask.
    own = plan.skipped if len(set(version.answers_under.values())) > 1 else answered + failed
    if before := next((other for other in others if tallies.rows_of_judge(other).answered > own), None):
        said.append(
            f"Asking again because {changes(before, version)}. This is version {version.number}; "
            f"the answers of version {before.number} are kept."
        )
    if failed and (again := len(set(calls.rated_rows(version, "dataset", failed=True)).intersection(plan.keys))):
        said.append(f"Asking again about {counted(again, 'row')} that failed before.")
    if plan.repeats > 1 and answered > plan.skipped:
        said.append(f"Asking again to reach a consistency of {plan.repeats}. Calls made before are reused.")
    return said

"""MetaEvaluator's judges and their results. What a judge answered there is not asked, or paid for, again."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from calibrant.importing.metaevaluator.result_files import ResultFile, left_out
from calibrant.llm.keys import VARIABLE
from calibrant.models import Connection, ImportedSpec, JudgeDefaults, JudgeVersion, Rating
from calibrant.models.runs import Call, CallStatus
from calibrant.names import quote
from calibrant.projects.judge_config import JudgeConfig, unchecked_spec
from calibrant.projects.states import JudgeResultsState, JudgeState, inside, read_state
from calibrant.store import Project
from calibrant.store.database import batches
from calibrant.tasks import Task

NO_FAILURE = (None, "success", "imported")
FAILURES: dict[str | None, CallStatus] = {
    "llm_error": "llm_error",
    "parsing_error": "parsing_error",
    "partial": "parsing_error",
}


def read_judges(project: Project, folder: Path, registry: Mapping[str, JudgeState], notes: list[str]) -> None:
    """Runs are stored oldest first, so that later answers supersede earlier ones."""
    judges = {judge.id: judge for judge in registry.values()}
    tasks, keys = project.tasks.all(), project.rows.keys()
    secrets = [word for judge in judges.values() for text in _literal(judge).values() for word in text.split()[-1:]]
    runs = [
        read_state(inside(folder, "results", p.name), JudgeResultsState) for p in folder.glob("results/*_state.json")
    ]
    for run in sorted(runs, key=lambda run: (run.timestamp_local.timestamp(), run.run_id)):
        notes += left_out(run.data_file, run.task_schemas, tasks)
        if run.total_count and any(task.name in run.task_schemas for task in tasks):
            file = ResultFile(inside(folder, "results", run.data_file), tasks, keys)
            version = _version_of(project, run, judges.get(run.judge_id), notes)
            _store_results(project, file, run, version, secrets)
    for judge in judges.values():
        _save(project, judge)
        notes += [
            f"The header {quote(name)} of {quote(judge.id)} may be a secret, so it was not stored. "
            "To send it, give it in judges.yaml, best as ${VARIABLE}."
            for name in _literal(judge)
        ]


def _literal(judge: JudgeState) -> dict[str, str]:
    return {name: text for name, text in (judge.extra_headers or {}).items() if not VARIABLE.search(text)}


def _save(project: Project, judge: JudgeState) -> JudgeVersion:
    """Nothing is checked until the judge is run: one that can no longer be called still has its answers."""
    asking = judge.eval_task.model_dump(include=set(JudgeDefaults.model_fields)) if judge.eval_task else {}
    config = JudgeConfig(**judge.model_dump(exclude={"prompt", "eval_task"}), **asking, prompt=judge.prompt.prompt)
    spec = unchecked_spec(project, config)
    headers = {name: text for name, text in (judge.extra_headers or {}).items() if name not in _literal(judge)}
    connection = Connection(api_key_env=config.api_key_env, extra_headers=headers, confirmed=False)
    return project.judges.save(judge.id, spec, project.tasks.all(), connection=connection, every_task=True)


def _version_of(project: Project, run: JudgeResultsState, judge: JudgeState | None, notes: list[str]) -> JudgeVersion:
    tasks = [task for task in project.tasks.all() if task.name in run.task_schemas]
    if judge is not None:
        same_model = (run.llm_client, run.model_used) == (judge.llm_client, judge.model)
        if same_model and all(_same_answers(run.task_schemas[task.name], task.kind.to_schema()) for task in tasks):
            return _save(project, judge)
        notes.append(
            f"{run.data_file} came from {'other outcomes' if same_model else 'another model'} than {quote(judge.id)} "
            "now has, so its answers are kept as an earlier version of that judge."
        )
    spec = ImportedSpec(llm_client=run.llm_client, model=run.model_used)
    earlier = project.judges.find(run.judge_id)
    kept = earlier.version.answers_under if earlier and earlier.version.spec == spec else {}
    answered = [task for task in project.tasks.all() if task in tasks or task.id in kept]
    return project.judges.save(run.judge_id, spec, answered, connection=Connection(confirmed=False))


def _same_answers(one: object, other: object) -> bool:
    return set(one) == set(other) if isinstance(one, list) and isinstance(other, list) else one == other


def _store_results(
    project: Project, file: ResultFile, run: JudgeResultsState, version: JudgeVersion, secrets: Iterable[str]
) -> None:
    at = run.timestamp_local.timestamp()
    tasks = [task for task in file.tasks if task.id in version.answers_under]
    judged = ((index, key) for index, key in file.rows() if file.text(index, "status") != "skipped")
    for batch in batches(judged):
        calls, ratings = [], []
        for index, key in batch:
            call = Call(version.id, key, run=run.run_id, created_at=at)
            answers = _read_line(file, index, tasks, call)
            for secret in secrets:  # servers quote headers back in their errors
                call.error = call.error and call.error.replace(secret, "[hidden]")
            calls.append(call)
            ratings += [
                Rating(
                    key,
                    task.id,
                    version.rater,
                    answers.get(task.id),
                    role="answer",
                    version=version.answers_under[task.id],
                    reason=call.reason,
                    error=None if task.id in answers else call.error,
                    imported=True,
                    run=run.run_id,
                    created_at=at,
                )
                for task in tasks
                if task.id in answers or call.error
            ]
        project.calls.supersede([version.id], [call.row or 0 for call in calls if not call.error], before=at)
        project.calls.add(calls)
        project.ratings.add(ratings)


def _read_line(file: ResultFile, index: int, tasks: list[Task], call: Call) -> dict[int, str]:
    """Fills in the call, and returns the answers. One that is off the schema makes a failed row, as in a run."""
    status, answers = file.text(index, "status"), {}
    if status not in NO_FAILURE:
        call.status = FAILURES.get(status, "other_error")
        call.error = file.text(index, "error_message") or f"MetaEvaluator recorded the status {quote(status)}."
    for task in tasks if status in (*NO_FAILURE, "partial") else ():
        try:
            if (value := file.value(index, task)) is not None:
                answers[task.id] = value
        except ValueError as error:
            call.status, call.error = "parsing_error", str(error)
    tokens = (file.number(index, f"llm_{kind}_tokens") for kind in ("prompt", "completion"))
    call.prompt_tokens, call.completion_tokens = (None if count is None else int(count) for count in tokens)
    call.seconds, call.cost = file.number(index, "llm_call_duration_seconds"), file.number(index, "llm_cost")
    call.raw, call.reason = file.text(index, "llm_raw_response_content"), file.text(index, "reason")
    call.answers = {} if call.error else answers
    return answers

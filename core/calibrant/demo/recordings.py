"""A judge's calls, kept in a plain file, and stored again as if it had just made them."""

from collections.abc import Mapping
from pathlib import Path

from calibrant.judging.answer_form import AnswerForm
from calibrant.models import Frozen, Judge, Rating
from calibrant.models.runs import Call, CallStatus
from calibrant.store import Project


class Recorded(Frozen):
    """One line of a recording. The answers and the reason are read from `raw`, the model's own reply."""

    original_id: str
    run: str | None
    status: CallStatus
    method: str | None
    prompt_tokens: int | None
    completion_tokens: int | None
    seconds: float | None
    error: str | None
    raw: str | None


CALL_FIELDS = set(Recorded.model_fields) - {"original_id"}


def recording_file(source: Path, judge_id: str) -> Path:
    return source / "recordings" / f"{judge_id}.jsonl"


def write_recording(project: Project, judge_id: str, source: Path) -> None:
    """Each row's last call by the judge's version in use."""
    ids = {key: original_id for original_id, key in project.rows.keys().items()}
    calls = project.calls.of_rows([project.judges.get(judge_id).version.id], ids)
    last = {ids[call.row]: call for call in calls if call.row}
    lines = (
        Recorded(original_id=original_id, **{name: getattr(call, name) for name in CALL_FIELDS}).model_dump_json()
        for original_id, call in sorted(last.items())
    )
    file = recording_file(source, judge_id)
    file.parent.mkdir(exist_ok=True)
    file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def replay(project: Project, judge: Judge, source: Path, keys: Mapping[str, int]) -> None:
    """Stores the recorded call and ratings of each row in `keys`, which maps the recording's ids to rows' keys."""
    lines = recording_file(source, judge.id).read_bytes().splitlines()
    recorded = {record.original_id: record for record in map(Recorded.model_validate_json, lines)}
    version, form = judge.version, AnswerForm(judge.version.tasks)
    # Durations are left out. They measure how busy the recording machine was, and would rank the judges' speed wrongly.
    calls = [
        Call(version.id, key, **recorded[original_id].model_dump(include=CALL_FIELDS - {"seconds"}))
        for original_id, key in keys.items()
    ]
    for call in calls:
        if call.error is None:
            answers, call.reason = form.read(call.raw or "")
            call.answers = {task.id: task.encode(answers[task.id]) for task in version.tasks}
    project.calls.add(calls)
    project.ratings.add(
        Rating(key, task, judge.rater, call.answers.get(task), "answer", under, call.reason, call.error, run=call.run)
        for key, call in zip(keys.values(), calls, strict=True)
        for task, under in version.answers_under.items()
    )

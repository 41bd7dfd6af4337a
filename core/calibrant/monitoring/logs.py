"""Taking logs in: from REST, from the queue that a local `trace` fills, and as sample data."""

import hashlib
import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

from pydantic import AliasChoices, BaseModel, Field, JsonValue, ValidationError
from pydantic_core import from_json

from calibrant.errors import InputError, explain
from calibrant.files.limits import TOO_DEEP
from calibrant.files.table import too_deep
from calibrant.judging.plan import columns_shown
from calibrant.models import Cell, Judge, JudgeVersion, Layout
from calibrant.models.logs import LogEval
from calibrant.monitoring.queue import LogQueue
from calibrant.names import fold, quote, suggest
from calibrant.store import Project

LARGEST_LOG = 1_000_000
"""Bytes of JSON, which keeps each of a log's cells within the limit for a cell."""
TOO_LARGE = f"A log may hold at most {LARGEST_LOG // 1_000_000} MB. Leave out the inputs that no judge reads."
YEAR_2000 = 946_684_800


class NewLog(BaseModel):
    """One call of an application."""

    inputs: dict[str, JsonValue] = Field(default_factory=dict, description="The inputs, by the project's column names.")
    output: JsonValue = Field(description="What is judged. With several response columns, an object keyed by column.")
    evals: list[str] = Field(
        default_factory=list,
        max_length=100,
        validation_alias=AliasChoices("evaluation_metric_names", "evalFuncNames", "evals"),
        description="The ids of the judges to run. `evalFuncNames` is accepted too.",
    )
    logged_at: float | None = Field(
        default=None, gt=YEAR_2000, description="When the call was made, in seconds since 1970. By default, now."
    )
    model_config = {"extra": "forbid"}


class KeyedLog(NewLog):
    """One line of a batch."""

    idempotency_key: str | None = Field(default=None, description="Logs with one key make one log.")


Log = TypeVar("Log", bound=NewLog)


class Prepared(NamedTuple):
    """A log that fits the project."""

    id: str
    cells: dict[str, Cell]
    judges: list[Judge]
    logged_at: float


def parse_log(body: bytes, form: type[Log]) -> Log:
    if len(body) > LARGEST_LOG:
        raise InputError(TOO_LARGE)
    try:
        return form.model_validate(from_json(body, allow_inf_nan=False))
    except ValidationError as error:
        raise InputError(
            f'{explain(error).lstrip(": ")} A log has "inputs", "output" and "evaluation_metric_names".'
        ) from None
    except ValueError as error:
        if "recursion limit" in str(error):  # the parser has no error class for it
            raise InputError(f"The log cannot be stored. {TOO_DEEP}") from None
        raise InputError(f"The log is not valid JSON: {error}.") from None


class Intake:
    """Fits logs to a project as it stands now, and stores them."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.logs = project.logs
        self._needed: dict[tuple[str, ...], list[str]] = {}
        with project.db.read():
            self.layout = project.layout
            self.judges = self._judges()

    def _judges(self) -> dict[str, Judge]:
        return {name: _judge(self.project, name, key) for name, key in self.logs.versions_in_use().items()}

    def unknown_evals(self, log: NewLog) -> dict[str, str]:
        """A complaint for each name that is no judge's id."""
        unknown = (name for name in log.evals if name not in self.judges)
        return {name: f"There is no judge {quote(name)}. {suggest(name, self.judges)}" for name in unknown}

    def without_unknown_evals(self, log: NewLog) -> NewLog:
        return log.model_copy(update={"evals": [name for name in log.evals if name in self.judges]})

    def prepare(self, log: NewLog, key: str | None = None) -> Prepared:
        """Logs with the same idempotency key get the same id. Raises InputError with the cause."""
        judges = [self.judges[name] for name in dict.fromkeys(log.evals)]
        if (names := tuple(log.evals)) not in self._needed:
            self._needed[names] = inputs_needed(self.layout, judges)
        needed = self._needed[names]
        cells = _spelt_as(log.inputs, [*needed, *self.layout.columns]) | self._outputs(log.output)
        for column in needed:
            if column not in cells:
                has = ", ".join(map(quote, list(log.inputs)[:12])) or "none"
                raise InputError(f"The log lacks the input {quote(column)}. Its inputs are: {has}.")
        if deep := [column for column, cell in cells.items() if too_deep(cell)]:
            raise InputError(f"The log's {quote(deep[0])} cannot be stored. {TOO_DEEP}")
        log_id = hashlib.sha256(key.encode()).hexdigest()[:24] if key else secrets.token_hex(12)
        return Prepared(log_id, cells, judges, min(log.logged_at or time.time(), time.time()))

    def _outputs(self, output: JsonValue) -> dict[str, Cell]:
        columns = self.layout.outputs
        if not columns:
            raise InputError("The project has no response column yet. Upload rows and map them on the Data page.")
        if len(columns) == 1:
            return {columns[0]: output}
        given = _spelt_as(output, columns) if isinstance(output, dict) else {}
        if missing := [column for column in columns if column not in given]:
            keys = ", ".join(map(quote, columns))
            raise InputError(f"The output lacks {quote(missing[0])}. It must be an object with the keys {keys}.")
        return {column: given[column] for column in columns}

    def store(self, logs: Sequence[Prepared], from_spans: bool = False) -> list[bool]:
        """Stores those whose id is new, all or none. False for each whose id already belongs to other content.

        A log that is sent again after it was erased or redacted changes nothing. Stored spans were redacted with it.
        """
        with self.project.db.write():
            gone = set() if from_spans else self.project.tombstones.among(log.id for log in logs)
            held = {name: row.cells for name, row in self.logs.find([log.id for log in logs]).items()}
            new = []
            for log in logs:
                if log.id not in held and log.id not in gone:
                    held[log.id] = log.cells
                    new.append(log)
            stored = list(zip(self.project.rows.add(((log.id, log.cells) for log in new), "logs"), new, strict=True))
            left = {judge.rater for judge in self._judges().values()}  # one may have been deleted since the check
            self.logs.add(
                ((key, log.logged_at) for key, log in stored),
                (first_state(key, judge) for key, log in stored for judge in log.judges if judge.rater in left),
            )
        return [log.id in gone or held[log.id] == log.cells for log in logs]


def collect_queued(project: Project) -> None:
    """Stores the logs that a local `trace` left in the project's folder. It has already warned of what is amiss."""
    if project.folder is not None:
        store_waiting(project, LogQueue.of_project(project.folder), lambda _: None, lambda _: None)


def store_waiting(
    project: Project, queue: LogQueue, misspelt: Callable[[str], None], misfit: Callable[[str], None]
) -> None:
    """A batch in each transaction. A misspelt eval is left out, and a log that does not fit is set aside."""
    for batch in queue.batches():
        intake, fitting = Intake(project), {}
        for key, body in batch.items():
            try:
                log = parse_log(body, NewLog)
                for complaint in intake.unknown_evals(log).values():
                    misspelt(complaint)
                fitting[key] = intake.prepare(intake.without_unknown_evals(log), key)
            except InputError as error:
                misfit(str(error))
                queue.refuse(key, str(error))
        intake.store(list(fitting.values()))
        for key in fitting:
            queue.remove(key)


def add_sample_logs(project: Project, logs: Sequence[NewLog]) -> range:
    """Stores made-up traffic that no model will be asked about, and returns its rows' keys for the recorded answers."""
    intake = Intake(project)
    prepared = [intake.prepare(log, f"sample {number}") for number, log in enumerate(logs, project.rows.count("logs"))]
    with project.db.write():
        keys = project.rows.add(((log.id, log.cells) for log in prepared), "logs")
        stored = list(zip(keys, prepared, strict=True))
        intake.logs.add(
            ((key, log.logged_at) for key, log in stored),
            (LogEval(key, judge.rater, "done", judge.version.id) for key, log in stored for judge in log.judges),
            sample_data=True,
        )
    return keys


def first_state(row: int, judge: Judge) -> LogEval:
    if not judge.version.spec.runnable:
        note = "This judge's answers were imported, so there is no model to call. Add it on the Judges page."
        return LogEval(row, judge.rater, "failed", note=note)
    return LogEval(row, judge.rater)


@lru_cache(maxsize=64)
def _judge(project: Project, judge_id: str, version: int) -> Judge:
    """A version never changes, so it is read once."""
    return project.judges.get(judge_id)


def _spelt_as(values: dict[str, Cell], columns: Sequence[str]) -> dict[str, Cell]:
    """Names that differ from a column only in letter case or spacing take the column's spelling."""
    absent = {fold(column): column for column in columns if column not in values}
    return {name if name in columns else absent.get(fold(name), name): value for name, value in values.items()}


def columns_read(layout: Layout, version: JudgeVersion) -> list[str]:
    """From its next run on."""
    return columns_shown(version.spec.following(layout), version.tasks, layout.columns)


def inputs_needed(layout: Layout, judges: Iterable[Judge]) -> list[str]:
    """What annotators are shown, and whatever else the judges' prompts name."""
    columns = [*layout.inputs, *(column for judge in judges for column in columns_read(layout, judge.version))]
    return [column for column in dict.fromkeys(columns) if column not in layout.outputs]

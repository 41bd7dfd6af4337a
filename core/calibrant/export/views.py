"""The project as readable files in MetaEvaluator's layout. They are only views: the store is the truth."""

from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel

from calibrant.disk import Writer
from calibrant.errors import InputError
from calibrant.export.result_tables import JudgeTable, PersonTable, ResultTable
from calibrant.export.row_tables import id_column, write_rows
from calibrant.files.batches import write_batches
from calibrant.files.safe_names import distinct_name
from calibrant.models import Annotator, Judge, LlmSpec
from calibrant.models.runs import ResultsFormat, RunOptions, RunReport
from calibrant.names import quote
from calibrant.projects.folders import MAIN_STATE
from calibrant.projects.stale_views import remove_stale_views
from calibrant.projects.states import (
    AnnotationsState,
    DataFile,
    DataOrigin,
    DataState,
    JudgeResultsState,
    JudgeState,
    MainState,
    Prompt,
    TaskState,
)
from calibrant.projects.task_schemas import config_of
from calibrant.store import Project

Destination = Callable[[str, bytes | Writer], Path]
"""Writes the file of that name, and says where it went."""


def write_judge_results(project: Project, judge_id: str, run_id: str, data_format: ResultsFormat = "json") -> Path:
    """Writes all of a judge's current answers into the project's `results/`, under the run that has just ended."""
    return views_in_place(project, data_format).judge(project.judges.get(judge_id), run_id)


def write_run_results(project: Project, options: RunOptions, report: RunReport) -> None:
    """What follows a run, from wherever it was started. A project in a database has no folder for views."""
    for judge_id in report.judges_with_news if options.save_results and project.folder else ():
        write_judge_results(project, judge_id, report.run_id, options.results_format)


def views_in_place(project: Project, data_format: ResultsFormat) -> "Views":
    remove_stale_views(project)
    return Views(project, project.view_files.write, data_format)


class Views:
    def __init__(self, project: Project, write: Destination, data_format: ResultsFormat) -> None:
        self.project, self.write, self.format = project, write, data_format

    def main_state(self, *, with_task: bool = True, with_data: bool = True, data_file: str | None = None) -> None:
        state = MainState(
            data=self._data(data_file) if with_data and self.project.rows.count() else None,
            eval_task=_task_state(self.project) if with_task else None,
            judge_registry=judge_registry(self.project),
        )
        self._state(MAIN_STATE, state)

    def results(self) -> None:
        for judge in self.project.judges.all():
            if self.project.tallies.last_answer(judge.version):
                self.judge(judge)

    def annotations(self) -> None:
        for person in self.project.annotators.all():
            if self.project.tallies.first_label(person):
                self._person(person)

    def judge(self, judge: Judge, run_id: str | None = None) -> Path:
        table = JudgeTable(self.project, judge, run_id)
        twins = [other for other in self.project.judges.all() if other.id.casefold() == judge.id.casefold()]
        name = judge.id if twins[0].id == judge.id else f"{judge.id}-{judge.rater}"  # most disks ignore letter case
        stem = f"results/{distinct_name(table.run_id)}_{distinct_name(name)}_{table.at:%Y%m%d_%H%M%S}"
        path = self._table(f"{stem}_results", table)
        self._state(f"{stem}_state.json", JudgeResultsState(**table.state(), **DataFile.describing(path)))
        return path

    def _person(self, person: Annotator) -> None:
        table = PersonTable(self.project, person)
        stem = f"annotations/{distinct_name(table.run_id)}_{distinct_name(person.name)}"
        path = self._table(f"{stem}_data", table)
        self._state(f"{stem}_metadata.json", AnnotationsState(**table.state(), **DataFile.describing(path)))

    def _data(self, name: str | None) -> DataState:
        name = name or f"main_state_data.{self.format}"
        if Path(name).name != name or not name.endswith(f".{self.format}"):
            raise InputError(f"{quote(name)} must be a file's name without a folder, and end in .{self.format}.")
        path = self.write(f"data/{name}", lambda file: write_rows(self.project, file, self.format))
        origin = self.project.settings.get(DataOrigin)
        kind = "EvalData" if origin.sample_name is None else "SampleEvalData"
        return DataState(
            id_column=id_column(self.project.layout), type=kind, **dict(origin), **DataFile.describing(path)
        )

    def _table(self, stem: str, table: ResultTable) -> Path:
        return self.write(
            f"{stem}.{self.format}", lambda file: write_batches(file, self.format, table.schema, table.batches())
        )

    def _state(self, name: str, state: BaseModel) -> None:
        self.write(name, state.model_dump_json(indent=2).encode())


def _task_state(project: Project) -> TaskState | None:
    config = config_of(project)
    return TaskState(**config) if config else None


def judge_registry(project: Project) -> dict[str, JudgeState]:
    """The judges that a model and a prompt describe in full, which imported and aligned ones are not."""
    plain = (judge for judge in project.judges.all() if judge.version.spec.calls_model)
    return {judge.id: judge_state(project, judge) for judge in plain if not judge.version.spec.aligned}


def judge_state(project: Project, judge: Judge) -> JudgeState:
    spec = judge.version.spec
    if not spec.calls_model:  # the state has one shape for all, so what this kind lacks is left empty
        spec = LlmSpec(**spec.model_dump(include={"llm_client", "model"}))
    return JudgeState(
        id=judge.id,
        llm_client=spec.llm_client,
        model=spec.model,
        prompt=Prompt(prompt=spec.prompt),
        eval_task=_task_state(project),
        temperature=spec.temperature,
        extra_headers=judge.connection.extra_headers or None,
        api_base=spec.api_base,
        api_key_env=judge.connection.api_key_env,
    )

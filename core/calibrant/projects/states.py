"""The JSON files that describe an export, or MetaEvaluator's folder. Keys of no use here are passed over."""

from datetime import datetime
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from calibrant.errors import FileError, Problem
from calibrant.files.json_files import read_json_file
from calibrant.files.spreadsheets import ESCAPING
from calibrant.models import Setting
from calibrant.models.runs import ResultsFormat
from calibrant.names import quote
from calibrant.projects.task_config import Schema, TaskConfig

S = TypeVar("S", bound=BaseModel)


class Prompt(BaseModel):
    id: str = "prompt"
    prompt: str


class DataOrigin(Setting):
    """What the data set is called, and how it was sampled."""

    key = "data_origin"

    name: str = "rows"
    sample_name: str | None = None
    stratification_columns: tuple[str, ...] | None = None
    sample_percentage: float | None = None
    seed: int | None = None
    sampling_method: str | None = None


class DataFile(BaseModel):
    data_file: str
    data_format: ResultsFormat
    escaping: str | None = None

    @staticmethod
    def describing(path: Path) -> dict[str, Any]:
        suffix = path.suffix.removeprefix(".")
        return {"data_file": path.name, "data_format": suffix, "escaping": ESCAPING if suffix == "csv" else None}


class DataState(DataFile, DataOrigin):
    model_config = ConfigDict(extra="ignore")

    id_column: str
    type: Literal["EvalData", "SampleEvalData"] = "EvalData"


class TaskState(TaskConfig):
    model_config = ConfigDict(extra="ignore")


class JudgeState(BaseModel):
    id: str
    llm_client: str
    model: str
    prompt: Prompt
    eval_task: TaskState | None = None
    temperature: float | None = None
    extra_headers: dict[str, str] | None = None
    api_base: str | None = None
    api_key_env: str | None = None


class MainState(BaseModel):
    version: str = "1.0"
    data: DataState | None
    eval_task: TaskState | None
    judge_registry: dict[str, JudgeState] = Field(default_factory=dict)


class Run(BaseModel):
    run_id: str
    task_schemas: dict[str, Schema]
    timestamp_local: datetime
    total_count: int
    succeeded_count: int
    is_sampled_run: bool = False


class JudgeRun(Run):
    judge_id: str
    llm_client: str
    model_used: str
    skipped_count: int = 0
    partial_count: int = 0
    llm_error_count: int = 0
    parsing_error_count: int = 0
    other_error_count: int = 0


class PersonRun(Run):
    annotator_id: str
    error_count: int = 0


class JudgeResultsState(DataFile, JudgeRun):
    """results/…_state.json"""


class AnnotationsState(DataFile, PersonRun):
    """annotations/…_metadata.json"""


class Origin(BaseModel):
    """What every release's manifest starts with."""

    release: str
    store_format: str


class TableFile(BaseModel):
    file: str
    sha256: str


class Manifest(Origin):
    exported_at: datetime
    escaping: str | None
    tables: dict[str, TableFile]
    counters: dict[str, int]


def read_state(path: Path, kind: type[S]) -> S:
    return read_json_file(path, kind)


def inside(folder: Path, *names: str) -> Path:
    """The file that a folder's own description names. Neither `..` nor a link may lead out of the folder."""
    name = "/".join(names)
    if "\0" in name or not (path := folder.joinpath(*names)).resolve().is_relative_to(folder.resolve()):
        raise FileError([Problem(folder.name, f"{quote(name, 200)} lies outside this folder. Copy the file into it.")])
    return path

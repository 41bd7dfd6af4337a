"""Judges and their immutable versions."""

from typing import Literal

from pydantic import Field

from calibrant.models.base import Frozen, Setting
from calibrant.models.content import Shape
from calibrant.models.recipes import Recipe
from calibrant.tasks import Task

AnsweringMethod = Literal["structured", "instructor", "xml"]


class JudgeDefaults(Setting):
    """How the project's judges are asked, unless one says otherwise."""

    key = "judge_defaults"

    answering_method: AnsweringMethod = "structured"
    structured_outputs_fallback: bool = True


class JudgeSpec(Frozen):
    """Everything but the tasks that shapes a judge's answers. A change to any of it makes a new version."""

    kind: Literal["llm", "local", "imported"] = "llm"
    llm_client: str = ""
    model: str = ""
    api_base: str | None = None
    prompt: str = ""
    temperature: float | None = None
    max_tokens: int | None = None
    answering_method: AnsweringMethod = "structured"
    structured_outputs_fallback: bool = True
    both_orders: tuple[int, int] | None = None
    """For a comparison that is asked in both orders, the ids of the two outcomes that each name an output."""
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    split_chats: tuple[str, ...] = ()
    recipe: Recipe | None = None
    """What an aligned judge learned: examples, guidelines, calibration or weights."""

    @property
    def shape(self) -> Shape:
        return self.inputs, self.outputs, self.split_chats

    @property
    def endpoint(self) -> str:
        return f"{self.llm_client} {self.api_base or ''}".strip()


class Connection(Frozen):
    """How a judge's endpoint is reached. It holds no secret, and changing it keeps the version.

    A judge has one for each endpoint among its versions, so that one endpoint's key never goes to another.
    """

    api_key_env: str | None = None
    extra_headers: dict[str, str] = Field(default_factory=dict)
    """Only values that refer to a `${VARIABLE}`."""
    timeout: float | None = None
    confirmed: bool = True
    """False in a project from elsewhere, until the user agrees to send a key to the judge's `api_base`."""


class JudgeVersion(Frozen):
    id: int
    judge: str
    rater: int
    number: int
    spec: JudgeSpec
    tasks: tuple[Task, ...]
    """As they stood when the version was made."""
    answers_under: dict[int, int]
    """For each task's id, the version that its ratings are filed under.

    A version that differs from an earlier one only in other tasks shares that one's answers to this task.
    """
    created_at: float


class Judge(Frozen):
    id: str
    rater: int
    version: JudgeVersion
    """The one in use."""
    connection: Connection = Connection()
    task_ids: tuple[int, ...] | None = None
    """None for every task of the project, later ones included."""

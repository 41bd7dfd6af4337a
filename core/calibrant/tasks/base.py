"""What every kind of task provides. Other code asks a kind what it can do, and never which kind it is."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, model_validator

from calibrant.names import capitalized, fold, quote, suggest

Answer = str | float | tuple[str, ...]
"""An outcome's name (choice), the selected names in schema order (multi-label), a number (scale), or text."""

_to_json = json.JSONEncoder(ensure_ascii=False).encode  # json.dumps would make one for each answer


class UnknownOutcome(ValueError):
    def __init__(self, label: str, task: str, outcomes: Sequence[str]) -> None:
        super().__init__(f"{quote(label)} is not an outcome of {quote(task)}. {suggest(label, outcomes)}")
        self.label = label


class Written(BaseModel):
    """A part of task.yaml."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class BaseKind(BaseModel, ABC):
    model_config = ConfigDict(frozen=True, extra="forbid")

    title: ClassVar[str]
    written_as: ClassVar[Any]
    """The type of its entry in task.yaml's `task_schemas`. A `Written` is told from the others by its keys."""
    example: ClassVar[str]
    """Such an entry, for a message."""

    free_form: ClassVar[bool] = False
    """Whether answers are written freely. Then two that differ are no dispute, and the task starts as optional."""
    stores_text: ClassVar[bool] = False
    """Whether a stored value is the JSON of the very text that a ratings file holds."""
    has_classes: ClassVar[bool] = False
    """Whether an answer either has an outcome or has not, so that each outcome has a rate, a recall and goals."""
    exclusive: ClassVar[bool] = False
    """Whether an answer is exactly one outcome."""

    @classmethod
    @abstractmethod
    def from_schema(cls, schema: Any) -> Self:
        """From its entry in task.yaml."""

    @abstractmethod
    def to_schema(self) -> Any:
        """Its entry in task.yaml, and in an export's state files."""

    @abstractmethod
    def parse(self, cell: object, task: str) -> Any:
        """The answer that a non-empty cell or a model's reply stands for. Raises ValueError with the cause."""

    @abstractmethod
    def answer_schema(self) -> dict[str, Any]:
        """The JSON schema of a judge's answer."""

    @abstractmethod
    def describe(self) -> str:
        """What may be answered, in words."""

    @abstractmethod
    def merge(self, answers: Sequence[Any]) -> Any:
        """One answer from several to the same question, given in run order."""

    @property
    def names(self) -> list[str]:
        """Of the outcomes, if it has any."""
        return []

    def name_of(self, outcome_id: int) -> str:
        raise KeyError(outcome_id)

    def id_of(self, name: str) -> int:
        raise KeyError(name)

    def match(self, cell: object, task: str) -> str:
        """The outcome that a cell names or, without outcomes, the answer as it is shown. Raises ValueError."""
        return self.show(self.parse(cell, task))

    @property
    def span(self) -> tuple[float, float] | None:
        """The lowest and the highest answer, where answers are numbers. They then have a mean and a better end."""
        return None

    @property
    def spacing(self) -> float | None:
        """From one possible number to the next. None where any will do, or answers are not numbers."""
        return None

    @property
    def slack(self) -> float | None:
        """How far apart two numbers may be and still agree in Review. None where answers are not numbers."""
        return None

    def snap(self, number: float) -> float:
        """The nearest possible answer, where answers are numbers."""
        return number

    @property
    def has_rates(self) -> bool:
        """Whether many answers add up to shares or a mean, which labels can correct."""
        return self.has_classes or self.span is not None

    @property
    def nested(self) -> bool:
        """Whether a judge's answer is a list or an object, which an XML tag cannot hold."""
        return self.answer_schema()["type"] in ("object", "array")

    def summary(self) -> str:
        """What may be answered, as a page says it."""
        return capitalized(self.describe())

    def succeeding(self, earlier: "BaseKind") -> Self:
        """This, in place of an earlier kind, whose ratings stay with the outcomes of the same names."""
        return self

    def named_as(self, later: "BaseKind") -> Self:
        """The same possible answers, under the names that they have in a later kind."""
        return self

    def signature(self) -> str:
        """Changes when the possible answers change, and not when one is renamed."""
        return self.title

    def encode(self, answer: Any) -> str:
        """The stored form. Equal answers have equal forms, and a rename leaves them alone."""
        return _to_json(answer)

    def decode(self, value: str) -> Any:
        return json.loads(value)

    def to_cell(self, answer: Any) -> Any:
        """The answer as a ratings file holds it."""
        return answer

    def to_reply(self, answer: Any) -> Any:
        """The answer as a judge gives it, fitting `answer_schema`."""
        return self.to_cell(answer)

    def show(self, answer: Any) -> str:
        return str(answer)

    def brief(self, answer: Any) -> str:
        """For a sentence, where `show` may give more digits than anyone reads."""
        return self.show(answer)

    def respell(self, cell: object, spellings: Mapping[str, str]) -> object:
        """The cell with other words in place of the given ones. An empty word takes a label away."""
        return spellings.get(str(cell).strip(), cell)

    def strays(self, answer: Any) -> list[str]:
        """The parts of an earlier answer, as shown, that can no longer be given."""
        return []

    def move(self, answer: Any, moves: Mapping[str, str | None]) -> Any:
        """The answer with each stray part moved to a possible answer, or to None, which takes it away."""
        if not (strays := self.strays(answer)):
            return answer
        target = moves[strays[0]]
        return None if target is None else self.parse(target, self.title)


class Outcome(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: int
    name: str


class OutcomeKind(BaseKind):
    """A kind whose answers are drawn from named outcomes."""

    fewest: ClassVar[int]

    outcomes: tuple[Outcome, ...]
    retired: tuple[Outcome, ...] = ()
    """Outcomes that were removed. History and old judge versions still refer to them."""

    @classmethod
    def of(cls, names: Sequence[str]) -> Self:
        return cls(outcomes=tuple(Outcome(id=i, name=name.strip()) for i, name in enumerate(names, 1)))

    def revised(self, outcomes: Sequence[tuple[int | None, str]]) -> Self:
        """With these (id, name) pairs as outcomes. One without an id is new, unless an earlier one had its name."""
        known = self.outcomes + self.retired
        kept = {key for key, _ in outcomes}
        free = {fold(outcome.name): outcome.id for outcome in known if outcome.id not in kept}
        fresh = count(max(outcome.id for outcome in known) + 1)
        now = [Outcome(id=key or free.pop(fold(name), 0) or next(fresh), name=name.strip()) for key, name in outcomes]
        taken = {fold(outcome.name) for outcome in now}
        retired = []
        for outcome in (outcome for outcome in known if all(outcome.id != other.id for other in now)):
            name = outcome.name
            while fold(name) in taken:
                name += " (removed)"
            taken.add(fold(name))
            retired.append(Outcome(id=outcome.id, name=name))
        return type(self)(outcomes=tuple(now), retired=tuple(retired))

    def succeeding(self, earlier: BaseKind) -> Self:
        return earlier.revised([(None, name) for name in self.names]) if isinstance(earlier, type(self)) else self

    def named_as(self, later: BaseKind) -> Self:
        if not isinstance(later, type(self)):
            return self
        renamed = tuple(Outcome(id=outcome.id, name=later.name_of(outcome.id)) for outcome in self.outcomes)
        return self.model_copy(update={"outcomes": renamed})

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(self.outcomes) < self.fewest:
            raise ValueError(
                f"A {self.title} task needs at least {'two outcomes' if self.fewest > 1 else 'one outcome'}."
            )
        seen: set[str] = set()
        for name in self.names:
            if not name.strip():
                raise ValueError("An outcome needs a name.")
            if fold(name) in seen:
                raise ValueError(
                    f"The outcome {quote(name)} is listed twice; letter case does not tell outcomes apart."
                )
            seen.add(fold(name))
        return self

    @property
    def names(self) -> list[str]:
        return [outcome.name for outcome in self.outcomes]

    def signature(self) -> str:
        return f"{self.title} {sorted(outcome.id for outcome in self.outcomes)}"

    def id_of(self, name: str) -> int:
        return next(outcome.id for outcome in self.outcomes + self.retired if outcome.name == name)

    def name_of(self, outcome_id: int) -> str:
        return next(outcome.name for outcome in self.outcomes + self.retired if outcome.id == outcome_id)

    def find(self, cell: object) -> str | None:
        """The outcome that a cell names, in any letter case, or as an equal number (`4.0` for `4`)."""
        text = str(cell)
        if text in self.names:
            return text
        for same in (fold, _as_number):
            matches = [name for name in self.names if same(name) == same(text)]
            if len(matches) == 1:
                return matches[0]
        return None

    def match(self, cell: object, task: str) -> str:
        name = self.find(cell)
        if name is None:
            raise UnknownOutcome(str(cell).strip(), task, self.names)
        return name


def _as_number(text: str) -> float:
    """NaN, which equals nothing, for text that is no number."""
    try:
        number = float(text.replace(",", ".").replace("_", "x"))
    except ValueError:
        return float("nan")
    # Arithmetic leaves noise in the last two of a fraction's 17 digits, as in 1.0000000000000002.
    return number if number.is_integer() else float(f"{number:.15g}")

"""What an aligned judge learned. A recipe is plain data, and needs no project."""

from typing import Literal

from calibrant.models.base import Frozen
from calibrant.models.rows import Cell

PromptedName = Literal[
    "plain",
    "plain + guidelines",
    "plain + calibration",
    "plain + guidelines + calibration",
    "examples",
    "examples + guidelines",
    "examples + calibration",
    "examples + guidelines + calibration",
]
Curve = tuple[tuple[float, ...], tuple[float, ...]]


class LabelledExample(Frozen):
    cells: dict[str, Cell]
    value: str
    """People's answer, in its stored form."""
    comment: str | None
    stratum: str
    """Examples are taken from each of these in turn."""


class PromptedRecipe(Frozen):
    """What is added to a model's prompt, and how its score is corrected."""

    name: PromptedName = "plain"
    guidelines: tuple[str, ...] = ()
    examples: tuple[LabelledExample, ...] = ()
    shots: int = 0
    """The most examples that are shown."""
    room: int = 0
    """The bytes for the guidelines, the examples and the row together."""
    calibration: Curve | None = None
    """The model's scores and people's, both rising."""

    @property
    def room_left(self) -> int:
        """After the guidelines."""
        return self.room - len("\n- ".join(self.guidelines).encode())

    def with_guidelines(self, guidelines: tuple[str, ...]) -> "PromptedRecipe":
        parts = ["examples" if self.examples else "plain"]
        parts += ["guidelines"] * bool(guidelines) + ["calibration"] * bool(self.calibration)
        return self.replace(name=" + ".join(parts), guidelines=guidelines)


class Weights(Frozen):
    """One score for a scale, or one for each of the outcomes with these ids."""

    outcomes: tuple[int, ...]
    centre: tuple[float, ...]
    axes: tuple[tuple[float, ...], ...]
    slopes: tuple[tuple[float, ...], ...]
    intercepts: tuple[float, ...]


class LinearRecipe(Frozen):
    """The local judge: a linear model on embeddings."""

    name: Literal["embeddings"] = "embeddings"
    weights: Weights
    reads_conversation: bool = False
    """False for weights that were fitted to the first 2,000 characters of a chat, and must go on reading those."""


Recipe = PromptedRecipe | LinearRecipe

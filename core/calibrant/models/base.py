"""Base classes of the shared types."""

from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        return self.model_validate({**dict(self), **changes})


class Setting(Frozen):
    """A small record that a project keeps one of, under `key`. Every field has a default."""

    key: ClassVar[str]

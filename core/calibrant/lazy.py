"""`cached_property` as Python 3.12 has it. In 3.11, all instances of a class wait for the one that is computing."""

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

T = TypeVar("T")


class cached_property(functools.cached_property[T]):
    """Two threads that ask one instance at once may both compute."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        super().__init__(compute)
        vars(self)["lock"] = nullcontext()

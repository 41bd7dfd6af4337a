"""Pieces of SQL that the two databases spell differently."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Dialect, case, literal
from sqlalchemy.dialects.sqlite import insert as upsert  # PostgreSQL's ON CONFLICT is the same
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import UserDefinedType

__all__ = ["among", "batches", "greatest", "has_text", "in_order", "to_json", "unindexed", "upsert"]

T = TypeVar("T")

to_json = partial(json.dumps, ensure_ascii=False)


def batches(items: Iterable[T], size: int = 5000) -> Iterator[list[T]]:
    """Pieces small enough for one statement's parameters."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def _spelled(sqlite: str, postgresql: str) -> Any:
    """A function of SQL expressions, which take the places of the braces."""

    class Spelled(FunctionElement[Any]):
        inherit_cache = True

    @compiles(Spelled)
    def spell(function: Spelled, compiler: Any, **how: Any) -> str:
        form = postgresql if compiler.dialect.name == "postgresql" else sqlite
        return form.format(*(compiler.process(part, **how) for part in function.clauses))

    return Spelled


class _Keys(UserDefinedType[list[int]]):
    """As a JSON list, or as the text of an array."""

    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Any:
        form = "{{{}}}" if dialect.name == "postgresql" else "[{}]"
        return lambda keys: form.format(json.dumps(keys)[1:-1])


greatest = _spelled("max({}, {})", "greatest({}, {})")
in_order = _spelled("{}", "({} + 0)")
"""An id to sort one judge's records by. PostgreSQL would look for them among all that came later."""
_like = _spelled("({} LIKE {} ESCAPE '/')", "({} ILIKE {} ESCAPE '/')")
_among = _spelled("({} IN (SELECT value FROM json_each({})))", "({} = ANY({}::bigint[]))")


def has_text(text: ColumnElement[Any], part: str) -> ColumnElement[bool]:
    """Letter case is ignored in ASCII only."""
    return _like(text, "%" + part.replace("/", "//").replace("%", "/%").replace("_", "/_") + "%")


def unindexed(condition: ColumnElement[bool]) -> ColumnElement[bool]:
    """Inside CASE, it tempts no planner to take an index."""
    return case((condition, 1), else_=0) == 1


def among(column: ColumnElement[Any], keys: Iterable[int]) -> ColumnElement[bool]:
    """Any number of them, as one parameter."""
    return _among(column, literal(list(keys), _Keys()))

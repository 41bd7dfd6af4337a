"""PostgreSQL, made to store and compare as SQLite does, so that one schema and one set of queries serve both.

Integers have 64 bits, text sorts by code point, and JSON is kept as the text that was written.
"""

import math
import re
from collections.abc import Callable
from typing import Any

import polars as pl
import psycopg
from psycopg.adapt import AdaptersMap, Dumper, Loader
from sqlalchemy import ARRAY, JSON, BigInteger, BindParameter, Integer, String, Text, text
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.postgresql.base import PGDDLCompiler, PGTypeCompiler
from sqlalchemy.dialects.postgresql.psycopg import PGCompiler_psycopg, PGDialect_psycopg

from calibrant.store.backend import Schema
from calibrant.store.tables import metadata
from calibrant.store.visibility import Seeing, lazy_references

# PostgreSQL's text cannot hold NUL. This way to write it keeps the order of texts, and never touches JSON.
_ESCAPED = {"\0": "\1\1", "\1": "\1\2"}
_ESCAPE, _PLAIN = str.maketrans(_ESCAPED), {escaped: plain for plain, escaped in _ESCAPED.items()}
_ESCAPES = re.compile("|".join(_PLAIN))


class _TextDumper(Dumper):
    def dump(self, obj: str) -> bytes:
        return (obj.translate(_ESCAPE) if "\0" in obj or "\1" in obj else obj).encode()


class _TextLoader(Loader):
    def load(self, data: Any) -> str:
        stored = str(data, "utf-8")
        return _ESCAPES.sub(lambda found: _PLAIN[found[0]], stored) if "\1" in stored else stored


class _FloatDumper(Dumper):
    oid = psycopg.postgres.types["float8"].oid

    def dump(self, obj: float) -> bytes | None:
        return None if math.isnan(obj) else float.__repr__(obj).encode()


class _SumLoader(Loader):
    def load(self, data: Any) -> int | float:
        return float(data) if b"." in bytes(data) else int(bytes(data))


ADAPTERS = AdaptersMap(psycopg.adapters)
ADAPTERS.register_dumper(str, _TextDumper)
ADAPTERS.register_dumper(float, _FloatDumper)
ADAPTERS.register_loader("text", _TextLoader)
ADAPTERS.register_loader("json", _TextLoader)
ADAPTERS.register_loader("numeric", _SumLoader)


def as_written(frame: pl.DataFrame) -> pl.DataFrame:
    """What the adapters do for single values."""
    return frame.with_columns(
        pl.col(pl.String).str.replace_many(_ESCAPED),
        pl.col(pl.Float64).fill_nan(None),
        pl.col(pl.Binary).bin.encode("hex").str.replace("^", "\\x"),
    )


def as_read(frame: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """Flags and bytes come as text too."""
    readers: dict[Any, Callable[[pl.Expr], pl.Expr]] = {
        pl.String: lambda text: text.str.replace_many(_PLAIN),
        pl.Boolean: lambda text: text == "t",
        pl.Binary: lambda text: text.str.slice(2).str.decode("hex"),
    }
    return frame.with_columns(readers[kind](pl.nth(at)) for at, kind in enumerate(schema.values()) if kind in readers)


class _Types(PGTypeCompiler):
    def visit_JSON(self, type_: Any, **how: Any) -> str:
        return "TEXT"


class _Definitions(PGDDLCompiler):
    def get_column_specification(self, column: Any, **how: Any) -> str:
        written: str = super().get_column_specification(column, **how)
        for usual, own in {" INTEGER": " BIGINT", " SERIAL": " BIGSERIAL", " TEXT": ' TEXT COLLATE "C"'}.items():
            written = written.replace(usual, own)
        return written

    def visit_foreign_key_constraint(self, constraint: Any, **how: Any) -> Any:
        """Only a superuser can suspend a foreign key. So those that staging and deleting suspend are triggers."""
        known = metadata.tables.get(constraint.table.name)
        if known is not None and any(key.parent.name in constraint.column_keys for key in lazy_references(known)):
            return None
        return super().visit_foreign_key_constraint(constraint, **how)

    def visit_create_index(self, create: Any, *rest: Any, **how: Any) -> str:
        index = create.element
        if (where := index.dialect_options["sqlite"]["where"]) is not None:
            index.dialect_options["postgresql"]["where"] = text(re.sub(r"(\w+) = 0", r"NOT \1", where.text))
        # A label's text may be longer than an entry can be, and here an index need not hold its condition's columns.
        return super().visit_create_index(create, *rest, **how).replace(", role, current, value)", ")")


class _Statements(Seeing, PGCompiler_psycopg):
    def _on_conflict_target(self, clause: Any, **how: Any) -> str:
        clause.constraint_target = None  # all that `upsert` lacks
        return super()._on_conflict_target(clause, **how)

    def render_bind_cast(self, type_: Any, dbapi_type: Any, sqltext: str) -> str:
        """The driver sends a whole number as wide as it needs to be."""
        return sqltext if isinstance(type_, Integer) else super().render_bind_cast(type_, dbapi_type, sqltext)

    def visit_in_op_binary(self, binary: Any, operator: Any, **how: Any) -> str:
        """A list goes as one array: the driver takes several times as long over a parameter for each entry."""
        listed = binary.right
        if not (isinstance(listed, BindParameter) and isinstance(listed.type, Integer | String)):
            return self._generate_generic_binary(binary, " IN ", **how)
        array = listed._clone(maintain_key=True)
        array.expanding = False
        array.type = ARRAY(BigInteger if isinstance(listed.type, Integer) else Text, dimensions=1)
        return f"{self.process(binary.left, **how)} = ANY({self.process(array, **how)})"


class Dialect(PGDialect_psycopg):
    supports_statement_cache = True
    supports_native_json_serialization = supports_native_json_deserialization = False
    colspecs = {kind: own for kind, own in PGDialect_psycopg.colspecs.items() if kind is not JSON}  # noqa: RUF012
    statement_compiler = _Statements
    ddl_compiler = _Definitions
    type_compiler_cls = _Types

    def do_execute(self, cursor: Any, statement: str, parameters: Any, context: Any = None) -> None:
        """COPY goes through here too, so that its queries are filled in and its errors handled like any other's."""
        options = context.execution_options if context else {}
        if send := options.get("copy_in"):
            with cursor.copy(statement) as copy:
                send(copy)
        elif receive := options.get("copy_out"):
            with cursor.copy(f"COPY ({statement}) TO STDOUT (FORMAT csv)", parameters) as copy:
                receive(copy)
            cursor.execute(";")  # or the cursor would describe records that it does not hold
        else:
            cursor.execute(statement, parameters)

    def do_execute_no_params(self, cursor: Any, statement: str, context: Any = None) -> None:
        """Of several statements, the last gives the result."""
        cursor.execute(statement)
        while cursor.nextset():
            pass


registry.register("postgresql.calibrant", __name__, "Dialect")

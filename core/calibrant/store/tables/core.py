"""Tables that every step of the loop uses. Times are seconds since the epoch."""

import json
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def reference(name: str, table: str, **options: Any) -> Column[int]:
    """A column that points at another table's id, and goes when that record goes."""
    return Column(name, Integer, ForeignKey(f"{table}.id", ondelete="CASCADE"), **{"nullable": False, **options})


UNSEEN = "unseen"
"""The setting that holds, for rows and ratings, the first and last key of what `Staging` has not revealed."""


SPENT = "spent"
"""The setting that holds the highest key of a row, and of a rating, that was given before some were erased."""


def next_key(connection: Connection, table: Table) -> int:
    """Above those of unseen and erased records too: a browser may still hold a label for an erased row."""
    noted = ", ".join(f"(SELECT value FROM settings WHERE key = '{key}')" for key in (UNSEEN, SPENT))
    stored, *texts = connection.exec_driver_sql(f'SELECT max(id), {noted} FROM "{table.name}"').one()
    unseen, spent = (json.loads(each or "{}") for each in texts)
    return max(stored or 0, unseen.get(table.name, [0])[-1], spent.get(table.name, 0)) + 1


settings = Table(
    "settings",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

rows = Table(
    "rows",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("original_id", Text, nullable=False),
    Column("population", Text, nullable=False),
    Column("shuffle", BigInteger, nullable=False),  # the row's place in the seeded random order
    Column("arrived_at", Double, nullable=False),
    Column("cells", Text, nullable=False),  # a JSON object; last, so that the columns above are cheap to read
    UniqueConstraint("population", "original_id"),
    Index(None, "population", "shuffle"),
    Index(None, "population", "id"),
)

tasks = Table(
    "tasks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("kind", JSON, nullable=False),
    Column("required", Boolean, nullable=False),
    Column("guidelines_version", Integer, nullable=False),
    sqlite_autoincrement=True,
)

guidelines = Table(
    "guidelines",
    metadata,
    reference("task", "tasks", primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("text", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)

raters = Table(
    "raters",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),  # annotator or judge
    Column("name", Text, nullable=False),
    Column("details", JSON, nullable=False),
    UniqueConstraint("kind", "name"),
    sqlite_autoincrement=True,
)

judge_versions = Table(
    "judge_versions",
    metadata,
    Column("id", Integer, primary_key=True),
    reference("rater", "raters"),
    Column("number", Integer, nullable=False),
    Column("in_use", Boolean, nullable=False),
    Column("answers_under", JSON, nullable=False),
    Column("tasks", JSON, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("spec", JSON, nullable=False),
    UniqueConstraint("rater", "number"),
    sqlite_autoincrement=True,
)

learned_rows = Table(
    "learned_rows",
    metadata,
    reference("version", "judge_versions", primary_key=True),
    reference("row", "rows", primary_key=True),
)

ratings = Table(
    "ratings",
    metadata,
    Column("id", Integer, primary_key=True),
    reference("row", "rows"),
    reference("task", "tasks"),
    reference("rater", "raters"),
    reference("version", "judge_versions", nullable=True),
    Column("role", Text, nullable=False),
    Column("population", Text, nullable=False),  # the row's, repeated so that scoring needs no join
    Column("blind", Boolean, nullable=False),
    Column("current", Boolean, nullable=False),
    Column("current_blind", Boolean, nullable=False),
    Column("draw", Text),
    Column("imported", Boolean, nullable=False),
    Column("value", Text),
    Column("guidelines_version", Integer),
    Column("seconds", Double),
    Column("created_at", Double, nullable=False),
    Column("run", Text),
    Column("key", Text),
    Column("error", Text),
    Column("reason", Text),
    Column("confidence", Double),
    Column("probabilities", JSON(none_as_null=True)),
    Column("cost", Double),
    Column("import_number", Integer),
    Index(None, "row", "task", "rater"),
    Index(None, "task", "role", "version", "rater"),
    Index("ix_ratings_reviewed", "task", "role", "population", sqlite_where=text("blind = 0")),
    Index(None, "key", unique=True, sqlite_where=text("key IS NOT NULL")),
)

# The revisions that staged ones supersede. From the moment at which those are revealed, queries see these as retired.
retiring = Table(
    "retiring",
    metadata,
    Column("rating", Integer, primary_key=True),
    Column("stays_blind", Boolean, nullable=False),
)

imports = Table(
    "imports",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("record", JSON, nullable=False),
    sqlite_autoincrement=True,
)

tombstones = Table("tombstones", metadata, Column("digest", Text, primary_key=True))

exposures = Table(
    "exposures",
    metadata,
    reference("row", "rows", primary_key=True),
    reference("task", "tasks", primary_key=True),
    reference("rater", "raters", primary_key=True),
    Column("to_judge", Boolean, primary_key=True),  # a judge's answer was shown, not only people's
    Column("created_at", Double, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),  # invite or rest
    Column("name", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
)

alignments = Table(
    "alignments",
    metadata,
    reference("version", "judge_versions", primary_key=True),
    Column("record", JSON, nullable=False),  # how the version was chosen; it names rows by their original ids
)

embeddings = Table(
    "embeddings",
    metadata,
    Column("digest", Text, primary_key=True),  # of the model and the text
    Column("vector", LargeBinary, nullable=False),
)

# The views that Calibrant wrote into the project's folder.
view_files = Table(
    "view_files",
    metadata,
    Column("path", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
)

"""Tables of aligned judges."""

from sqlalchemy import JSON, Column, Table, Text

from calibrant.store.tables.core import metadata, reference

alignments = Table(
    "alignments",
    metadata,
    reference("version", "judge_versions", primary_key=True),
    Column("record", JSON, nullable=False),  # how the version was chosen; it names rows by their original ids
)

trials = Table(
    "trials",
    metadata,
    Column("request", Text, primary_key=True),  # a hash of the model and all that it was sent
    reference("task", "tasks"),
    Column("value", Text, nullable=False),
    Column("reason", Text),
)

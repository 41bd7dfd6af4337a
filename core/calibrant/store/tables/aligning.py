"""Tables of aligned judges."""

from sqlalchemy import JSON, Column, Table

from calibrant.store.tables.core import metadata, reference

alignments = Table(
    "alignments",
    metadata,
    reference("version", "judge_versions", primary_key=True),
    Column("record", JSON, nullable=False),  # how the version was chosen; it names rows by their original ids
)

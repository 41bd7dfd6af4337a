"""No query needs this index, and every new rating paid for it."""

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.drop_index("ix_ratings_but_traffic", "ratings")

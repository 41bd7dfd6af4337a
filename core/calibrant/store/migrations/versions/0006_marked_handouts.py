"""The few skipped and flagged rows are found without reading every handout."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    marked = sa.text("(skipped OR flagged_at IS NOT NULL)")
    op.create_index("ix_marked_handouts", "handouts", ["rater", "row"], sqlite_where=marked)

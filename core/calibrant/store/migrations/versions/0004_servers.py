"""Embeddings are kept, and servers take over each other's jobs and share out the logs that are to be judged."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "embeddings",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_embeddings")),
    )
    op.add_column("jobs", sa.Column("relay", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("log_evals", sa.Column("lane", sa.Integer(), nullable=True))
    op.drop_index("ix_log_evals_status_rater_due_at", "log_evals")
    op.create_index("ix_log_evals_status_rater_due_at_row", "log_evals", ["status", "rater", "due_at", "row"])
    claimed = sa.text("lane IS NOT NULL")
    op.create_index("ix_claimed_logs", "log_evals", ["rater", "lane"], sqlite_where=claimed, postgresql_where=claimed)

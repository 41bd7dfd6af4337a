"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "raters",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_raters")),
        sa.UniqueConstraint("kind", "name", name=op.f("uq_raters_kind_name")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "rows",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("original_id", sa.Text(), nullable=False),
        sa.Column("population", sa.Text(), nullable=False),
        sa.Column("shuffle", sa.BigInteger(), nullable=False),
        sa.Column("arrived_at", sa.Double(), nullable=False),
        sa.Column("cells", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_rows")),
        sa.UniqueConstraint("population", "original_id", name=op.f("uq_rows_population_original_id")),
    )
    op.create_index(op.f("ix_rows_population_id"), "rows", ["population", "id"], unique=False)
    op.create_index(op.f("ix_rows_population_shuffle"), "rows", ["population", "shuffle"], unique=False)
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("stop_asked", sa.Boolean(), nullable=False),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("report", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_runs")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "settings",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_settings")),
    )
    op.create_table(
        "tasks",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.JSON(), nullable=False),
        sa.Column("required", sa.Boolean(), nullable=False),
        sa.Column("guidelines_version", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tasks")),
        sa.UniqueConstraint("name", name=op.f("uq_tasks_name")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("revoked_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tokens")),
        sa.UniqueConstraint("digest", name=op.f("uq_tokens_digest")),
    )
    op.create_table(
        "view_files",
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("path", "digest", name=op.f("pk_view_files")),
    )
    op.create_table(
        "audits",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("rater", sa.Integer(), nullable=False),
        sa.Column("since", sa.Double(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["rater"], ["raters.id"], name=op.f("fk_audits_rater"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_audits")),
    )
    op.create_table(
        "exposures",
        sa.Column("row", sa.Integer(), nullable=False),
        sa.Column("task", sa.Integer(), nullable=False),
        sa.Column("rater", sa.Integer(), nullable=False),
        sa.Column("to_judge", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["rater"], ["raters.id"], name=op.f("fk_exposures_rater"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["row"], ["rows.id"], name=op.f("fk_exposures_row"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["task"], ["tasks.id"], name=op.f("fk_exposures_task"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("row", "task", "rater", "to_judge", name=op.f("pk_exposures")),
    )
    op.create_table(
        "guidelines",
        sa.Column("task", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["task"], ["tasks.id"], name=op.f("fk_guidelines_task"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("task", "version", name=op.f("pk_guidelines")),
    )
    op.create_table(
        "handouts",
        sa.Column("rater", sa.Integer(), nullable=False),
        sa.Column("row", sa.Integer(), nullable=False),
        sa.Column("draw", sa.Text(), nullable=False),
        sa.Column("skipped", sa.Boolean(), nullable=False),
        sa.Column("flagged_at", sa.Double(), nullable=True),
        sa.Column("comment", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["rater"], ["raters.id"], name=op.f("fk_handouts_rater"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["row"], ["rows.id"], name=op.f("fk_handouts_row"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("rater", "row", name=op.f("pk_handouts")),
    )
    op.create_table(
        "holds",
        sa.Column("row", sa.Integer(), nullable=False),
        sa.Column("rater", sa.Integer(), nullable=False),
        sa.Column("until", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["rater"], ["raters.id"], name=op.f("fk_holds_rater"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["row"], ["rows.id"], name=op.f("fk_holds_row"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("row", "rater", name=op.f("pk_holds")),
    )
    op.create_table(
        "judge_versions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("rater", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("in_use", sa.Boolean(), nullable=False),
        sa.Column("answers_under", sa.JSON(), nullable=False),
        sa.Column("tasks", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("spec", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["rater"], ["raters.id"], name=op.f("fk_judge_versions_rater"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_judge_versions")),
        sa.UniqueConstraint("rater", "number", name=op.f("uq_judge_versions_rater_number")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "label_requests",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("row", sa.Integer(), nullable=False),
        sa.Column("draw", sa.Text(), nullable=False),
        sa.Column("people", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["row"], ["rows.id"], name=op.f("fk_label_requests_row"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_label_requests")),
        sa.UniqueConstraint("row", name=op.f("uq_label_requests_row")),
    )
    op.create_table(
        "logs",
        sa.Column("row", sa.Integer(), nullable=False),
        sa.Column("logged_at", sa.Double(), nullable=False),
        sa.Column("sample_data", sa.Boolean(), nullable=False),
        sa.Column("shown", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["row"], ["rows.id"], name=op.f("fk_logs_row"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("row", name=op.f("pk_logs")),
    )
    op.create_index(op.f("ix_logs_logged_at"), "logs", ["logged_at"], unique=False)
    op.create_table(
        "referrals",
        sa.Column("task", sa.Integer(), nullable=False),
        sa.Column("row", sa.Integer(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["row"], ["rows.id"], name=op.f("fk_referrals_row"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["task"], ["tasks.id"], name=op.f("fk_referrals_task"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("task", "row", name=op.f("pk_referrals")),
    )
    op.create_table(
        "alignments",
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("record", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version"], ["judge_versions.id"], name=op.f("fk_alignments_version"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version", name=op.f("pk_alignments")),
    )
    op.create_table(
        "audit_rows",
        sa.Column("audit", sa.Integer(), nullable=False),
        sa.Column("row", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["audit"], ["audits.id"], name=op.f("fk_audit_rows_audit"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["row"], ["rows.id"], name=op.f("fk_audit_rows_row"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("audit", "row", name=op.f("pk_audit_rows")),
    )
    op.create_table(
        "calls",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=True),
        sa.Column("row", sa.Integer(), nullable=True),
        sa.Column("digest", sa.Text(), nullable=True),
        sa.Column("repeat", sa.Integer(), nullable=False),
        sa.Column("swapped", sa.Boolean(), nullable=False),
        sa.Column("current", sa.Boolean(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("method", sa.Text(), nullable=True),
        sa.Column("run", sa.Text(), nullable=True),
        sa.Column("prompt_tokens", sa.Integer(), nullable=True),
        sa.Column("completion_tokens", sa.Integer(), nullable=True),
        sa.Column("cost", sa.Double(), nullable=True),
        sa.Column("seconds", sa.Double(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("answers", sa.JSON(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("raw", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["row"], ["rows.id"], name=op.f("fk_calls_row"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["version"], ["judge_versions.id"], name=op.f("fk_calls_version"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_calls")),
    )
    op.create_index(
        op.f("ix_calls_digest"), "calls", ["digest"], unique=False, sqlite_where=sa.text("digest IS NOT NULL")
    )
    op.create_index(op.f("ix_calls_row_version"), "calls", ["row", "version"], unique=False)
    op.create_index(op.f("ix_calls_version"), "calls", ["version"], unique=False)
    op.create_table(
        "learned_rows",
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("row", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["row"], ["rows.id"], name=op.f("fk_learned_rows_row"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["version"], ["judge_versions.id"], name=op.f("fk_learned_rows_version"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version", "row", name=op.f("pk_learned_rows")),
    )
    op.create_table(
        "log_evals",
        sa.Column("row", sa.Integer(), nullable=False),
        sa.Column("rater", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("note", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["rater"], ["raters.id"], name=op.f("fk_log_evals_rater"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["row"], ["rows.id"], name=op.f("fk_log_evals_row"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["version"], ["judge_versions.id"], name=op.f("fk_log_evals_version"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("row", "rater", name=op.f("pk_log_evals")),
    )
    op.create_index(op.f("ix_log_evals_status_rater_due_at"), "log_evals", ["status", "rater", "due_at"], unique=False)
    op.create_table(
        "ratings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("row", sa.Integer(), nullable=False),
        sa.Column("task", sa.Integer(), nullable=False),
        sa.Column("rater", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=True),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("population", sa.Text(), nullable=False),
        sa.Column("blind", sa.Boolean(), nullable=False),
        sa.Column("current", sa.Boolean(), nullable=False),
        sa.Column("current_blind", sa.Boolean(), nullable=False),
        sa.Column("draw", sa.Text(), nullable=True),
        sa.Column("imported", sa.Boolean(), nullable=False),
        sa.Column("value", sa.Text(), nullable=True),
        sa.Column("guidelines_version", sa.Integer(), nullable=True),
        sa.Column("seconds", sa.Double(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("run", sa.Text(), nullable=True),
        sa.Column("key", sa.Text(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["rater"], ["raters.id"], name=op.f("fk_ratings_rater"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["row"], ["rows.id"], name=op.f("fk_ratings_row"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["task"], ["tasks.id"], name=op.f("fk_ratings_task"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["version"], ["judge_versions.id"], name=op.f("fk_ratings_version"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_ratings")),
    )
    op.create_index(
        "ix_ratings_but_traffic",
        "ratings",
        ["id"],
        unique=False,
        sqlite_where=sa.text("(population = 'dataset' OR role != 'answer')"),
    )
    op.create_index(op.f("ix_ratings_key"), "ratings", ["key"], unique=True, sqlite_where=sa.text("key IS NOT NULL"))
    op.create_index(
        "ix_ratings_reviewed",
        "ratings",
        ["task", "role", "population"],
        unique=False,
        sqlite_where=sa.text("blind = 0"),
    )
    op.create_index(op.f("ix_ratings_row_task_rater"), "ratings", ["row", "task", "rater"], unique=False)
    op.create_index(
        op.f("ix_ratings_task_role_version_rater"), "ratings", ["task", "role", "version", "rater"], unique=False
    )
    op.create_index(
        "ix_standing_labels",
        "ratings",
        ["task", "row", "rater", "population", "role", "current", "value"],
        unique=False,
        sqlite_where=sa.text("role = 'label' AND \"current\" AND value IS NOT NULL"),
    )

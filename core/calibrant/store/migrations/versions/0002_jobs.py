"""Runs become jobs, logs lose a column that nothing read, and a judge's spec keeps only the fields of its kind."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

KEPT = {
    "local": {"kind", "model", "inputs", "outputs", "split_chats", "recipe"},
    "imported": {"kind", "llm_client", "model"},
}


def upgrade() -> None:
    jobs = op.create_table(
        "jobs",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("order", sa.JSON(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("stop_asked", sa.Boolean(), nullable=False),
        sa.Column("step", sa.JSON(), nullable=False),
        sa.Column("report", sa.JSON(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_jobs")),
    )
    runs = sa.table("runs", sa.column("id"), sa.column("options", sa.JSON()), sa.column("report", sa.JSON()))
    records = [
        {
            "name": f"run-{key}",
            "kind": "run",
            "title": ", ".join(report["judges"]),
            "order": options,
            "started_at": report["started_at"],
            "state": report["state"],
            "stop_asked": False,
            "step": ["Running", 0, 0, ""],
            "report": report,
            "error": report.get("error"),
        }
        for key, options, report in op.get_bind().execute(sa.select(runs))
    ]
    op.bulk_insert(jobs, records)
    op.drop_table("runs")
    op.drop_column("logs", "shown")
    _trim_specs()


def _trim_specs() -> None:
    versions = sa.table("judge_versions", sa.column("id"), sa.column("spec", sa.JSON()))
    connection = op.get_bind()
    for key, spec in connection.execute(sa.select(versions)).all():
        if kept := KEPT.get(spec["kind"]):
            trimmed = {name: value for name, value in spec.items() if name in kept}
            connection.execute(sa.update(versions).where(versions.c.id == key).values(spec=trimmed))

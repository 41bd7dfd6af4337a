"""Brings a store to the current format."""

import threading
from pathlib import Path

from sqlalchemy import inspect, text

from calibrant.errors import StoreError
from calibrant.store.database import Database

FOLDER = Path(__file__).parent
FORMATS = sorted(file.name.split("_")[0] for file in (FOLDER / "versions").glob("[0-9]*.py"))
_ALEMBIC = threading.Lock()  # Alembic keeps the running migration in module globals


def stored_format(db: Database) -> str | None:
    with db.read() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return None
        return connection.scalar(text("SELECT version_num FROM alembic_version"))


def upgrade(db: Database, to: str | None = None) -> None:
    """Runs the missing migrations in one transaction. A store from a newer release is refused untouched."""
    found, to = stored_format(db), to or FORMATS[-1]
    if found == to:
        return
    if found is not None and found not in FORMATS:
        raise StoreError(
            f"{db.backend.name} was written by a newer Calibrant (format {found}; this one reads up to {FORMATS[-1]}). "
            "Upgrade Calibrant to open it. It was not changed."
        )
    from alembic import command  # slow to import, and needed only now
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    with _ALEMBIC, db.backend.migrating(db.write()) as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, to)

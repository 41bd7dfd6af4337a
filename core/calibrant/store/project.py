"""A project: a folder with a store in it, or a schema in PostgreSQL."""

import secrets
from pathlib import Path

from calibrant.errors import InputError, NotFoundError, StoreError
from calibrant.models import Layout, Setting
from calibrant.models.labelling import LabellingPlan
from calibrant.store import migrations
from calibrant.store.alignments import Alignments
from calibrant.store.annotators import Annotators
from calibrant.store.audits import Audits
from calibrant.store.batches import Batches
from calibrant.store.browsers import Browsers
from calibrant.store.calls import Calls
from calibrant.store.database import Database, backend_at
from calibrant.store.dump import Dump
from calibrant.store.erasure import Erasure
from calibrant.store.failure_modes import FailureModes
from calibrant.store.frames import Frames
from calibrant.store.guidelines import GeneralGuidelines
from calibrant.store.handouts import Handouts
from calibrant.store.imports import Imports
from calibrant.store.jobs import Jobs
from calibrant.store.judges import Judges
from calibrant.store.label_requests import LabelRequests
from calibrant.store.logs import Logs
from calibrant.store.notes import Notes
from calibrant.store.places import Place, Url
from calibrant.store.queue import Needed, Queue
from calibrant.store.ratings import Ratings
from calibrant.store.readings import Readings
from calibrant.store.referrals import Referrals
from calibrant.store.results import Results
from calibrant.store.rows import Rows
from calibrant.store.settings import Settings
from calibrant.store.sqlite import STORE_FILE
from calibrant.store.staging import Staging
from calibrant.store.tallies import Tallies
from calibrant.store.tasks import Tasks
from calibrant.store.tokens import Tokens
from calibrant.store.tombstones import Tombstones
from calibrant.store.traces import Traces
from calibrant.store.tuning import Tuning
from calibrant.store.vectors import Vectors
from calibrant.store.views import ViewFiles

__all__ = ["STORE_FILE", "About", "Project"]


class About(Setting):
    key = "about"

    uid: str = ""
    """Tells this project from an earlier one of the same name, whose labels a browser may still hold."""
    annotation_prompt: str = ""
    """Guidelines for people that cover all tasks."""
    notice: str = ""
    """Shown with the project's scores; the demo says here where its labels came from."""


class Project:
    """Safe to share among threads. `with project.db.write():` makes several calls all or nothing."""

    def __init__(self, place: Place) -> None:
        self.place = place if isinstance(place, Url) else place.resolve()
        self.folder = self.place if isinstance(self.place, Path) else None
        self.name = self.place.name
        self.db = Database(self.place)
        migrations.upgrade(self.db)
        self.settings = Settings(self.db)
        self.rows = Rows(self.db)
        self.tasks = Tasks(self.db)
        self.annotators = Annotators(self.db)
        self.judges = Judges(self.db)
        self.ratings = Ratings(self.db)
        self.frames = Frames(self.db)
        self.results = Results(self.db)
        self.vectors = Vectors(self.db)
        self.tokens = Tokens(self.db)
        self.logs = Logs(self.db)
        self.traces = Traces(self.db)
        self.calls = Calls(self.db)
        self.batches = Batches(self.db)
        self.audits = Audits(self.db)
        self.alignments = Alignments(self.db)
        self.tuning = Tuning(self.db)
        self.handouts = Handouts(self.db)
        self.notes = Notes(self.db)
        self.readings = Readings(self.db)
        self.failure_modes = FailureModes(self.db)
        self.tallies = Tallies(self.db)
        self.referrals = Referrals(self.db)
        self.browsers = Browsers(self.db)
        self.label_requests = LabelRequests(self.db)
        self.view_files = ViewFiles(self.db)
        self.jobs = Jobs(self.db)
        self.imports = Imports(self.db)
        self.general_guidelines = GeneralGuidelines(self.db)
        self.staging = Staging(self.db)
        self.tombstones = Tombstones(self.db)
        self.erasure = Erasure(self.db)
        self.dump = Dump(self.db)

    @staticmethod
    def exists(place: Place) -> bool:
        if isinstance(place, Url):
            return backend_at(place).exists() and place.project is not None
        return (place / STORE_FILE).is_file()

    @classmethod
    def create(cls, place: Place) -> "Project":
        if cls.exists(place):
            other = "name" if isinstance(place, Url) else "folder"
            raise InputError(f"There is already a project in {place}. Open it, or choose another {other}.")
        if isinstance(place, Url):
            place.require_project()
        else:
            try:
                place.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise StoreError(f"The folder {place} cannot be made: {error.strerror}. Choose another.") from error
        project = cls(place)
        project.settings.save(About(uid=secrets.token_hex(8)))
        return project

    @classmethod
    def open(cls, place: Place) -> "Project":
        if isinstance(place, Url):
            place.require_project()
        if not cls.exists(place):
            named = "URL" if isinstance(place, Url) else "path"
            raise NotFoundError(
                f"There is no project in {place}. Check the {named}, or make one with `calibrant init`."
            )
        return cls(place)

    @property
    def layout(self) -> Layout:
        return self.settings.get(Layout)

    @property
    def about(self) -> About:
        return self.settings.get(About)

    def queue(self, rater: int, needed: Needed) -> Queue:
        return Queue(self.db, rater, needed, self.settings.get(LabellingPlan))

    def close(self) -> None:
        self.db.close()

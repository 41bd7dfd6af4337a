"""Copies a project, whole, from any place to any other, and checks the copy before it appears."""

import hashlib
import secrets
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from os import PathLike
from typing import get_args

import polars as pl

from calibrant.disk import sweep
from calibrant.errors import InputError, StoreError
from calibrant.export.whole import LITTER, rescue_job
from calibrant.importing.opening import open_project
from calibrant.jobs import Job
from calibrant.judging.functions.trust import grant, origin_of
from calibrant.models import FunctionSpec
from calibrant.models.jobs import JobKind
from calibrant.monitoring.logs import collect_queued
from calibrant.monitoring.queue import LogQueue
from calibrant.names import counted
from calibrant.projects.staging import staged_store
from calibrant.store import Place, Project, Url, place_of
from calibrant.store.database import Database
from calibrant.store.dump import Batches, restore
from calibrant.store.migrations import FORMATS

NOT_COPIED = ("view_files", "retiring")
"""One describes the source's folder. The ratings are read as they are once the other has taken effect."""


@dataclass
class Copied:
    target: str
    records: dict[str, int]
    """By table. Each table of the copy has been read back, and has the count and the digest of the source's."""
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        checked = f"{counted(sum(self.records.values()), 'record')} in {len(self.records)} tables"
        return "\n".join([f"Copied the project to {self.target}, and checked all {checked}.", *self.notes])


class _Tally:
    """What has passed, however it was cut into frames."""

    def __init__(self) -> None:
        self.count, self._hash = 0, hashlib.sha256()

    def passing(self, frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        for frame in frames:
            self.count += len(frame)
            self._hash.update(frame.hash_rows().to_numpy().tobytes())
            yield frame

    @property
    def result(self) -> tuple[int, bytes]:
        return self.count, self._hash.digest()


def copy_project(source: str | PathLike[str] | Url, target: str | PathLike[str] | Url) -> Copied:
    """As `calibrant copy`. Each is a project's folder or URL."""
    place = place_of(target)
    with closing(open_project(source)) as project:
        return copy_to(project, place)


def copy_to(project: Project, target: Place) -> Copied:
    """The copy shows one moment, and work goes on meanwhile. A failure leaves nothing behind."""
    _require_new(target)
    return rescue_job(project, "copy", lambda job: _copy(job, target)).run()


def _require_new(target: Place) -> None:
    if isinstance(target, Url):
        target.require_project()
        if Project.exists(target):
            raise InputError(f"There is already a project at {target}, and a copy overwrites nothing. Name a new one.")
        return
    sweep(target)
    if target.exists() and (not target.is_dir() or any(entry.name not in LITTER for entry in target.iterdir())):
        raise InputError(f"{target} is not an empty folder, and a copy overwrites nothing. Name a new folder.")


def _copy(job: Job[Copied], target: Place) -> Copied:
    source = job.project
    collect_queued(source)
    with staged_store(target) as aside:
        tallies, counters = _write(job, aside)
        with closing(Project.open(aside)) as copy:
            _check(job, copy, tallies, counters)
            notes = _settle(job, copy, moved=source.name == target.name)
            uid = copy.about.uid
        job.advance("Finishing")
    with closing(Project.open(target)) as copy:
        if copy.about.uid != uid:
            raise InputError(f"Another project has been made at {target} meanwhile. Name a new place.")
        _extend_trust(source, copy)
    if source.folder is not None and (refused := (queue := LogQueue.of_project(source.folder)).refused()[0]):
        notes.append(f"{counted(refused, 'log')} that the project had refused stayed in {queue.refused_folder}.")
    return Copied(str(target), {name: tally.count for name, tally in tallies.items()}, notes)


def _write(job: Job[Copied], aside: Place) -> tuple[dict[str, _Tally], dict[str, int]]:
    source = job.project
    with source.db.read(), closing(Database(aside)) as db:
        if source.batches.open():
            raise InputError(
                "A batch is still open at a provider, and two projects would each send what is left of it. "
                "Wait until its answers have been collected, or cancel it, and then copy."
            )
        tables = {name: frames for name, _, frames in source.dump.tables(but=NOT_COPIED)}
        tallies, counters = {name: _Tally() for name in tables}, source.dump.counters()

        def read(names: Iterable[str]) -> Batches:
            for name in names:
                with closing(tables[name]) as frames:
                    for frame in tallies[name].passing(frames):
                        job.advance("Copying", detail=f"{name}, {counted(tallies[name].count, 'record')}")
                        yield name, frame

        restore(db, FORMATS[-1], counters, read, but=NOT_COPIED)
    return tallies, counters


def _check(job: Job[Copied], copy: Project, wanted: dict[str, _Tally], counters: dict[str, int]) -> None:
    total, done = sum(tally.count for tally in wanted.values()), 0
    with copy.db.read():
        for name, _, frames in copy.dump.tables(but=NOT_COPIED):
            found = _Tally()
            with closing(frames):
                for frame in found.passing(frames):
                    job.advance("Checking", done := done + len(frame), total)
            if found.result != wanted[name].result:
                raise _differs(f'its table "{name}"')
        if any(copy.dump.counters().get(name, 0) < last for name, last in counters.items()):
            raise _differs("its counters")


def _differs(where: str) -> StoreError:
    return StoreError(f"The copy differs from the source in {where}, so it was removed. The source is as it was.")


def _settle(job: Job[Copied], copy: Project, moved: bool) -> list[str]:
    """The few ways in which the copy must differ. Returns what to tell of them."""
    with copy.db.write():
        copy.jobs.remove(job.record.name)
        jobs = [one for one in copy.jobs.latest(get_args(JobKind), 10_000) if one.state in ("running", "interrupted")]
        for one in jobs:
            copy.jobs.ask_to_stop(one.name)  # or a server would take it over, and its calls be paid for twice
        # A browser keeps unsent labels under the uid. They follow a move, but one server may show both names.
        if not moved:
            copy.settings.save(copy.about.replace(uid=secrets.token_hex(8)))
    going = ", ".join(one.title for one in jobs if one.state == "running")
    return (
        [f"Work was under way on: {going}. The copy has what was stored by then, and does not go on."] if going else []
    )


def _extend_trust(source: Project, copy: Project) -> None:
    """Functions that this machine runs for the source run for the copy, beside the same data."""
    for judge in copy.judges.all():
        for version in copy.judges.versions(judge.id):
            if isinstance(spec := version.spec, FunctionSpec) and (origin := origin_of(source, spec)):
                grant(copy, spec, origin)

"""Which rows no judge, and nobody who tunes one, may learn from."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import polars as pl

from calibrant.errors import InputError
from calibrant.models import JudgeVersion, Layout, Row
from calibrant.names import listed, quote
from calibrant.projects.groups import SEALED_SHARE as SEALED_SHARE
from calibrant.projects.groups import Sealing as Sealing
from calibrant.projects.hashes import all_grouped, grouped, marks_of, some_grouped
from calibrant.projects.placing import caught_up, first_sealing, is_behind
from calibrant.projects.variants import last_aligned
from calibrant.store import Project
from calibrant.store.changes import ROWS, Only
from calibrant.store.kept import keep

_ON_SEAL = Only(*ROWS.topics, f"settings:{Sealing.key}")


def fixed_sealing(project: Project) -> Sealing | None:
    """None until it is fixed, and when a group column was changed while no aligned or tuned judge rested on it."""
    stored = project.settings.get(Sealing)
    if stored.by is None or (stored.group_column != project.layout.group_column and not _resting_on_it(project)):
        return None
    return stored


def sealing_of(project: Project, logs: Collection[int] = ()) -> Sealing:
    """The project's grouping, or before the first alignment the one that it would get. Nothing is stored.

    It covers the whole data set, and these logs.
    """
    with project.db.read():
        fixed = fixed_sealing(project)
        new_logs = frozenset(logs).difference(fixed.placed_logs) if fixed else frozenset()
        if fixed and not (new_logs or is_behind(project, fixed)):
            return fixed
        whole = keep(
            project.db,
            ("sealing", fixed is None, last_aligned(project), new_logs),
            lambda: caught_up(project, fixed, new_logs) if fixed else first_sealing(project),
            Only(*_ON_SEAL.topics, "logs") if new_logs else _ON_SEAL,
        )
        return caught_up(project, whole, logs)


def keep_sealing(project: Project, sealing: Sealing, logs: Collection[int] = ()) -> Sealing:
    """Fixes this grouping, unless one is fixed already, and the place of every row that has come since."""
    while True:
        before, fixed = project.imports.moment(), fixed_sealing(project)
        # This can take seconds, so outside the lock.
        sealing = sealing_of(project, logs) if fixed else caught_up(project, sealing, logs)
        if sealing == fixed:
            return sealing
        taught = []
        if fixed and fixed.placed < sealing.placed:
            taught = _taught(project, sealing, all_grouped(project, sealing)[fixed.placed : sealing.placed])
        with project.db.write():
            if not project.imports.edited_since(before):
                project.settings.save(sealing)
                for version, related in taught:
                    project.judges.mark_learned(version, related)
                return sealing


def place_new_rows(project: Project) -> None:
    """Puts rows that were just added with their near-copies. It reads every row, so hold no write lock around it."""
    if sealing := fixed_sealing(project):
        keep_sealing(project, sealing)


def keep_places(project: Project, rows: Iterable[Row]) -> None:
    """Call it before the rows' cells change. It also serves a grouping that is yet to be fixed."""
    sealing, layout = project.settings.get(Sealing), project.layout
    group = (layout.group_column,) if layout.group_column else ()
    ways = {sealing.columns, sealing.content_columns, layout.inputs, layout.inputs + layout.outputs, group} - {()}
    if kept := {row.id: {"\n".join(columns): sealing.hash(row, columns) for columns in sorted(ways)} for row in rows}:
        project.settings.save(sealing.replace(redacted=sealing.redacted | kept))


def check_group_column(project: Project, layout: Layout) -> None:
    """Refuses a layout whose group column the seal could not follow."""
    stored = project.settings.get(Sealing)
    if stored.by is None or layout.group_column in (stored.group_column, project.layout.group_column):
        return
    if judges := _resting_on_it(project):
        wanted = f"grouped by {quote(layout.group_column)}" if layout.group_column else "left without a group column"
        raise InputError(
            f"The rows cannot be {wanted} now: that would move the sealed rows, on which "
            f"{listed(map(quote, judges), 3)} must be scored. Delete every aligned or tuned judge on the Judges "
            "page, change the group column, and align again."
        )


def sealing_note(project: Project) -> str:
    """How rows are grouped. Projects from earlier releases may have a group column that came too late."""
    sealing, named = fixed_sealing(project) or sealing_of(project), project.layout.group_column
    if named and named != sealing.group_column:
        return (
            f"{sealing.describe()} The group column {quote(named)} was named after that was fixed, so its groups may "
            "lie on both sides and flatter the scores. To seal by it, delete every aligned judge and align again."
        )
    return sealing.describe()


def sealed_among(project: Project, keys: Collection[int]) -> set[int]:
    """Those of the rows or logs whose labels teach no judge. None before the first alignment."""
    if (sealing := fixed_sealing(project)) is None:
        return set()
    return set(_barred(project, sealing, some_grouped(project, sealing, keys)))


def sealed_rows(project: Project, sealing: Sealing) -> pl.Series:
    """The keys of the data set's rows that it seals."""
    return all_grouped(project, sealing).filter("sealed")["row"]


class Sides(NamedTuple):
    """Rows in a random order that their content decides. A relative of both sides is on neither."""

    open: list[int]
    sealed: list[int]


def sides_of(project: Project, sealing: Sealing, keys: Collection[int]) -> Sides:
    rows = some_grouped(project, sealing, keys).sort("order", "row")
    is_barred = pl.col("row").is_in(_barred(project, sealing, rows).implode())
    return Sides(rows.filter(~is_barred)["row"].to_list(), rows.filter(is_barred, "sealed")["row"].to_list())


def _barred(project: Project, sealing: Sealing, rows: pl.DataFrame) -> pl.Series:
    marks = marks_of(sealing, rows)
    if marks.height > rows.height or rows["is_log"].any():
        return _bearing(marks, _sealed_marks(project, sealing))
    return rows.filter("sealed")["row"]


def _bearing(marks: pl.DataFrame, any_of: pl.Series) -> pl.Series:
    return marks.filter(pl.col("mark").is_in(any_of.implode()))["row"].unique().sort()


def _resting_on_it(project: Project) -> list[str]:
    judges = project.judges.all()
    return [judge.id for judge in judges if judge.version.spec.aligned or project.tuning.rows(judge.rater)]


def sealed_marks(project: Project, sealing: Sealing) -> set[int]:
    """The marks of the data set's sealed rows, labelled or not. No row that has one of them may teach."""
    return set(_sealed_marks(project, sealing))


def _sealed_marks(project: Project, sealing: Sealing) -> pl.Series:
    return marks_of(sealing, all_grouped(project, sealing).filter("sealed"))["mark"]


def open_groups(project: Project, sealing: Sealing, keys: Collection[int]) -> dict[int, int]:
    """The group of each of these rows or logs that may teach, in the order of their hashes."""
    rows = some_grouped(project, sealing, keys)
    barred = _bearing(marks_of(sealing, rows), _sealed_marks(project, sealing))
    return dict(rows.filter(~pl.col("row").is_in(barred.implode())).sort("content", "row")["row", "group"].iter_rows())


def relatives(project: Project, sealing: Sealing, of: Iterable[Row]) -> list[int]:
    """These rows, and every row or log that is related to one of them."""
    marks = marks_of(sealing, some_grouped(project, sealing, [row.id for row in of]))["mark"]
    parts = all_grouped(project, sealing), all_grouped(project, sealing, "logs")
    return [key for rows in parts for key in _bearing(marks_of(sealing, rows), marks).to_list()]


def taught_by_relatives(project: Project, rows: Iterable[Row]) -> list[tuple[JudgeVersion, list[int]]]:
    """Each version that learned from a relative of some of these later rows, with those. It is not scored on them."""
    sealing = fixed_sealing(project)
    return _taught(project, sealing, grouped(sealing, rows)) if sealing else []


def _taught(project: Project, sealing: Sealing, rows: pl.DataFrame) -> list[tuple[JudgeVersion, list[int]]]:
    versions = [version for judge in project.judges.all() for version in project.judges.versions(judge.id)]
    marks, taught = marks_of(sealing, rows), []
    for version in (version for version in versions if version.spec.runnable and rows.height):
        teachers = some_grouped(project, sealing, project.judges.learned(version))
        if related := _bearing(marks, marks_of(sealing, teachers)["mark"]).to_list():
            taught.append((version, related))
    return taught


def mark_relatives(project: Project, keys: Collection[int]) -> None:
    if sealing := fixed_sealing(project):
        for version, related in _taught(project, sealing, some_grouped(project, sealing, keys)):
            project.judges.mark_learned(version, related)

"""What the seal needs to know of many rows, as frames. Those of a whole population are kept until a row changes."""

from array import array
from collections.abc import Callable, Collection, Iterable

import numpy as np
import polars as pl

from calibrant.models import Population, Row
from calibrant.projects.groups import SEALED_BELOW, Sealing, digest
from calibrant.store import Project
from calibrant.store.changes import ROWS, Only
from calibrant.store.kept import keep

FEW = 1000
"""So many rows are read sooner than all are hashed."""
_ON = {"dataset": ROWS, "logs": Only(*ROWS.topics, "logs")}


class Hashes:
    """Of some rows, in their order: each one's key, own group and content."""

    def __init__(self) -> None:
        self.keys, self.own, self.contents = array("q"), array("Q"), array("Q")
        self.are_logs = array("b")

    def add(self, sealing: Sealing, row: Row) -> None:
        content = sealing.content(row)
        self.keys.append(row.id)
        self.own.append(content if sealing.columns == sealing.content_columns else sealing.own_group(row))
        self.contents.append(content)
        self.are_logs.append(row.population == "logs")

    def frame(self) -> pl.DataFrame:
        # Hashed again, since the hash that seals would put the rows of one group, or of the lowest groups, first.
        order = array("Q", (digest(str(content)) for content in self.contents))
        columns = {"row": self.keys, "own": self.own, "content": self.contents, "order": order}
        arrays = {name: np.array(values) for name, values in columns.items()}
        return pl.DataFrame(arrays | {"is_log": np.array(self.are_logs, dtype=bool)})


def keep_hashes(project: Project, sealing: Sealing, hashes: Hashes) -> None:
    """Those of the data set, from a pass that was made anyway, in this snapshot."""
    _kept(project, sealing, "dataset", hashes.frame)


def grouped(sealing: Sealing, rows: Iterable[Row]) -> pl.DataFrame:
    """row, content, order, is_log, group and sealed."""
    return _with_groups(sealing, _hashed(sealing, rows))


def all_grouped(project: Project, sealing: Sealing, population: Population = "dataset") -> pl.DataFrame:
    hashes = _kept(project, sealing, population, lambda: _hashed(sealing, project.rows.scan(population)))
    return _with_groups(sealing, hashes)


def some_grouped(project: Project, sealing: Sealing, keys: Collection[int]) -> pl.DataFrame:
    """Of rows and logs."""
    if len(keys) <= FEW:
        return grouped(sealing, project.rows.get(set(keys)))
    wanted = pl.Series(keys if isinstance(keys, pl.Series | np.ndarray) else list(keys), dtype=pl.Int64)
    found = all_grouped(project, sealing).filter(pl.col("row").is_in(wanted.implode()))
    logs = wanted.filter(~wanted.is_in(found["row"].implode())).unique()
    return pl.concat([found, grouped(sealing, project.rows.get(logs))])


def marks_of(sealing: Sealing, rows: pl.DataFrame) -> pl.DataFrame:
    """row, mark: what `Sealing.marks` says of each."""
    if sealing.by == "column":
        further = rows.filter(pl.col("content") != pl.col("group")).select("row", mark="content")
    else:
        bridges = [(content, group) for content, groups in sealing.bridged.items() for group in groups]
        marks = pl.DataFrame(bridges, dict.fromkeys(("content", "mark"), pl.UInt64), orient="row")
        further = rows.join(marks, on="content").filter(pl.col("mark") != pl.col("group")).select("row", "mark")
    return pl.concat([rows.select("row", mark="group"), further])


def _hashed(sealing: Sealing, rows: Iterable[Row]) -> pl.DataFrame:
    hashes = Hashes()
    for row in rows:
        hashes.add(sealing, row)
    return hashes.frame()


def _kept(project: Project, sealing: Sealing, of: Population, compute: Callable[[], pl.DataFrame]) -> pl.DataFrame:
    key = "hashes", of, sealing.columns, sealing.content_columns, len(sealing.redacted)
    return keep(project.db, key, compute, _ON[of])


def _with_groups(sealing: Sealing, hashes: pl.DataFrame) -> pl.DataFrame:
    own, groups = (pl.Series(list(part), dtype=pl.UInt64) for part in (sealing.joined, sealing.joined.values()))
    group = pl.col("own").replace(own, groups)
    return hashes.with_columns(group=group, sealed=group < pl.lit(SEALED_BELOW, pl.UInt64)).drop("own")

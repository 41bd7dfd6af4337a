"""The files beside the store: views, an opened export or MetaEvaluator project, and queued logs."""

import codecs
import io
import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from calibrant.disk import sweep, write_whole
from calibrant.erasing.rewriting import Rewriter
from calibrant.errors import CalibrantError
from calibrant.files.spreadsheets import csv_bytes, has_escape_mark, map_text, unescape
from calibrant.monitoring.queue import LogQueue
from calibrant.projects.folders import MAIN_STATE, MANIFEST
from calibrant.projects.stale_views import RATINGS_FILE
from calibrant.store import Project
from calibrant.store.project import STORE_FILE

LARGEST_SEARCHED = 200_000_000
MOST_SEARCHED = 5000
"""A project may have been made in a folder that holds much else."""
_SCRIPT = re.compile(r"<script\b.*?</script>", re.DOTALL)
_UNREADABLE = (OSError, ValueError, TypeError, AttributeError, CalibrantError, pl.exceptions.PolarsError)

Columns = dict[str, list[Any]]


def files_beside(project: Project, rewriter: Rewriter) -> "Files":
    return Folder(project, project.folder, rewriter) if project.folder else Files()


class Files:
    """As it stands, those of a project in a database, which has none."""

    def __init__(self) -> None:
        self.changed: list[str] = []
        self.left: list[str] = []
        """Those that may still hold the text."""

    def clean_queue(self, dry_run: bool = False) -> None: ...
    def clean_reports(self, dry_run: bool = False) -> None: ...
    def clean_views(self, ids: Mapping[str, str | None]) -> None: ...
    def search_others(self) -> None: ...


class Folder(Files):
    """Changes the files of Calibrant's layout in place, whoever wrote them. Other files are only searched."""

    def __init__(self, project: Project, root: Path, rewriter: Rewriter) -> None:
        super().__init__()
        self.project, self.root, self.rewriter = project, root, rewriter
        self._done: set[Path] = set()

    def clean_queue(self, dry_run: bool = False) -> None:
        for path in _files(LogQueue.of_project(self.root).folder):
            with suppress(FileNotFoundError):  # another process has delivered it
                body = path.read_text("utf-8", "replace")
                if (new := self._queued(body)) != body and not dry_run:
                    write_whole(path, new.encode(errors="replace"))
                    self.changed.append(self._name(path))

    def _queued(self, body: str) -> str:
        try:
            log = json.loads(body)
            new = log | {"inputs": self.rewriter.cells(log["inputs"]), "output": self.rewriter.data(log["output"])}
        except (ValueError, TypeError, KeyError, RecursionError):  # a refusal's cause, or half a log
            return self.rewriter.text(body)
        return body if new == log else json.dumps(new)

    def clean_reports(self, dry_run: bool = False) -> None:
        """Those that Calibrant wrote, wherever in the folder, go if they hold the text. It can write them again."""
        files = self.project.view_files
        named = (
            name for name in files.names() if name.startswith("scores/") or name.lower().endswith((".html", ".md"))
        )
        exported = _files(self.root / "scores") if (self.root / MANIFEST).is_file() else ()
        for path in sorted({*(self.root / name for name in named if files.is_own(name)), *exported}):
            try:
                text = _SCRIPT.sub("", path.read_text("utf-8", "replace"))  # megabytes of the library of charts
                if list(self.rewriter.finder.spans(text, True)) and not dry_run:
                    path.unlink()
                    self.changed.append(self._name(path))
                self._done.add(path)
            except OSError:
                self.left += [self._name(path)] * (not dry_run)

    def clean_views(self, ids: Mapping[str, str | None]) -> None:
        """`ids` holds each row's new id, or None for a row that goes."""
        for folder in (self.root, *(entry for entry in self.root.iterdir() if entry.is_dir())):
            sweep(folder)
        if (self.root / MANIFEST).is_file():  # its tables are in the store now, and their digests allow no change
            for path in _files(self.root / "store"):
                with suppress(OSError):
                    path.unlink()
                    self.changed.append(self._name(path))
        self.clean_reports()
        id_column = self.project.layout.id_column
        data_files = {*(name for name in self.project.view_files.names() if name.startswith("data/"))}
        with suppress(*_UNREADABLE, KeyError):
            data = json.loads((self.root / MAIN_STATE).read_bytes())["data"]
            data_files.add(f"data/{data['data_file']}")
            id_column = data["id_column"]
        for path in list(_files(self.root, ["data", "results", "annotations", MAIN_STATE])):
            name = self._name(path)
            try:
                if name in data_files:
                    self._clean_table(path, [id_column, "original_id"], ids, is_rows=True)
                elif (found := RATINGS_FILE.fullmatch(name)) and found[2] in ("results", "data"):
                    gone = self._clean_table(path, ["original_id"], ids, is_rows=False)
                    self._recount(f"{found[1]}_{'state' if found[2] == 'results' else 'metadata'}.json", gone)
                elif found or name == MAIN_STATE:
                    self._clean_state(path)
                else:
                    continue
                self._done.add(path)
            except _UNREADABLE:
                self.left.append(name)

    def search_others(self) -> None:
        skipped = (STORE_FILE, LogQueue.of_project(self.root).folder.name)
        others = (path for path in _files(self.root) if not self._name(path).startswith(skipped))
        for _, path in zip(range(MOST_SEARCHED), others, strict=False):
            if path not in self._done and self._name(path) not in self.left and self._shows(path):
                self.left.append(self._name(path))

    def _shows(self, path: Path) -> bool:
        with suppress(OSError):
            if path.stat().st_size <= LARGEST_SEARCHED:
                return self.rewriter.finder.shows_in(path.read_text("utf-8", "replace"))
        return False

    def _clean_table(
        self, path: Path, id_names: list[str | None], ids: Mapping[str, str | None], is_rows: bool
    ) -> Counter[str]:
        """Returns how many lines went, by their status."""
        data = path.read_bytes()
        columns = _read(data, path.suffix)
        id_name = next((name for name in id_names if name in columns), next(iter(columns), ""))
        names = [ids.get(str(name), self.rewriter.data(name)) for name in columns.get(id_name, ())]
        kept = [at for at, name in enumerate(names) if name is not None]

        def cleaned(name: str, cell: Any) -> Any:
            return self.rewriter.data(cell) if is_rows else self.rewriter.document({name: cell}, True)[name]

        new = {
            name: [names[at] if name == id_name else cleaned(name, cells[at]) for at in kept]
            for name, cells in columns.items()
        }
        if new != columns:
            self._write(path, _written(new, data, path.suffix))
        return Counter(status for status, name in zip(columns.get("status", ()), names, strict=False) if name is None)

    def _recount(self, name: str, gone: Counter[str]) -> None:
        if gone and (path := self.root / name).is_file():
            state = json.loads(path.read_bytes())
            counts = {"total": gone.total(), "succeeded": gone["success"], **gone}
            state |= {key: state[key] - count for part, count in counts.items() if (key := f"{part}_count") in state}
            self._write(path, _json(state))

    def _clean_state(self, path: Path) -> None:
        state = json.loads(path.read_bytes())
        if (new := self.rewriter.document(state, False)) != state:
            self._write(path, _json(new))

    def _write(self, path: Path, content: bytes) -> None:
        if self.project.view_files.is_own(name := self._name(path)):
            if self.project.view_files.write(name, content) != path:
                raise PermissionError(name)
        else:
            write_whole(path, content)
        self.changed.append(name)

    def _name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()


def _files(folder: Path, only: Collection[str] | None = None) -> Iterator[Path]:
    """No link is followed, and no hidden folder entered."""
    for place, folders, names in os.walk(folder) if not folder.is_symlink() else ():
        if only is not None and Path(place) == folder:
            folders[:], names = [name for name in folders if name in only], [name for name in names if name in only]
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(place, name) for name in sorted(names))
        yield from (path for path in paths if path.is_file() and not path.is_symlink())


def _read(data: bytes, suffix: str) -> Columns:
    if suffix == ".parquet":
        return pl.read_parquet(data).to_dict(as_series=False)
    if suffix == ".csv":
        table = pl.read_csv(data, infer_schema=False)
        return (map_text(table, unescape) if has_escape_mark(data) else table).to_dict(as_series=False)
    parsed = json.loads(data)
    if isinstance(parsed, dict):
        return parsed
    names = dict.fromkeys(name for record in parsed for name in record)
    return {name: [record.get(name) for record in parsed] for name in names}


def _written(columns: Columns, before: bytes, suffix: str) -> bytes:
    """In the form that the file had."""
    if suffix == ".parquet":
        file = io.BytesIO()
        pl.DataFrame(columns, pl.read_parquet_schema(before), strict=False).write_parquet(file)
        return file.getvalue()
    if suffix == ".csv":
        table = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
        return csv_bytes(table) if before.startswith(codecs.BOM_UTF8) else table.write_csv().encode()
    if before.lstrip().startswith(b"{"):
        return _json(columns)
    return _json([dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)])


def _json(value: Any) -> bytes:
    return json.dumps(value, indent=2).encode() + b"\n"

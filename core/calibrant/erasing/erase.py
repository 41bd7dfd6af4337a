"""The two ways to remove text. Both search without the write lock, change the store in one write, and compact it."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from itertools import chain
from typing import Any, get_args

from calibrant.alignment.examples import example_cells
from calibrant.erasing.finding import Phrase, Quotes
from calibrant.erasing.folder import Files, files_beside
from calibrant.erasing.outcome import Erased
from calibrant.erasing.rewriting import Rewriter
from calibrant.errors import InputError, NotFoundError
from calibrant.jobs import BusyError, jobs_of
from calibrant.judging.locks import no_judge_answers
from calibrant.models import JudgeVersion, LlmSpec, Population, Row, cell_text
from calibrant.models.jobs import JobKind
from calibrant.models.variants import stem_of, variant_id
from calibrant.names import listed, quote
from calibrant.projects.removal import remove_rows
from calibrant.projects.sealing import keep_places
from calibrant.store import Project
from calibrant.store.deleting import deleting
from calibrant.store.erasure import Search, Stored

PATIENCE = 30
"""Seconds to wait for a judge that is answering logs."""
ABOUT_ROWS = {"ratings", "calls", "alignments", "handouts", "referrals", "notes", "drafts"}
"""Tables whose texts speak of rows, where a name is unlikely to stand by chance."""
ABOUT_FAILURES = {"jobs.report", "jobs.error", "batches.note"}
"""So do these columns, where a provider or the user's own code says why a row failed."""


def delete_rows(project: Project, ids: Iterable[str] | str | int, dry_run: bool = False) -> Erased:
    if not (names := {str(name).strip() for name in ([ids] if isinstance(ids, str | int) else ids)}):
        raise InputError("Give the id of at least one row or log.")
    with project.db.read():
        traces = {name for name, trace in project.traces.get(names).items() if not trace.has_log}
        rows = _find_rows(project, names, traces)
    return erase_rows(project, [row.id for row in rows], dry_run, traces)


def _find_rows(project: Project, names: set[str], traces: set[str]) -> list[Row]:
    """The rows and logs with these ids; a trace can be both. An unknown id is refused, unless it was erased before.

    An id that came under several variants stands for the rows of them all.
    """
    found = [row for name in names for part in get_args(Population) if (row := project.rows.find(name, part))]
    variants = _variants(project, names)
    missing = names - traces - {row.original_id for row in found} - {shared for shared, _ in variants}
    if unknown := sorted(missing - project.tombstones.among(missing)):
        raise NotFoundError(f"No row or log has the id {listed(map(quote, unknown), 10)}. Nothing was erased.")
    return list({row.id: row for row in (*found, *(row for _, row in variants))}.values())


def _variants(project: Project, ids: Collection[str]) -> list[tuple[str, Row]]:
    """The rows that got an id such as "7 [v2]" for one of these, each after that one."""
    keys = (key for name, key in project.rows.keys().items() if (stem := stem_of(name)) and stem in ids)
    return [(shared, row) for row in project.rows.get(keys) if (shared := _shared_id(row)) in ids]


def _shared_id(row: Row) -> str:
    stem = stem_of(row.original_id)
    is_variant = any(variant_id(stem, cell_text(cell).strip()) == row.original_id for cell in row.cells.values())
    return stem if stem and is_variant else row.original_id


def erase_rows(project: Project, keys: Collection[int], dry_run: bool = False, traces: Collection[str] = ()) -> Erased:
    """Erases the rows or logs with these keys, and all that quotes them.

    `traces` are the ids of those that have not become logs. They count as logs, and nothing quotes them yet.
    """
    with _undisturbed(project, dry_run):
        rows = project.rows.get(set(keys))
        gone, quotes = {row.id for row in rows}, Quotes(rows)
        learners, rewriter = _learners(project, gone), Rewriter(project, quotes)
        folder = files_beside(project, rewriter)
        rewriter.dropped_examples = [cells for version in learners for cells in _as_examples(version, rows)]
        rewriter.dropped_ids = {row.original_id for row in rows}
        # Only a judge that learned from these rows can quote them where it answers others.
        search = project.erasure.search(but_rows=gone, versions={version.id for version in learners})
        hits = _hits(search.texts(), rewriter)
        folder.clean_queue(dry_run=True)  # these two show `quotes` what else there is to find
        folder.clean_reports(dry_run=True)
        everything = chain(project.rows.scan(), project.rows.scan("logs"))
        quotes.narrow(row for row in everything if row.id not in gone)
        hits = _hits(hits, rewriter)
        outcome = _outcome(project, False, rows, hits)
        outcome.ratings, outcome.dry_run = project.erasure.count_ratings(gone), dry_run
        outcome.logs += len(traces)
        shared = {_shared_id(row) for row in rows if row.population == "dataset"}
        related = [*filter(None, map(project.rows.find, shared)), *(row for _, row in _variants(project, shared))]
        outcome.variants = sorted({row.original_id for row in related if row.id not in gone})
        if dry_run:
            return outcome
        ids = [*traces, *(row.original_id for row in rows)]
        folder.clean_queue()
        # Before the store: if this is cut short, the rows are still there to say what is left to do.
        folder.clean_views({row.original_id: None for row in rows if row.population == "dataset"})
        with deleting(project.db):
            _refuse_beside_jobs(project)
            meanwhile = project.logs.find(traces).values()  # the server may have made their logs during the search
            remove_rows(project, gone.union(log.id for log in meanwhile))
            project.traces.forget(ids)
            project.tombstones.add({*ids, *shared})
            _rewrite(project, search, hits, rewriter)
        return _finished(project, outcome, folder)


def redact(project: Project, text: str, match_case: bool = False, dry_run: bool = False) -> Erased:
    """Replaces the text wherever it is stored. Rows keep their ratings and their side of the seal."""
    phrase = Phrase(text, match_case)
    with _undisturbed(project, dry_run):
        rewriter = Rewriter(project, phrase)
        folder = files_beside(project, rewriter)
        folder.clean_queue(dry_run)
        search = project.erasure.search(hint=phrase.hint)
        hits = _hits(search.texts(), rewriter)
        rows = project.rows.get({hit.key for hit in hits if hit.table == "rows"})
        outcome = _outcome(project, True, rows, hits)
        outcome.left = [f"the {kind} {quote(name)}" for name, kind in rewriter.names.items() if phrase.shows_in(name)]
        outcome.left += [f"a judge's {key}" for key in sorted(rewriter.kept & {"model", "api_base", "files"})]
        outcome.dry_run = dry_run
        if dry_run:
            return outcome
        with project.db.write():
            _refuse_beside_jobs(project)
            keep_places(project, rows)
            traces = project.erasure.traces_of(hit.key for hit in hits if hit.table == "spans")
            project.tombstones.add([*traces, *(row.original_id for row in rows if row.population == "logs")])
            _rewrite(project, search, hits, rewriter)
        renamed = zip(rows, project.rows.get(row.id for row in rows), strict=True)
        folder.clean_views({old.original_id: new.original_id for old, new in renamed if old.population == "dataset"})
        return _finished(project, outcome, folder)


@contextmanager
def _undisturbed(project: Project, dry_run: bool) -> Iterator[None]:
    """Work in progress holds rows in memory, and would store what it says of them afterwards."""
    with ExitStack() as held:
        if not dry_run:
            _refuse_beside_jobs(project)
            held.enter_context(project.staging.alone())
            held.enter_context(no_judge_answers(project, PATIENCE))
        yield


def _refuse_beside_jobs(project: Project) -> None:
    if running := [job for job in jobs_of(project, *get_args(JobKind)) if job.state == "running"]:
        raise BusyError(
            f"Work on {quote(running[0].title)} is under way, and could store the text again. "
            "Wait for it to end, or stop it."
        )


def _rewritten(stored: Stored, rewriter: Rewriter) -> Any:
    place, value = f"{stored.table}.{stored.column}", stored.value
    names = stored.table in ABOUT_ROWS or place in ABOUT_FAILURES
    if place == "rows.original_id":  # it must stay unique
        return value if (new := rewriter.text(value)) == value else f"{new} #{stored.key}"
    if place == "rows.cells":
        return _as_json(value, rewriter.cells)
    if place == "spans.data":
        return _as_json(value, lambda span: rewriter.document(span, names, ("input", "output", "about")))
    if stored.is_json or place == "ratings.value":
        return rewriter.document(value, names)
    return rewriter.prose(value, names)


def _as_json(text: str, change: Any) -> str:
    new = change(old := json.loads(text))
    return text if new == old else json.dumps(new, ensure_ascii=False, separators=(",", ":"))


def _hits(texts: Iterable[Stored], rewriter: Rewriter) -> list[Stored]:
    def changes(stored: Stored) -> bool:
        return _rewritten(stored, rewriter) != stored.value

    remembered = lru_cache(1000)(changes)  # labels repeat, and a judge's reason stands with its answer to each task
    return [one for one in texts if (remembered(one._replace(key=0)) if _is_a_ratings_text(one) else changes(one))]


def _is_a_ratings_text(stored: Stored) -> bool:
    return stored.table == "ratings" and not stored.is_json


def _rewrite(project: Project, search: Search, hits: Sequence[Stored], rewriter: Rewriter) -> None:
    """Under the write lock: the hits as they are now, and whatever has been stored since the search."""
    changes = ((stored, _rewritten(stored, rewriter)) for stored in search.again(hits))
    project.erasure.change([(stored, new) for stored, new in changes if new != stored.value])


def _learners(project: Project, keys: set[int]) -> list[JudgeVersion]:
    return [
        version
        for judge in project.judges.all()
        for version in project.judges.versions(judge.id)
        if keys & (project.judges.learned(version) | project.tuning.rows(judge.rater))
    ]


def _as_examples(version: JudgeVersion, rows: Iterable[Row]) -> Iterator[dict[str, Any]]:
    if isinstance(spec := version.spec, LlmSpec) and spec.recipe and spec.recipe.examples:
        held = [example.cells for example in spec.recipe.examples]
        for row in rows:
            whole = {name: row.cells.get(name) for name in held[0]}
            yield from (cells for cells in (whole, example_cells(spec, row, spec.recipe.room)) if cells in held)


def _outcome(project: Project, redacting: bool, rows: Sequence[Row], hits: Sequence[Stored]) -> Erased:
    logs = sum(row.population == "logs" for row in rows)
    others = {(hit.table, hit.key) for hit in hits if hit.table != "rows"}
    judges = {version.judge for version in _learners(project, {row.id for row in rows})}
    for judge in project.judges.all():
        specs = {hit.key for hit in hits if hit.column == "spec"}
        judges.update(judge.id for version in project.judges.versions(judge.id) if version.id in specs)
    return Erased(redacting, rows=len(rows) - logs, logs=logs, other_texts=len(others), judges=sorted(judges))


def _finished(project: Project, outcome: Erased, folder: Files) -> Erased:
    """It compacts even where nothing was found, which completes an earlier attempt that was cut short."""
    outcome.tables_in_use = project.erasure.compact()
    folder.search_others()
    outcome.files = list(dict.fromkeys(folder.changed))
    outcome.left += folder.left
    return outcome

"""Sets the imported answers against what the store holds from their raters."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import get_args

import polars as pl

from calibrant.errors import InputError, Problem
from calibrant.files import Table
from calibrant.importing.answers import Answers, AnswerSet
from calibrant.importing.draws import with_draws
from calibrant.importing.figures import Figure
from calibrant.importing.request import ExternalJudge, PersonColumn, Request
from calibrant.importing.rows import RowPlan
from calibrant.models import Annotator, ImportedSpec, JudgeSpec, JudgeVersion
from calibrant.names import fold, quote
from calibrant.store import Project
from calibrant.store.imports import REVISION
from calibrant.store.staging import Stage

Slot = tuple[int, int, int | None]
"""The task, rater and version under which a set of answers is filed."""

_PLACE = ["set", "row"]
_REVISED = pl.any_horizontal("changed", "redrawn", "explained", "measured")


class RatingPlan:
    """`lines` has the answers, each with these marks:

    - `new`, `changed`, or `known` as it stands
    - `corrected`: imported before, and since corrected in Calibrant by its rater
    - `redrawn`: a known label that is only now known to be a random sample, or not to be picked at all
    - `explained`, `measured`: a known answer that only now comes with a reason, or with a confidence or a cost
    - `other_figures`: a known answer whose stored confidence or cost is not the table's, and stays
    """

    def __init__(
        self, table: Table, request: Request, rows: RowPlan, answers: Answers, people: Mapping[str, Annotator]
    ) -> None:
        self.project, self.table, self.request, self.sets = rows.project, table, request, answers.sets
        stored = _revisions(self.project, [self._stored_slot(one, people) for one in self.sets])
        standing = stored.filter("current", pl.col("value").is_not_null()).select(_PLACE)
        lines = with_draws(self.project, answers, _compared(answers.given, stored), standing, request.random_sample)
        self.lines = _with_additions(lines, request.replace)
        self.to_store = self.lines.filter(pl.col("new") | _REVISED)
        by_line = any(isinstance(label.rater, PersonColumn) for label in request.labels)
        listed = [rows.keys.get(key, 0) for key in rows.ids] if standing.height and not by_line else []
        self.emptied = standing.filter(pl.col("row").is_in(listed)).join(self.lines, on=_PLACE, how="anti").height
        """Stored answers whose cells are empty in this table."""

    def count(self, mark: str, draw: str | None = None) -> int:
        return self.lines.select((pl.col(mark) & (pl.col("draw") == draw) if draw else pl.col(mark)).sum()).item()

    def conflicts(self) -> Iterator[Problem]:
        changed = self.lines.filter("changed").sort("set", maintain_order=True)
        for at, key, line, label, *values in changed[
            "set", "original_id", "line", "label", "value_now", "value"
        ].rows():
            (task, rater), column = self.sets[at], self.request.labels[label].column
            was, now = (quote(task.show(value)) for value in values)
            yield self.table.problem(line, column, f"{quote(rater.name)} has {was} stored for {quote(key)}, not {now}.")

    def touches(self, rated: Collection[tuple[str, str]]) -> bool:
        """Whether it has an answer for any of these: a rater's name, and a row's original id."""
        places = defaultdict(list)
        for at, one in enumerate(self.sets):
            places[fold(one.rater.name)].append(at)
        if not (own := [(at, key) for name, key in rated for at in places[fold(name)]]):
            return False
        slots = pl.DataFrame(own, self.lines["set", "original_id"].schema, orient="row")
        return not self.lines.join(slots, on=slots.columns, how="semi").is_empty()

    def stage(self, stage: Stage, new_rows: Mapping[str, int], slots: Sequence[Slot], number: int, at: float) -> None:
        """For the import of that `number`. `slots` has one for each set. An imported rating counts as blind."""
        if self.to_store.is_empty():
            return
        guidelines = {task.id: task.guidelines_version for task in self.project.tasks.all()}
        filed = pl.DataFrame(
            [(place, *slot, None if slot[2] else guidelines.get(slot[0], 1)) for place, slot in enumerate(slots)],
            dict.fromkeys(["set", "task", "rater", "version", "guidelines_version"], pl.Int64),
            orient="row",
        ).with_columns(role=pl.when(pl.col("version").is_null()).then(pl.lit("label")).otherwise(pl.lit("answer")))
        row = (
            pl.col("original_id").replace_strict(new_rows, default=pl.col("row"), return_dtype=pl.Int64)
            if new_rows
            else "row"
        )
        ratings = self.to_store.select("set", "value", "reason", "confidence", "cost", "draw", row=row)
        ratings = ratings.join(filed, on="set").sort("row", "set")
        live = _revisions(self.project, slots).filter(pl.col("current") | pl.col("current_blind"))
        stage.add_completed(
            ratings.drop("set").with_columns(
                **dict.fromkeys(["imported", "blind", "current", "current_blind"], True),
                population=pl.lit("dataset"),
                import_number=number,
                created_at=at,
                run=pl.lit(self.request.run, pl.String),
            ),
            superseded=live.join(ratings, on=_PLACE, how="semi")["id"].to_list(),
        )

    def _stored_slot(self, answers: AnswerSet, people: Mapping[str, Annotator]) -> Slot | None:
        """None for a new task or rater. `people` are by folded name."""
        task, who = answers
        if not isinstance(who, ExternalJudge):
            person = people.get(fold(who.name))
            return (task.id, person.rater, None) if person and task.id else None
        spec = _spec(self.project, who)
        for version in self.project.judges.versions(who.name):
            if version.spec == spec and task.id in version.answers_under:
                return task.id, version.rater, version.answers_under[task.id]
        return None


def _revisions(project: Project, slots: Sequence[Slot | None]) -> pl.DataFrame:
    """All that are stored under these, each with the place of its slot as `set`."""
    together: dict[tuple[int, int | None], dict[int, int]] = defaultdict(dict)
    for at, slot in enumerate(slots):
        if slot:
            together[slot[0], slot[2]][slot[1]] = at
    parts = (
        project.imports.revisions(task, places, version).with_columns(set=pl.col("rater").replace(places))
        for (task, version), places in together.items()
    )
    return pl.concat([pl.DataFrame(schema=REVISION | {"set": pl.Int64}), *parts])


def _compared(given: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """With the current revision's columns beside each answer's own, their names ending in _now."""
    now = stored.filter("current").rename(lambda name: name if name in _PLACE else f"{name}_now")
    once_imported = stored.filter("imported", ~pl.col("current")).select(*_PLACE, "value", once=True).unique()
    lines = given.join(now, on=_PLACE, how="left", maintain_order="left")
    lines = lines.join(once_imported, on=[*_PLACE, "value"], how="left", maintain_order="left")
    known = pl.col("value").eq_missing(pl.col("value_now"))
    corrected = (~known & ~pl.col("imported_now") & pl.col("once")).fill_null(False)
    new = ~corrected & pl.col("value_now").is_null()
    return lines.with_columns(
        known=known,
        corrected=corrected,
        new=new,
        changed=~(known | corrected | new),
        draw_now=pl.when(~new).then("draw_now"),
    )


def _with_additions(lines: pl.DataFrame, replace: bool) -> pl.DataFrame:
    """The reason, confidence and cost of a known answer change only with `replace`, but may be filled in."""
    revisable = pl.col("known") & pl.col("imported_now")
    kept = {name: pl.when("known").then(f"{name}_now") for name in ("reason", *get_args(Figure))}
    figures = {
        name: pl.coalesce(name, kept[name]) if replace else pl.coalesce(kept[name], name) for name in get_args(Figure)
    }
    reason_now = pl.col("reason_now").fill_null("")
    marks = {
        "redrawn": pl.col("draw").ne_missing(pl.col("draw_now")),
        "explained": (pl.col("reason") != reason_now) & ((reason_now == "") | replace),
        "measured": pl.any_horizontal(figure.ne_missing(kept[name]) for name, figure in figures.items()),
        "other_figures": pl.any_horizontal(pl.col(name) != figure for name, figure in figures.items()),
    }
    return lines.with_columns(
        **{name: (revisable & mark).fill_null(False) for name, mark in marks.items()},
        **figures,
        reason=pl.coalesce("reason", kept["reason"]),
    )


def save_judge(project: Project, who: ExternalJudge, task_ids: Collection[int]) -> JudgeVersion:
    """One version for these tasks and those that the judge answered before."""
    judge = project.judges.find(who.name)
    answered = {*task_ids, *(judge.version.answers_under if judge else ())}
    return project.judges.save(who.name, _spec(project, who), [t for t in project.tasks.all() if t.id in answered])


def _spec(project: Project, who: ExternalJudge) -> JudgeSpec:
    judge = project.judges.find(who.name)
    spec = judge.version.spec if judge else ImportedSpec()
    if not isinstance(spec, ImportedSpec):
        raise InputError(f"The judge {quote(who.name)} is one that Calibrant runs. Import under another id.")
    return spec.replace(llm_client=who.llm_client or spec.llm_client, model=who.model or spec.model)

"""Calls to models, and which rows still need some."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any

import polars as pl
from sqlalchemy import ColumnElement, bindparam, case, distinct, func, or_, select, update

from calibrant.models import JudgeVersion, Population, TokenPrice
from calibrant.models.runs import Call
from calibrant.store import portable
from calibrant.store.changes import Only
from calibrant.store.database import Part, batches, insert_many
from calibrant.store.kept import keep
from calibrant.store.portable import in_order
from calibrant.store.tables.core import judge_versions, ratings, rows, tasks
from calibrant.store.tables.judging import calls
from calibrant.store.tallies import Tallies

_FIELDS = [field.name for field in fields(Call)]
_JSON = ["answers", "probabilities"]
_PLAIN = [name for name in _FIELDS if name not in _JSON]
_plain = attrgetter(*_PLAIN)
_SELECT = select(calls.c.id, *(calls.c[name] for name in _FIELDS)).order_by(calls.c.id)
_ANY_CALL = Only("calls", "deletions")
_RATE = func.coalesce(calls.c.rate, 1)
WAS_MADE = _RATE != 0
"""It is no copy of an identical call."""


class Calls(Part):
    def add(self, new: Iterable[Call]) -> None:
        records = (
            (portable.to_json(call.answers), portable.to_json(call.probabilities), *_plain(call)) for call in new
        )
        with self.db.write() as connection:
            insert_many(connection, calls, [*_JSON, *_PLAIN], records)

    def supersede(self, versions: Collection[int], keys: Collection[int], before: float) -> None:
        """Keeps the rows' earlier calls as history only."""
        with self.db.write() as connection:
            for batch in batches(keys):
                earlier = calls.c.row.in_(batch), (calls.c.version + 0).in_(versions), calls.c.created_at < before
                connection.execute(update(calls).where(*earlier).values(current=False))

    def of_rows(self, versions: Collection[int], keys: Iterable[int]) -> list[Call]:
        """The current calls, failed ones included; each row's in order of arrival."""
        # Adding 0 keeps SQLite off the index by version, through which it would read all calls for each batch.
        query = _SELECT.where((calls.c.version + 0).in_(versions), calls.c.current)
        return [call for batch in batches(keys) for _, call in self._fetch(query.where(calls.c.row.in_(batch)))]

    def cached(self, digests: Iterable[str]) -> dict[str | None, Call]:
        """Of those that belong to no judge."""
        query = _SELECT.where(calls.c.digest.is_not(None), (calls.c.version + 0).is_(None), calls.c.status == "success")
        found = (call for batch in batches(digests) for _, call in self._fetch(query.where(calls.c.digest.in_(batch))))
        return {call.digest: call for call in found}

    def identical(self, versions: Collection[int], digests: Iterable[str]) -> dict[tuple[str | None, int], Call]:
        """Answers to these requests, by digest and repeat. Copies are left out, since one may have thousands."""
        query = _SELECT.where(calls.c.digest.is_not(None), (calls.c.version + 0).in_(versions), calls.c.current)
        query = query.where(calls.c.status == "success", WAS_MADE)
        found = (call for batch in batches(digests) for _, call in self._fetch(query.where(calls.c.digest.in_(batch))))
        return {(call.digest, call.repeat): call for call in found}

    def without_digest(self, version: int) -> list[int]:
        """The rows whose answers were stored with none."""
        old = calls.c.version == version, calls.c.digest.is_(None), calls.c.current, calls.c.status == "success"
        with self.db.read() as connection:
            return list(connection.scalars(select(calls.c.row).distinct().where(*old)))

    def add_digests(self, version: int, digests: Mapping[tuple[int, bool], str]) -> None:
        """By row, and whether its outputs were swapped."""
        which = calls.c.row == bindparam("key"), calls.c.swapped == bindparam("order"), calls.c.digest.is_(None)
        named = update(calls).where(*which, calls.c.version + 0 == version).values(digest=bindparam("new"))
        values = [{"key": row, "order": swapped, "new": digest} for (row, swapped), digest in digests.items()]
        with self.db.write() as connection:
            for batch in batches(values):
                connection.execute(named, batch)

    def latest(self, versions: Collection[int], most: int) -> list[Call]:
        """Of the successful calls, the newest first."""
        query = _SELECT.where(calls.c.status == "success", WAS_MADE).order_by(None)
        query = query.order_by(in_order(calls.c.id).desc()).limit(most)
        # One version at a time, since only then does the index give them in order.
        found = [pair for key in versions for pair in self._fetch(query.where(calls.c.version == key))]
        return [call for _, call in sorted(found, key=lambda pair: -pair[0])[:most]]

    def models(self, versions: Collection[int]) -> dict[str, int]:
        """For each model that served their current answers on the data set, in order of its first, how many calls."""
        served = calls.c.version.in_(versions), calls.c.current, calls.c.status == "success", calls.c.model.is_not(None)
        schema = {"id": pl.Int64, "row": pl.Int64, "model": pl.String}

        def count() -> dict[str, int]:
            with self.db.read():
                found = self.db.frame(select(*calls.c[tuple(schema)]).where(*served), schema)
                found = found.filter(pl.col("row").is_in(Tallies(self.db).order()["row"].implode()))
            return dict(found.group_by("model").agg(pl.len(), pl.min("id")).sort("id")["model", "len"].iter_rows())

        return dict(keep(self.db, ("models", *sorted(versions)), count, _ANY_CALL))

    def reprice(self, versions: Collection[int], before: TokenPrice | None, now: TokenPrice) -> None:
        """Those calls that had no cost, or whose cost came from the earlier price, get theirs from this one."""

        def at(price: TokenPrice) -> Any:
            return (calls.c.prompt_tokens * price.input + calls.c.completion_tokens * price.output) / 1e6 * _RATE

        open_to_it = or_(calls.c.cost.is_(None), *([func.abs(calls.c.cost - at(before)) < 1e-12] if before else []))
        with self.db.write() as connection:
            priced = update(calls).where(calls.c.version.in_(versions), open_to_it)
            connection.execute(priced.values(cost=at(now)))

    def history(self) -> Iterator[Call]:
        after = 0
        while batch := self._fetch(_SELECT.where(calls.c.id > after).limit(2000)):
            yield from (call for _, call in batch)
            after = batch[-1][0]

    def totals(self, versions: Collection[int]) -> Any:
        """rows, calls, prompt_tokens, completion_tokens, cost and seconds of the current calls that got a reply."""
        sums = (
            func.sum(calls.c[name]).label(name) for name in ("prompt_tokens", "completion_tokens", "cost", "seconds")
        )
        query = select(func.count(distinct(calls.c.row)).label("rows"), func.count().label("calls"), *sums)
        replied = calls.c.status.in_(("success", "parsing_error")) & WAS_MADE
        query = query.where(calls.c.version.in_(versions), calls.c.current, replied)

        def read() -> Any:
            with self.db.read() as connection:
                return connection.execute(query).one()

        return keep(self.db, ("totals", *sorted(versions)), read, _ANY_CALL)

    def repeated_rows(self, versions: Collection[int]) -> list[int]:
        """Those of the data set that were asked more than once, or in both orders."""
        again = calls.c.version.in_(versions), calls.c.current, (calls.c.repeat > 0) | calls.c.swapped
        query = select(rows.c.id).where(
            rows.c.population == "dataset", rows.c.id.in_(select(calls.c.row).where(*again))
        )
        with self.db.read() as connection:
            return sorted(connection.scalars(query))

    def unanswered(
        self,
        version: JudgeVersion,
        sources: Mapping[int, Collection[int]],
        population: Population,
        among: Sequence[int] | None,
        repeats: int = 1,
        since: float | None = None,
    ) -> Sequence[int]:
        """Rows that lack an answer to some task, from `repeats` calls in each order, all made after `since`.

        `sources` holds, for each task, the versions whose calls answer it. Labelled rows come first, and then the
        annotators' random order, so that a run that is cut short has still judged a fair sample that can be scored.
        """
        lacking = [~_has_answer(task, version) for task in sources]
        if repeats > 1 or since is not None:
            wanted = repeats * len(version.spec.orders)
            lacking += [_calls_made(group, repeats, since) < wanted for group in set(map(frozenset, sources.values()))]
        query = select(rows.c.id).where(rows.c.population + "" == population, or_(*lacking))
        with self.db.read() as connection:
            if among is None:
                if population == "dataset" and repeats <= 1 and since is None:  # a kept frame rules most rows out
                    tallies = Tallies(self.db)
                    whole = tallies.rated(version).filter(answered=len(version.answers_under))
                    query = query.where(
                        portable.among(rows.c.id, tallies.order().join(whole, on="row", how="anti")["row"])
                    )
                label = ratings.c.row == rows.c.id, ratings.c.role == "label", ratings.c.draw != "targeted"
                return array("q", connection.scalars(query.order_by(~select(1).where(*label).exists(), rows.c.shuffle)))
            found = {key for batch in batches(among) for key in connection.scalars(query.where(rows.c.id.in_(batch)))}
        return [key for key in dict.fromkeys(among) if key in found]

    def rated_rows(self, version: JudgeVersion, population: Population, *, failed: bool = False) -> list[int]:
        """Rows with a current answer or failure from this version, in order of arrival; or those with a failure."""
        if population == "dataset":
            rated = Tallies(self.db).rated(version)
            return (rated.filter(rated["failed"] > 0) if failed else rated)["row"].to_list()
        query = select(ratings.c.row).distinct().where(_of_version(version), ratings.c.population == population)
        with self.db.read() as connection:
            return sorted(connection.scalars(query.where(ratings.c.value.is_(None)) if failed else query))

    def tasks_left(self, version: JudgeVersion) -> set[int]:
        """Those of the version's tasks that still exist; none, if the judge itself was deleted."""
        alive = select(judge_versions.c.id).where(judge_versions.c.id == version.id).exists()
        with self.db.read() as connection:
            return set(connection.scalars(select(tasks.c.id).where(tasks.c.id.in_(version.answers_under), alive)))

    def stored_for(self, rater: int, versions: Collection[int]) -> Any:
        """answers, calls and cost over a judge's whole history."""
        answers = select(func.count()).where(ratings.c.rater == rater, ratings.c.value.is_not(None)).scalar_subquery()
        query = select(answers.label("answers"), func.count().label("calls"), func.sum(calls.c.cost).label("cost"))
        with self.db.read() as connection:
            return connection.execute(query.where(calls.c.version.in_(versions), WAS_MADE)).one()

    def _fetch(self, query: Any) -> list[tuple[int, Call]]:
        with self.db.read() as connection:
            found = [(record[0], Call(*record[1:])) for record in connection.execute(query)]
        for _, call in found:
            call.answers = {int(task): value for task, value in call.answers.items()}  # JSON's keys are text
            call.probabilities = {int(task): belief for task, belief in (call.probabilities or {}).items()}
        return found


def _of_version(version: JudgeVersion) -> ColumnElement[bool]:
    under = ((ratings.c.task == task) & (ratings.c.version == key) for task, key in version.answers_under.items())
    return (ratings.c.role == "answer") & ratings.c.current & or_(*under)


def _has_answer(task: int, version: JudgeVersion) -> ColumnElement[bool]:
    own = ratings.c.row == rows.c.id, ratings.c.task == task, ratings.c.rater == version.rater
    under = ratings.c.version + 0 == version.answers_under[task]
    return select(1).where(*own, under, ratings.c.current, ratings.c.value.is_not(None)).exists()


def _calls_made(versions: Collection[int], repeats: int, since: float | None) -> Any:
    slot = calls.c.repeat * 2 + case((calls.c.swapped, 1), else_=0)
    own = calls.c.row == rows.c.id, (calls.c.version + 0).in_(versions), calls.c.repeat < repeats
    good = calls.c.current, calls.c.status == "success", calls.c.created_at >= (since or 0)
    return select(func.count(distinct(slot))).where(*own, *good).scalar_subquery()

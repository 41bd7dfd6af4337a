"""Chooses a combined judge's members and method by cross-validation, and tries that whole choice out of fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from calibrant.metrics.combining import UNCHANGED, Fit, combiner_of
from calibrant.metrics.forms import form_of
from calibrant.metrics.lead import lead_of
from calibrant.metrics.learning import learner_of
from calibrant.metrics.registry import Undefined
from calibrant.metrics.sample import Sample
from calibrant.tasks import Task

FOLDS = 5
TIE = 0.01
"""A member that takes no more than this share off the error is not worth asking."""
ENOUGH_ROWS = 50
"""A judge that answered this many rows, or half as many as any other did, may be named the best."""

Values = Sequence[str | None]


class Picked(NamedTuple):
    members: list[int]
    method: str
    fit: Fit


@dataclass(frozen=True)
class Offer:
    """A judge that may become a member."""

    values: Values
    """Its stored answer on each row. None where it has none."""
    cost: float = 0.0
    """Only the order counts."""
    failed: Sequence[int] = ()
    """The places of the rows that it was asked about, and failed on."""


class Panel:
    """Labelled rows, and what each judge said of them. `labels` are stored values. A group stays in one fold."""

    def __init__(
        self, task: Task, labels: Sequence[Sequence[str]], groups: Sequence[int], offers: Sequence[Offer]
    ) -> None:
        self.task, self.labels, self.offers, self.groups = task, labels, offers, np.array(groups, dtype=np.uint64)
        self.combiner, self.lead = combiner_of(task), lead_of(task)
        self.said = np.stack([self.combiner.numbers(offer.values) for offer in offers], axis=1)
        self.everything = np.arange(len(labels))
        sizes = list(map(len, labels))
        places = np.repeat(self.everything, sizes)
        self._pairs = pl.DataFrame({"row": places, "truth": [value for own in labels for value in own]})
        self._form = form_of(task.kind, self._pairs["truth"])
        each = self.combiner.numbers(self._pairs["truth"].to_list())
        self.truth = np.array(list(map(self.combiner.settle, np.split(each, np.cumsum(sizes)[:-1]))))

    def pick(self, rows: NDArray | None = None) -> Picked:
        rows = self.everything if rows is None else rows
        members, own = self._members(rows), np.full(len(self.labels), None)
        for held, known in self._folds(rows):  # picked on the rows that score it, the best judge would be flattered
            own[held] = np.array(self.alone(self.best_single(known)), object)[held]
        # The first of equals wins, so a combination has to beat the best judge as it is.
        merits = {UNCHANGED: self.merit(own.tolist())}
        merits |= {method: self.merit(self.tried(members, method, rows)) for method in self.combiner.methods()}
        if (method := max(merits, key=merits.__getitem__)) == UNCHANGED:
            best = self.best_single(rows)
            members = [best, *(judge for judge in members if judge != best and self.combiner.scores_are_chances)]
        return Picked(members, method, self._fit(members, method, rows))

    def out_of_fold(self, final: Picked) -> tuple[list[str | None], NDArray]:
        """Each row's answer and confidence from a judge that was chosen, and fitted, without the row's group.

        Each fold's judge has a scale of confidence of its own. Its ranks are put on the final judge's scale, so that
        one threshold keeps the same share of rows for both.
        """
        values, confidence = np.full(len(self.labels), None), np.zeros(len(self.labels))
        scale = np.sort(self.combiner.answer(final.fit, self.said[:, final.members])[1])
        for held, known in self._folds(self.everything):
            members, _, fit = self.pick(known)
            answers, own = self.combiner.answer(fit, self.said[:, members])
            first, beyond = (np.searchsorted(np.sort(own), own[held], side) for side in ("left", "right"))
            values[held], confidence[held] = np.array(answers, object)[held], scale[(first + beyond - 1) // 2]
        return list(values), confidence

    def tried(self, members: Sequence[int], method: str, rows: NDArray | None = None) -> list[str | None]:
        """Cross-validation answers, with None on the other rows. Where they all failed, it is the worst answer."""
        values = np.full(len(self.labels), None)
        for held, known in self._folds(self.everything if rows is None else rows):
            values[held] = self.combiner.answer(self._fit(members, method, known), self.said[held][:, members])[0]
            for row in set(held.tolist()) & {row for judge in members for row in self.offers[judge].failed}:
                values[row] = values[row] or learner_of(self.task.kind).worst(self.labels[row])
        return list(values)

    def score(self, values: Values) -> float | None:
        """The lead measure, on the rows that have a value."""
        answers = pl.Series(values, dtype=pl.String).gather(self._pairs["row"])
        pairs = self._pairs.with_columns(answer=answers, weight=1.0).drop_nulls("answer")
        result = Sample(self._form, pairs, intervals=False).measure(self.lead)
        return None if isinstance(result, Undefined) else float(result.draws[0])

    def merit(self, values: Values) -> float:
        score = self.score(values)
        return -np.inf if score is None else round(float(self.lead.merit(score)), 9)

    def alone(self, judge: int) -> list[str | None]:
        """Its own answers, with the worst where it failed: otherwise it could win by failing on the hard rows."""
        given = np.array(self.offers[judge].values, object)
        given[np.isnan(self.said[:, judge, 0])] = None
        values = given.tolist()
        for row in self.offers[judge].failed:
            values[row] = learner_of(self.task.kind).worst(self.labels[row])
        return values

    def best_single(self, rows: NDArray | None = None) -> int:
        rows = self.everything if rows is None else rows
        answered, among = (~np.isnan(self.said[rows, :, 0])).sum(axis=0), np.isin(self.everything, rows)

        def standing(judge: int) -> tuple[float, float]:
            values = [value if kept else None for value, kept in zip(self.alone(judge), among, strict=True)]
            return self.merit(values), -self.offers[judge].cost

        field: list[int] = np.flatnonzero(answered >= min(ENOUGH_ROWS, answered.max() / 2)).tolist()
        return max(field, key=standing)

    def _members(self, rows: NDArray) -> list[int]:
        """All that know something, less each that is shown to add nothing: the dearest first, then the weakest.

        It must be shown. On few rows some small set always looks best by luck, and then knows less of when to doubt.
        """
        alone = [self._losses([judge], rows).mean() for judge in range(len(self.offers))]
        nobody = self._losses([], rows).mean()
        members = [judge for judge, loss in enumerate(alone) if loss < nobody * (1 - TIE)] or [int(np.argmin(alone))]
        losses = self._losses(members, rows)
        for judge in sorted(members, key=lambda judge: (self.offers[judge].cost, alone[judge]), reverse=True):
            if rest := [other for other in members if other != judge]:
                without = self._losses(rest, rows)
                rise = without - losses
                if rise.mean() + 1.96 * rise.std() / np.sqrt(len(rows)) <= TIE * losses.mean() + 1e-9:
                    members, losses = rest, without
        return sorted(members, key=alone.__getitem__)

    def _losses(self, members: Sequence[int], rows: NDArray) -> NDArray:
        """Where none of them answered, the usual label stands in, so that answering few rows is no way to win."""
        scores = np.empty_like(self.truth)
        for held, known in self._folds(rows):
            scores[held] = self.combiner.settle(self.truth[known])
            if members:
                fit, said = self._fit(members, self.combiner.methods()[0], known), self.said[held][:, members]
                scores[held] = np.where(fit.heard(said)[:, None] > 0, fit.scores(said), scores[held])
        return self.combiner.losses(scores[rows], self.truth[rows])

    def _fit(self, members: Sequence[int], method: str, rows: NDArray) -> Fit:
        said, truth = self.said[rows][:, members], self.truth[rows]
        if (heard := ~np.isnan(said).all(axis=(1, 2))).any():
            said, truth = said[heard], truth[heard]
        else:  # there is nothing to learn from, so they are taken at their word
            said = np.repeat(truth[:, None], len(members), axis=1)
        if method == UNCHANGED:
            return self.combiner.fit(said, truth, self.combiner.methods()[0])._replace(unchanged=True)
        return self.combiner.fit(said, truth, method)

    def _folds(self, rows: NDArray) -> Iterator[tuple[NDArray, NDArray]]:
        """(rows to try on, rows to learn from). A lone group, which only an inner fold can be, has to serve as both."""
        fold = np.unique(self.groups[rows], return_inverse=True)[1] % FOLDS
        for number in np.unique(fold):
            yield rows[fold == number], rows[fold != number] if fold.any() else rows

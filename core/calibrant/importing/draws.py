"""How an imported label's row was picked. A file cannot tell, but the project knows which rows it asked people for."""

import polars as pl

from calibrant.importing.answers import Answers
from calibrant.importing.request import ExternalJudge
from calibrant.store import Project
from calibrant.tasks import Task


class Draws:
    """For one task's labels in a file. `given` has their rows' keys, with 0 for rows that the file itself brings.

    The data set has `rows` rows.
    """

    def __init__(self, project: Project, task: Task, given: pl.Series, rows: int, stated_random: bool) -> None:
        self._given, self._lacking = given, rows - len(given) + (0 in given)
        self._hard: set[int] = set()
        self._batch: set[int] = set()
        if task.id:
            self._read_requests(project, task)
        # A file of nothing but hard rows is no random sample, whatever is said of it.
        self._random = stated_random and (not self._hard.issuperset(given) or self._lacking <= 0)

    def _read_requests(self, project: Project, task: Task) -> None:
        hard, drawn = (project.label_requests.rows("dataset", draw) for draw in ("targeted", "random"))
        if sent := project.referrals.of(task.id):
            settled = project.referrals.settled(task.id)
            self._hard = {row for row, referral in sent.items() if referral.created_at > settled.get(row, 0)}
        if not (hard or drawn):
            return
        labels = project.frames.labels(task, blind=False)
        # The first person's file settles a request, and the second person's holds the same hard rows.
        still_hard = set(labels.filter(pl.col("draw") == "targeted")["row"]).intersection(hard)
        self._hard |= still_hard.union(project.label_requests.rows("dataset", "targeted", short_of=[[task.id]]))
        # Annotate deals a random batch in random order. A file with only part of one may hold the easy part.
        waiting = set(drawn).difference(labels.filter(pl.col("draw") == "random")["row"])
        self._batch = waiting if waiting.issubset(self._given) else set()

    def of(self, labelled_before: pl.DataFrame) -> pl.Expr:
        """`labelled_before` has the set and row of stored labels. `draw_now` is that of the label which one revises.

        Mending a label does not change how it was drawn.
        """
        if self._random:
            return pl.lit("random")
        # Then no row was picked, and to set the hard ones apart would leave a sample of the easy ones.
        others = labelled_before.filter(~pl.col("row").is_in(self._given.implode())).group_by("set").len()
        covers_all = pl.col("set").is_in(others.filter(pl.col("len") >= self._lacking)["set"].implode())
        before = pl.col("draw_now")
        return (
            pl.when((before == "random") | (_among(self._batch) & before.ne_missing("targeted")))
            .then(pl.lit("random"))
            .when(covers_all | (self._lacking <= 0))
            .then(pl.lit("imported"))
            .otherwise(pl.coalesce(before, pl.when(_among(self._hard)).then(pl.lit("targeted")), pl.lit("imported")))
        )


def _among(rows: set[int]) -> pl.Expr:
    return pl.col("row").is_in(pl.Series(list(rows), dtype=pl.Int64).implode())


def with_draws(
    project: Project, answers: Answers, lines: pl.DataFrame, labelled_before: pl.DataFrame, stated_random: bool
) -> pl.DataFrame:
    """Null for a judge's answer. People may have shared the rows out, so all their labels are taken together."""
    people = {at: one.task for at, one in enumerate(answers.sets) if not isinstance(one.rater, ExternalJudge)}
    draws, rows = [pl.lit(None, pl.String)], project.rows.count()
    for task in {task.name: task for task in people.values()}.values():
        is_label = pl.col("set").is_in([at for at, own in people.items() if own.name == task.name])
        given = lines.select(pl.col("row").filter(is_label).unique()).to_series()
        draws.append(pl.when(is_label).then(Draws(project, task, given, rows, stated_random).of(labelled_before)))
    return lines.with_columns(draw=pl.coalesce(draws))

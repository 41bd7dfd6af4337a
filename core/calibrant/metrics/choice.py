"""A choice, and the metrics of everything that can be counted in classes."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from calibrant.metrics.forms import Form, each_against_each, one_hot, spread
from calibrant.metrics.pairs import Pairs
from calibrant.metrics.registry import Undefined, metric
from calibrant.metrics.weights import Draws
from calibrant.names import quote
from calibrant.tasks import Choice, MultiLabel, Scale

RARE = 5
MOST_RIVALS = 12


class ChoiceForm(Form, kind=Choice):
    lead = "balanced_accuracy"
    has_classes = True

    @staticmethod
    def answer_groups(kind: Choice, values: pl.Series) -> pl.Series:
        return values

    def rivals(self, values: Sequence[str]) -> list[tuple[str, str]]:
        if len(values) < 2:
            values = sorted({*values, *map(self.kind.encode, self.kind.names[:2])})
        return each_against_each(spread(values, MOST_RIVALS))

    def extremes(self, values: Sequence[str]) -> list[str]:
        return list(map(self.kind.encode, self.kind.names))

    def all_constants(self, labels: pl.Series) -> list[str]:
        """Commonest first, since balanced accuracy scores them all alike."""
        counts = labels.value_counts(name="count").sort("count", labels.name, descending=[True, False])
        return counts[labels.name].head(MOST_RIVALS).to_list()

    def classes(self, truth: NDArray, answer: NDArray) -> tuple[list[str], sparse.csr_array, sparse.csr_array]:
        used = {*truth, *answer}
        names = [name for name in dict.fromkeys(o.name for o in self.kind.outcomes + self.kind.retired) if name in used]
        place = {name: code for code, name in enumerate(names)}
        truths, answers = (np.array([place[name] for name in side]) for side in (truth, answer))
        return names, one_hot(truths, len(names)), one_hot(answers, len(names))


def rare_classes(pairs: Pairs) -> str:
    """Why an average over classes may be shakier than its interval shows."""
    tally = pairs.tally
    labels = dict(zip(tally.names, tally.truth[0], strict=True))
    used = [name for name, is_used in zip(tally.names, tally.used, strict=True) if is_used]
    notes = []
    if only_judge := [name for name in used if not labels[name]]:
        notes.append(f"Only the judge used {_listed(only_judge)}.")
    if rare := [name for name in used if 0 < labels[name] < RARE]:
        verb = "has" if len(rare) == 1 else "have"
        notes.append(f"{_listed(rare)} {verb} fewer than five labels, so the interval may be too narrow.")
    if pairs.form.has_slots and (unused := [name for name in tally.names if name not in used]):
        notes.append(f"Nobody selected {_listed(unused)}, which is left out.")
    return " ".join([*notes, "" if pairs.form.has_slots else one_class(pairs) or constant_judge(pairs)]).strip()


def one_class(pairs: Pairs) -> str:
    tally = pairs.tally
    return f"Every label is {quote(tally.names[tally.labelled.argmax()])}." if tally.labelled.sum() == 1 else ""


def constant_judge(pairs: Pairs) -> str:
    answered = pairs.tally.answer[0] > 0
    return f"Every answer is {quote(pairs.tally.names[answered.argmax()])}." if answered.sum() == 1 else ""


def constant_is_chance(pairs: Pairs) -> str:
    return constant_judge(pairs) and f"{constant_judge(pairs)} A constant answer is exactly as good as chance."


def _rounding(pairs: Pairs) -> str:
    rounded = any(pairs.form.rounds(side[pairs.seen]) for side in (pairs.truth, pairs.answer))
    notes = ["Numbers are rounded to the labels' precision before they are counted as equal."] * rounded
    if pairs.form.finer(pairs.answer[pairs.seen]):
        notes.append("The answers are finer than the labels, so even good ones seldom equal them.")
    return " ".join(notes)


def _listed(names: list[str]) -> str:
    return ", ".join(map(quote, names[:3])) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


@metric(Choice, Scale, MultiLabel, percent=True, needs_classes=True, caveat=_rounding)
def accuracy(pairs: Pairs) -> Draws:
    """How often the answer is exactly the person's label."""
    return pairs.mean(pairs.form.agree(pairs.truth, pairs.answer))


@metric(Choice, Scale, percent=True, needs_classes=True, caveat=rare_classes)
def balanced_accuracy(pairs: Pairs) -> Draws:
    """Accuracy within each class that people used, averaged, so that a rare class counts as much as a common one."""
    tally = pairs.tally
    return (tally.both / tally.truth)[:, tally.labelled].mean(axis=1)


@metric(Choice, MultiLabel, title="Macro F1", caveat=rare_classes)
def f1_macro(pairs: Pairs) -> Draws | Undefined:
    """From 0 to 1, averaged over the outcomes: high only if the judge seldom misses one and seldom gives it wrongly."""
    tally = pairs.tally
    if not tally.used.any():
        return Undefined("Neither side selected any outcome.")
    return (2 * tally.both / (tally.truth + tally.answer))[:, tally.used].mean(axis=1)


@metric(Choice, title="Cohen's kappa", caveat=constant_is_chance)
def cohens_kappa(pairs: Pairs) -> Draws | Undefined:
    """Agreement beyond chance: 1 is perfect, and 0 is what answering without reading the row would reach."""
    if reason := one_class(pairs):
        return Undefined(f"{reason} Agreement cannot be told from chance without labels of a second class.")
    chance = (pairs.tally.truth * pairs.tally.answer).sum(axis=1) / pairs.total**2
    return (accuracy(pairs) - chance) / (1 - chance)


@metric(Choice, title="Krippendorff's alpha", people_only=True)
def krippendorff_alpha(pairs: Pairs) -> Draws | Undefined:
    """Agreement among people beyond chance, whoever labelled which row: 1 is perfect and 0 is chance."""
    return alpha_from(cohens_kappa(pairs), pairs)


def alpha_from(kappa: Draws | Undefined, pairs: Pairs) -> Draws | Undefined:
    """Where each label weighs one, alpha is kappa with chance drawn without replacement."""
    if isinstance(kappa, Undefined):
        return kappa
    alpha = 1 - (1 - kappa) * (1 - 1 / pairs.total[0])
    # Chance also pairs labels of one row, which agree, so on n rows it disagrees too little by the share α/n. A draw
    # has that bias twice, from the sample and from its weights, and would leave the interval too low.
    alpha[1:] = 1 - (1 - alpha[1:]) * (1 - np.clip(alpha[1:], 0, 1) / (pairs.weights.rows + 1)) ** 2
    return alpha

"""Precision, recall, F1 and kappa of one class or slot, and averages of them."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from calibrant.metrics.choice import rare_classes
from calibrant.metrics.pairs import Pairs, Tally
from calibrant.metrics.registry import Metric, Undefined, describe, metric_named
from calibrant.metrics.weights import Draws
from calibrant.names import quote

describe("precision", "Precision", "When the judge gives this outcome, how often people gave it too.", percent=True)
describe("recall", "Recall", "When people gave this outcome, how often the judge gives it too.", percent=True)
describe("f1", "F1", "From 0 to 1, a mean of precision and recall that is high only when both are.")
describe("kappa", "Kappa", "Agreement beyond chance on whether this outcome is selected: 1 is perfect, 0 is chance.")
describe(
    "false_alarms",
    "False alarms",
    "When people did not give this outcome, how often the judge gives it. Lower is better.",
    percent=True,
    higher_is_better=False,
)
describe("excess", "Excess", "How much more often than people the judge gives this outcome.", percent=True)

AVERAGES = ("macro", "micro", "weighted", "samples")
for _figure, _average in product(map(metric_named, ("precision", "recall", "f1")), AVERAGES):
    _title = f"{_figure.title} ({_average})"
    describe(f"{_figure.name}_{_average}", _title, _figure.explanation, percent=_figure.percent)

_NEVER = {"precision": "The judge never gave", "recall": "People never gave", "f1": "Neither side gave"}


def of_outcome(figure: str, outcome: str) -> Metric:
    """The metric `precision:OUTCOME`, and likewise for recall, f1, kappa, false_alarms and excess."""
    own = {"kappa": _kappa, "excess": _excess, "false_alarms": _false_alarms}
    compute = own.get(figure) or partial(_proportion, figure)
    return replace(metric_named(f"{figure}:{outcome}"), compute=partial(compute, outcome), needs_classes=True)


def averaged(figure: str, average: str) -> Metric:
    """Precision, recall or F1 over all outcomes, with scikit-learn's meanings of macro, weighted, micro and samples."""
    compute = partial(_over_rows, figure) if average == "samples" else partial(_over_outcomes, figure, average)
    return replace(metric_named(f"{figure}_{average}"), compute=compute, needs_classes=True, caveat=rare_classes)


def mean_kappa() -> Metric:
    """Kappa averaged over the slots where it is defined."""

    def compute(pairs: Pairs) -> Draws | Undefined:
        kappas = [_kappa(slot, pairs) for slot in pairs.tally.names]
        defined = [kappa for kappa in kappas if not isinstance(kappa, Undefined)]
        return np.mean(defined, axis=0) if defined else Undefined("The labels vary in no slot.")

    return replace(metric_named("cohens_kappa"), compute=compute, caveat=rare_classes)


def _among(figure: str, truth: Draws, answer: Draws) -> Draws:
    """What the agreements are a share of."""
    return {"precision": answer, "recall": truth, "f1": (truth + answer) / 2}[figure]


def _counts(tally: Tally, outcome: str) -> list[Draws]:
    if outcome not in tally.names:
        return [np.zeros(len(tally.both))] * 3
    return [side[:, tally.names.index(outcome)] for side in (tally.both, tally.truth, tally.answer)]


def _proportion(figure: str, outcome: str, pairs: Pairs) -> Draws | Undefined:
    both, truth, answer = _counts(pairs.bare_tally, outcome)
    among = _among(figure, truth, answer)
    if among[0] == 0:
        return Undefined(f"{_NEVER[figure]} {quote(outcome)}.")
    agreeing, other = pairs.weights.half_rows(pairs.second)
    return (both + agreeing) / (among + agreeing + other)


def _false_alarms(outcome: str, pairs: Pairs) -> Draws | Undefined:
    both, truth, answer = _counts(pairs.bare_tally, outcome)
    among = pairs.weights.sum(np.ones(len(pairs.truth)), pseudo=False) - truth
    if among[0] < 1e-9:
        return Undefined(f"People always gave {quote(outcome)}.")
    agreeing, other = pairs.weights.half_rows(pairs.second)
    return (answer - both + other) / (among + agreeing + other)


def _kappa(outcome: str, pairs: Pairs) -> Draws | Undefined:
    both, truth, answer = (count / pairs.total for count in _counts(pairs.tally, outcome))
    if min(truth[0], 1 - truth[0]) < 1e-12:
        return Undefined(f"People {'never' if truth[0] < 0.5 else 'always'} selected {quote(outcome)}.")
    return 2 * (both - truth * answer) / (truth + answer - 2 * truth * answer)


def _excess(outcome: str, pairs: Pairs) -> Draws:
    _, truth, answer = _counts(pairs.tally, outcome)
    return (answer - truth) / pairs.total


def _over_outcomes(figure: str, average: str, pairs: Pairs) -> Draws | Undefined:
    tally = pairs.tally
    if not tally.used.any():
        return Undefined("Neither side selected any outcome.")
    both, truth, answer = (side[:, tally.used] for side in (tally.both, tally.truth, tally.answer))
    among = _among(figure, truth, answer)
    if average == "micro":
        return both.sum(axis=1) / among.sum(axis=1)
    shares = np.nan_to_num(both / among)
    return shares.mean(axis=1) if average == "macro" else (shares * truth).sum(axis=1) / truth.sum(axis=1)


def _over_rows(figure: str, pairs: Pairs) -> Draws:
    """For a multi-label task. As in Jaccard, two empty answers score 1."""
    truth, answer = pairs.truth.sum(axis=1), pairs.answer.sum(axis=1)
    shares = np.nan_to_num((pairs.truth & pairs.answer).sum(axis=1) / _among(figure, truth, answer))
    return pairs.mean(np.where(truth + answer == 0, 1, shares))

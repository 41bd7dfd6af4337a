"""What people would say of a whole population, from a judge's answers on all of it and labels on a random sample.

This is prediction-powered inference. Every array of the sample has one entry for each row, however many people
labelled it. `weights` says how many of the population's rows each stands for; they differ when parts of the population
were sampled at different rates.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

DRAWS = 4000
JEFFREYS = 0.5

Floats = NDArray[np.float64]


class Corrected(NamedTuple):
    value: float
    low: float
    high: float


def corrected_share(judged: Floats, said: NDArray, truth: Floats, weights: Floats, unchecked: Floats) -> Corrected:
    """The share of rows that have an outcome.

    `judged` counts the population's rows by the judge's answer. For each row of the sample, `said` is the index of the
    judge's answer and `truth` the share of its labels with the outcome. `unchecked` gives, for each answer, the share
    to assume where no labelled row has that answer; the interval then allows for any share.
    """
    mass, hits, squares = (np.bincount(said, part, len(judged)) for part in (weights, weights * truth, weights**2))
    checked = mass > 0
    shares = np.divide(hits, mass, out=unchecked.astype(float), where=checked).clip(0, 1)
    rows = np.divide(mass**2, squares, out=np.zeros(len(judged)), where=checked)
    value = float(judged @ shares / judged.sum())

    used = judged > 0
    random = np.random.default_rng(0)
    answers = random.dirichlet(judged[used] + JEFFREYS, DRAWS)
    among = random.beta((rows * shares)[used] + JEFFREYS, (rows * (1 - shares))[used] + JEFFREYS, answers.shape)
    known = (answers * among)[:, checked[used]].sum(axis=1)
    low, high = np.quantile(known, 0.025), np.quantile(known + answers[:, ~checked[used]].sum(axis=1), 0.975)
    return Corrected(value, min(float(low), value), max(min(float(high), 1.0), value))


def corrected_mean(
    judged: Floats, said: Floats, truth: Floats, weights: Floats, ends: tuple[float, float]
) -> Corrected:
    """The mean on a scale. `judged` holds all of the judge's scores; `said` and `truth` are the sample's.

    The judge's scores count in proportion to how well they predict people's (power tuning), so a useless judge gives
    the labels' own mean.
    """
    share = weights / weights.sum()
    rows = 1 / float(share @ share)
    said_off, truth_off = said - share @ said, truth - share @ truth
    spread = share @ said_off**2
    trust = float(np.clip(share @ (said_off * truth_off) / spread, 0, 1)) if spread > 1e-12 else 0.0
    value = float(np.clip(share @ truth + trust * (judged.mean() - share @ said), *ends))

    # The errors' variance is known from the sample, and that of the judge's scores from the whole population.
    variance = share @ (truth_off - trust * said_off) ** 2 + trust**2 * judged.var() * rows / len(judged)
    low, high = mean_interval(np.array(value), variance, np.array(rows), ends)
    return Corrected(value, float(low), float(high))


def with_unchecked(checked: Corrected, scores: Floats, share: float, ends: tuple[float, float]) -> Corrected:
    """Adds the `share` of rows that no label speaks for. The judge's `scores` stand there, and could be anything."""
    return Corrected(
        *(
            (1 - share) * known + share * guess
            for known, guess in zip(checked, (float(scores.mean()), *ends), strict=True)
        )
    )


def mean_interval(mean: Floats, variance: Floats, rows: Floats, ends: tuple[float, float]) -> tuple[Floats, Floats]:
    """Student's interval. One pseudo-row, a quarter of the scale away, keeps equal values from looking certain."""
    freedom = np.maximum(rows - 1, 1)
    squares = rows * variance + ((ends[1] - ends[0]) / 4) ** 2
    margin = stdtrit(freedom, 0.975) * np.sqrt(squares / freedom / rows)
    return np.maximum(mean - margin, ends[0]), np.minimum(mean + margin, ends[1])

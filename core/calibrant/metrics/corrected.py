"""What people would say of a whole population, from a judge's answers on all of it and labels on a random sample.

This is prediction-powered inference. Every array of the sample has one entry for each row, however many people
labelled it. `weights` says how many of the population's rows each stands for; they differ when parts of the population
were sampled at different rates.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import stdtrit

DRAWS = 4000
JEFFREYS = 0.5
FEW_ANSWERS = 5

Floats = NDArray[np.float64]


class Corrected(NamedTuple):
    value: float
    low: float
    high: float


def corrected_shares(judged: Floats, said: NDArray, truth: Any, weights: Floats, unchecked: Floats) -> list[Corrected]:
    """The share of rows that have each outcome.

    `judged` counts the population's rows by the judge's answer. For each row of the sample, `said` is the index of the
    judge's answer, and `truth` (rows × outcomes, which may be sparse) the share of its labels with each outcome.
    `unchecked` (answers × outcomes) marks what each answer says. That is assumed where no labelled row has the answer,
    and the interval then allows for any share.
    """
    mass, squares = (np.bincount(said, part, len(judged)) for part in (weights, weights**2))
    hits = sparse.csr_array((weights, (said, np.arange(len(said)))), (len(judged), len(said))) @ sparse.csr_array(truth)
    checked, used = mass > 0, np.flatnonzero(judged)
    shares = np.divide(hits.toarray(), mass[:, None], out=unchecked.astype(float), where=checked[:, None]).clip(0, 1)
    values = judged @ shares / judged.sum()

    # Half a row for each of 200 answers would outweigh a rare outcome's labels, so past a few they share the prior.
    prior = JEFFREYS * min(1, FEW_ANSWERS / len(used))
    priors = np.where(unchecked, JEFFREYS, prior)
    random, known, hidden = np.random.default_rng(0), np.zeros((len(values), DRAWS)), np.zeros(DRAWS)
    for answer, part in zip(used, random.dirichlet(judged[used] + prior, DRAWS).T, strict=True):
        if not checked[answer]:
            hidden += part
            continue
        rows = mass[answer] ** 2 / squares[answer]
        shapes = np.stack([rows * shares[answer] + priors[answer], rows * (1 - shares[answer]) + JEFFREYS])
        shapes, which = np.unique(shapes.round(9), axis=1, return_inverse=True)  # most outcomes have no label here
        known += (part * random.beta(shapes[0, :, None], shapes[1, :, None], (shapes.shape[1], DRAWS)))[which.ravel()]
    lows, highs = np.quantile(known, 0.025, axis=1), np.quantile(known + hidden, 0.975, axis=1).clip(max=1)
    return [Corrected(*ends) for ends in np.stack([values, lows.clip(max=values), highs.clip(min=values)], 1).tolist()]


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

"""How often the corrected rate's interval covers the truth with a biased judge, and its width against labels alone."""

import argparse
from itertools import product

import numpy as np

from calibrant.metrics.corrected import corrected_mean, corrected_shares, mean_interval
from calibrant.metrics.weights import jeffreys_interval

JUDGED = 2000
LABELLED = (30, 120, 400)
ANNOTATORS = (1, 3)
SLIP = 0.04
"""How often an annotator gives a random outcome in place of the row's own."""

TRUE_SHARES = ((0.03, 0.97), (0.12, 0.88), (0.4, 0.6), (0.1, 0.2, 0.3, 0.4))
JUDGES = {"sharp": (0.95, 0.03), "over-flagging": (0.9, 0.12), "lenient": (0.55, 0.01)}
"""How often each gives the first outcome to rows that have it, and to rows that do not."""
SCALE_JUDGES = {"sharp": (0.3, 0.4), "generous": (1.0, 0.7), "noisy": (-0.5, 2.0)}
"""Bias and noise on a scale of 1 to 5."""


def choice_trial(random, shares, judge, labelled, annotators, uneven=False):
    """The truth, the judge's own rate, the corrected interval, and the interval from the labels alone.

    With `uneven`, three quarters of the labels come from the first quarter of the rows, as after two audits.
    """
    own = random.choice(len(shares), JUDGED, p=shares)
    flags = random.random(JUDGED) < np.where(own == 0, *judge)
    said = np.where(flags, 0, np.where(own == 0, 1, own))
    sample, weights = np.arange(labelled), np.ones(labelled)
    if uneven:
        weights[labelled * 3 // 4 :] = 9
    slips = random.random((labelled, annotators)) < SLIP
    labels = np.where(slips, random.integers(len(shares), size=slips.shape), own[sample, None])
    truth = (labels == 0).mean(axis=1)
    counts = np.bincount(said, minlength=len(shares)).astype(float)
    (corrected,) = corrected_shares(counts, said[sample], truth[:, None], weights, np.eye(len(shares), 1))
    alone = jeffreys_interval(np.average(truth, weights=weights), weights.sum() ** 2 / (weights**2).sum())
    return shares[0] * (1 - SLIP) + SLIP / len(shares), flags.mean(), corrected[1:], alone


def scale_trial(random, shares, judge, labelled, annotators):
    own = random.choice(np.arange(1.0, 6), JUDGED, p=shares)
    said = np.round(own + random.normal(*judge, JUDGED)).clip(1, 5)
    slips = random.random((labelled, annotators)) < SLIP
    truth = np.where(slips, random.integers(1, 6, slips.shape), own[:labelled, None]).mean(axis=1)
    corrected = corrected_mean(said, said[:labelled], truth, np.ones(labelled), (1, 5))
    alone = mean_interval(truth.mean(), truth.var(), labelled, (1, 5))
    return np.dot(shares, np.arange(1, 6)) * (1 - SLIP) + 3 * SLIP, said.mean(), corrected[1:], alone


def summarise(trials):
    """Coverage, the judge's own error, and the width as a share of the labels' alone."""
    truth, raw, corrected, alone = map(np.array, zip(*trials, strict=True))
    covered = (corrected[:, 0] <= truth) & (truth <= corrected[:, 1])
    return covered.mean(), np.abs(raw - truth).mean(), np.diff(corrected).mean() / np.diff(alone).mean()


def simulate(repeats):
    """For each kind of case, the summary of each of its settings."""
    random = np.random.default_rng(7)
    scale_shares = ((0.2,) * 5, (0.03, 0.04, 0.08, 0.25, 0.6))
    cases = {f"choice, {name} judge": (choice_trial, TRUE_SHARES, judge, ()) for name, judge in JUDGES.items()}
    cases["choice, two unequal audits"] = (choice_trial, TRUE_SHARES, JUDGES["over-flagging"], (True,))
    cases |= {f"scale, {name} judge": (scale_trial, scale_shares, judge, ()) for name, judge in SCALE_JUDGES.items()}
    return {
        name: np.array(
            [
                summarise([trial(random, shares, judge, labelled, annotators, *more) for _ in range(repeats)])
                for shares, labelled, annotators in product(all_shares, LABELLED, ANNOTATORS)
            ]
        )
        for name, (trial, all_shares, judge, more) in cases.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=300)
    results = simulate(parser.parse_args().repeats)
    print(f"{'':28}{'coverage':>10}{'worst':>8}{'raw error':>11}   width against labels alone")
    for name, settings in results.items():
        coverage, error, width = settings.T
        widths = f"{width.mean():.2f} ({width.min():.2f} to {width.max():.2f})"
        print(f"{name:28}{coverage.mean():>10.1%}{coverage.min():>8.1%}{error.mean():>11.2f}   {widths}")
    coverage, _, width = np.concatenate(list(results.values())).T
    print(f"All {len(coverage)} settings: coverage {coverage.mean():.1%} (target 93%), width {width.mean():.2f}")


if __name__ == "__main__":
    main()

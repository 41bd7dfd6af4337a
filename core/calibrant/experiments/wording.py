"""An experiment in words and records, for the page, the command and the reports alike."""

from typing import Any

import polars as pl

from calibrant.analysis.rates import finer_for, show_rate
from calibrant.analysis.results import about
from calibrant.experiments.comparison import Experiment, Figure, Result
from calibrant.experiments.sample import BATCH
from calibrant.metrics.differences import Estimate
from calibrant.names import counted, listed, quote

NO_LABELS = "No blind labels on randomly drawn inputs yet."
PROVISIONAL = "Provisional: the batch is not complete."
NO_ANSWERS = "The judge has answered none of these inputs, other than any that it learned from."


def records(experiment: Experiment) -> list[dict[str, Any]]:
    def figures(figure: Figure | None, note: str) -> tuple[dict[str, Any] | None, ...]:
        if figure is None:
            return None, None
        state = "" if figure.settled else PROVISIONAL if figure.provisional else NO_LABELS
        return _record(figure.raw, "" if figure.raw else NO_ANSWERS), _record(figure.corrected, f"{state} {note}")

    shared, found = " ".join(general_notes(experiment)), []
    for result in experiment.results:
        gap = result.difference
        raw, level = figures(result.level, "")
        unstated = "" if not gap or gap.corrected else _unstated(experiment, result).strip()
        raw_gap, difference = figures(
            gap, " ".join([*filter(None, [unstated]), *notes(experiment, result), shared]) if gap else ""
        )
        found.append(
            {
                "variant": result.variant,
                "outcome": result.outcome,
                "raw": raw,
                "corrected": level,
                "raw_difference": raw_gap,
                "difference": difference,
                "verdict": result.verdict,
                "provisional": _record(gap.provisional, PROVISIONAL) if gap and gap.provisional else None,
                "sentence": sentence(experiment, result) if gap else None,
                "more_inputs": result.more and rounded_more(result),
                "errs_differently": result.errs_differently,
                "inputs": counts(experiment, result.variant) if gap else None,
            }
        )
    return found


def _record(estimate: Estimate | None, note: str) -> dict[str, Any]:
    value, low, high = (estimate.value, *estimate.interval) if estimate else (None, None, None)
    return {"value": value, "low": low, "high": high, "rows": estimate.inputs if estimate else 0, "note": note.strip()}


def shown(experiment: Experiment, estimate: Estimate, signed: bool) -> tuple[str, str]:
    """The value, and its interval. A `signed` one is a difference, which for a rate is in points."""
    task, numbers = experiment.task, (estimate.value, *estimate.interval)
    if not signed:
        value, low, high = (show_rate(task, number, finer_for(task, *estimate.interval)) for number in numbers)
        return value, f"{low} to {high}" if numbers[1] < 0 else f"{low.removesuffix('%')}–{high}"
    value, low, high = (_signed(experiment, number) for number in numbers)
    unit = "" if task.kind.span else " point" if value[1:] == "1" else " points"
    return value + unit, f"{low} to {high}"


def _signed(experiment: Experiment, number: float) -> str:
    """On which side of 0 an interval ends is what matters, so a small number gets one more digit."""
    size = show_rate(experiment.task, abs(number)).removesuffix("%")
    if not float(size) and experiment.task.kind.span:
        size = f"{abs(number):.{len(size.partition('.')[2]) + 1}f}"
    return f"{'−' if number < 0 else '+'}{size}" if float(size) else "0"


def measure(experiment: Experiment, outcome: str) -> str:
    task = experiment.task
    return f"mean {quote(task.name)}" if task.kind.span else f"share of {quote(outcome)}"


def sentence(experiment: Experiment, result: Result) -> str:
    """As in: "v2" is better than "v1": its share of "bad" is 12 points lower (−20 to −4), on 25 labelled inputs."""
    gap, own, base = result.difference, quote(result.variant), quote(experiment.pairing.baseline)
    lead = {
        "better": f"{own} is better than {base}",
        "worse": f"{own} is worse than {base}",
        "cannot tell": f"Cannot tell whether {own} is better or worse than {base}",
        "unchecked": f"{own} against {base} is unchecked",
        None: f"{own} against {base}",
    }[result.verdict]
    if not (gap and (estimate := gap.corrected or gap.raw)):
        return f"{lead}: the judge has no answers to compare yet.{_unstated(experiment, result)}"
    value, ends = shown(experiment, estimate, signed=True)
    end = f"; {experiment.task.goals.better} is better" * bool(experiment.task.kind.span)
    size = {"+": f"{value[1:]} higher", "−": f"{value[1:]} lower"}.get(value[0], "the same")
    change = f"its {measure(experiment, result.outcome)} is {size} ({ends}{end})"
    if not gap.corrected:
        return f"{lead}: by the judge alone, which may mislead, {change}.{_unstated(experiment, result)}"
    labelled = counted(estimate.inputs, "labelled input")
    return f"{lead}: {change}, on {labelled}." if gap.settled else f"{lead}: provisionally, on {labelled}, {change}."


def _unstated(experiment: Experiment, result: Result) -> str:
    if not (inputs := experiment.sample(result.variant).unstated):
        return ""
    return (
        f" Imported labels on {counted(inputs, 'input')} are left out, as they may be hand-picked. "
        "If they were drawn at random, say so: import them again with --random-sample."
    )


def advice(experiment: Experiment, result: Result) -> str:
    """What would settle it."""
    gap, waiting = result.difference, len(experiment.ratings.waiting)
    if gap is None or result.verdict in ("better", "worse"):
        return ""
    if waiting:
        return (
            f"The {'next ' * bool(gap.settled)}verdict comes when the batch is done: {counted(waiting, 'row')} to go."
        )
    if not (gap.raw or gap.settled):
        return "Run the judge first."
    if gap.settled is None:
        left = int((~experiment.sample(result.variant).inputs["settled"]).sum())
        return f"Label {counted(min(BATCH, left), 'input')} to learn what people would say." if left else ""
    if result.verdict is None:
        return ""
    low, high = gap.settled.interval
    strict = "The interval leaves out 0, but too narrowly for several variants or batches. " * (low * high > 0)
    if result.more:
        return f"{strict}About {counted(rounded_more(result), 'more labelled input')} would probably settle it."
    if gap.settled.inputs >= gap.population and experiment.sample(result.variant).learned:
        return f"{strict}Every input that counts is labelled. More would count with a judge that learned from none."
    if gap.settled.inputs >= gap.population:
        return f"{strict}Every input is labelled, so only more inputs could settle it."
    return f"{strict}If the difference is this small, even labelling all {gap.population:,} inputs may not settle it."


def rounded_more(result: Result) -> int:
    gap = result.difference
    return min(about(result.more or 0), gap.population - gap.settled.inputs) if gap and gap.settled else 0


def counts(experiment: Experiment, variant: str) -> dict[str, int]:
    """Of inputs, in the comparison of this variant with the baseline."""
    sample, cells = experiment.sample(variant), experiment.ratings.cells
    either = cells.filter(pl.col("variant").is_in([variant, experiment.pairing.baseline]))["input"].n_unique()
    unjudged, paired = ~pl.col("judged"), len(sample.inputs) + sample.learned
    found = sample.inputs.select(
        duplicated=(pl.col("rows") > 1).sum(),
        failed=(unjudged & pl.col("asked")).sum(),
        unjudged=(unjudged & ~pl.col("asked")).sum(),
        labelled=(pl.col("settled") & pl.col("usable")).sum(),
        not_blind=(pl.col("settled") & ~pl.col("usable")).sum(),
    )
    return {
        "paired": paired,
        "unpaired": either - paired,
        "learned": sample.learned,
        "not_random": sample.unstated,
    } | found.row(0, named=True)


def notes(experiment: Experiment, result: Result) -> list[str]:
    """What a reader of this comparison should know."""
    gap, count = result.difference, counts(experiment, result.variant)
    if gap is None:
        return []
    count["late"] = count["paired"] - count["learned"] - gap.population if gap.settled else 0
    count["no_output"] = experiment.pairing.failed.get(result.variant, 0)
    alone = "so the judge's own figure leaves them out"
    texts = {
        "unpaired": "Left out: {} that only one of the two variants has.",
        "no_output": "Its function failed on {}, so these figures may flatter it.",
        "learned": "Left out: {} that the judge learned from.",
        "duplicated": "Averaged: {} with several rows of one variant.",
        "failed": f"The judge failed on {{}}, {alone}.",
        "unjudged": f"The judge has not been run on {{}}, {alone}.",
        "not_blind": "The sample has {} without blind labels, skipped or labelled after seeing an answer. The "
        "interval allows for all that they could hide.",
        "late": "The corrected figure leaves out {} that came after the labels were drawn.",
    }
    found = [text.format(counted(count[key], "input")) for key, text in texts.items() if count[key]]
    if gap.corrected and (unstated := _unstated(experiment, result)):
        found.append(unstated.strip())
    if result.errs_differently and gap.bias:
        value, ends = shown(experiment, gap.bias, signed=True)
        found.insert(
            0,
            f"The judge errs differently on {quote(result.variant)} than on {quote(experiment.pairing.baseline)}: its "
            f"difference in the {measure(experiment, result.outcome)} is off by {value} ({ends}) from people's.",
        )
    if gap.settled and gap.provisional and len(experiment.ratings.waiting):
        value, ends = shown(experiment, gap.provisional, signed=True)
        found.append(f"With the labels of the unfinished batch it is {value} ({ends}), provisionally.")
    return found


def general_notes(experiment: Experiment) -> list[str]:
    pairing, found = experiment.pairing, []
    if pairing.nameless:
        found.append(f"Left out: {counted(pairing.nameless, 'row')} with no variant, or nothing to pair on.")
    raters = set(experiment.ratings.labels["rater"].unique())
    if any(person.model_labelled and person.rater in raters for person in experiment.project.annotators.all()):
        found.append("Labels that correct these figures are model-labelled.")
    if experiment.task.kind.span and experiment.task.goals.better == "higher":
        found.append('A higher score is taken as better, since the task\'s goals do not say "better: lower".')
    if experiment.lead is None:
        found.append(no_direction(experiment))
    return found


def no_direction(experiment: Experiment) -> str:
    task = experiment.task
    return (
        f"Nothing says which outcome of {quote(task.name)} is a failure, so no variant is better or worse. Name one of "
        f"{listed(map(quote, task.kind.names), 6)} as its failure, on the Tasks page or under goals in task.yaml."
    )

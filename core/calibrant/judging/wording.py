"""A run in words, the same on the page and in the terminal."""

import math

from calibrant.models.runs import Cause, JudgeProgress, RunReport
from calibrant.names import counted

CAUSES: dict[Cause, tuple[str, str]] = {
    "cut off": (
        "the reply was cut off",
        "Raise max_tokens or leave it unset, or lower reasoning_effort: thinking counts.",
    ),
    "refused": ("the model refused to answer", "Say in the prompt why the text is judged, or choose another model."),
    "off form": (
        "the reply was not in the form that was asked for",
        "See that the prompt asks for no other form or outcomes, or choose another answering method or model.",
    ),
    "too long": ("the row is too long for the model", "Raise the server's context length, or choose another model."),
    "filtered": ("the provider's content filter refused the row", "Judge such rows with another provider."),
    "bad request": ("the provider refused the request", "Mend what its message names."),
    "time-out": ("no reply came in time", "Give the judge a longer timeout, and run again."),
    "outage": ("the provider kept failing", "Run again later."),
}
"""What happened, and the remedy."""


def dollars(amount: float) -> str:
    """Small amounts keep two digits, so that they never read as free."""
    if amount == 0 or amount >= 0.0995:
        return f"${amount:,.2f}"
    return f"${amount:.{1 - math.floor(math.log10(amount))}f}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def progress_line(report: RunReport) -> str:
    if not report.total:
        return "Getting ready"
    parts = [f"{report.done:,} of {counted(report.total, 'row')}"]
    if failed := sum(judge.failed for judge in report.judges.values()):
        parts.append(f"{failed:,} failed")
    if report.cost is not None:
        partly = any(judge.calls and judge.cost is None for judge in report.judges.values())
        parts.append(f"{dollars(report.cost)}{' where the price is known' if partly else ''}")
    elif report.done:
        parts.append("price unknown")
    waits = dict.fromkeys(judge.waiting for judge in report.judges.values() if judge.waiting)
    if report.stopping and report.in_flight:
        parts.append(f"waiting for {counted(report.in_flight, 'call')} already sent")
    elif waits:
        parts.append(f"waiting because {' and '.join(waits)}")
    elif report.seconds_left is not None:
        parts.append(f"about {duration(report.seconds_left)}{_cost_left(report)} left")
    return ", ".join(parts)


def _cost_left(report: RunReport) -> str:
    """At what each judge's rows have cost so far."""
    unfinished = [(one, one.answered + one.failed) for one in report.judges.values() if not one.halted]
    unfinished = [(one, done) for one, done in unfinished if done < one.total]
    if not all(done and one.cost is not None for one, done in unfinished):
        return ""
    left = sum((one.cost or 0) / done * (one.total - done) for one, done in unfinished)
    return f" and {dollars(left)}" if left else ""


def outcome(judge: JudgeProgress) -> str:
    waiting = f" {counted(judge.batched, 'row')} {'is' if judge.batched == 1 else 'are'} waiting in a batch."
    if judge.batched and not (judge.total or judge.calls):
        return waiting.strip()
    if not judge.total and not judge.halted and not judge.batched:
        return (
            f"Nothing to ask: {counted(judge.skipped, 'row')} already answered." if judge.skipped else "No rows to ask."
        )
    left = judge.total - judge.answered - judge.failed
    counts = {"failed": judge.failed, "not asked": left, "answered before": judge.skipped}
    parts = [f"{counted(judge.answered, 'row')} answered", *(f"{n:,} {what}" for what, n in counts.items() if n)]
    said = ", ".join([*parts, *([] if judge.cost is None else [f"for {dollars(judge.cost)}"])])
    shared = f" {counted(judge.shared, 'request')} repeated another, and cost nothing."
    return f"{said}.{_cache(judge)}{shared if judge.shared else ''}{waiting if judge.batched else ''}"


def _cache(judge: JudgeProgress) -> str:
    if not judge.cached_tokens:
        return ""
    said = f" The provider's cache held {counted(judge.cached_tokens, 'token')}"
    if judge.cost is None or not judge.saved or judge.saved < 0:
        return f"{said}."
    return f"{said}, which saved {dollars(judge.saved)} ({judge.saved / (judge.cost + judge.saved):.0%})."


def failure_causes(judge: JudgeProgress) -> list[str]:
    """Each cause with its count and remedy, the commonest first."""
    ranked = sorted(judge.causes.items(), key=lambda item: -item[1])
    return [f"{counted(rows, 'row')} failed because {CAUSES[cause][0]}. {CAUSES[cause][1]}" for cause, rows in ranked]


def ending(report: RunReport) -> str:
    """How a run ended, in a word or two."""
    if report.state != "done":
        return report.state.capitalize()
    if report.unfinished:
        return "Ended early"
    if not report.done and any(judge.batched for judge in report.judges.values()):
        return "Left to a batch"
    failed = sum(judge.failed for judge in report.judges.values())
    return "Done" if not failed else "Failed" if failed == report.done else "Ended with failed rows"


def budget_reached(budget: float, spent: float, next_cost: float) -> str:
    if spent:
        return f"The budget of {dollars(budget)} is spent. Run again with more to do the rest."
    return f"The budget of {dollars(budget)} does not cover one call, of about {dollars(next_cost)}. Give a larger one."

"""A run in words, the same on the page and in the terminal."""

import math

from calibrant.models.runs import JudgeProgress, RunReport
from calibrant.names import counted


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
    if report.seconds_left is not None:
        parts.append(f"about {duration(report.seconds_left)} left")
    return ", ".join(parts)


def outcome(judge: JudgeProgress) -> str:
    if not judge.total and not judge.halted:
        return (
            f"Nothing to ask: {counted(judge.skipped, 'row')} already answered." if judge.skipped else "No rows to ask."
        )
    left = judge.total - judge.answered - judge.failed
    counts = {"failed": judge.failed, "not asked": left, "answered before": judge.skipped}
    parts = [f"{counted(judge.answered, 'row')} answered", *(f"{n:,} {what}" for what, n in counts.items() if n)]
    return ", ".join([*parts, *([] if judge.cost is None else [f"for {dollars(judge.cost)}"])]) + "."

"""All work that outlives a click, with one way to start, watch and stop it. Resuming starts its order again."""

from calibrant.jobs.job import (
    BusyError,
    Job,
    UnfinishedError,
    dismiss,
    ending,
    jobs_of,
    stop,
    stop_all,
    take_short_turns,
)
from calibrant.jobs.ownership import own

__all__ = [
    "BusyError",
    "Job",
    "UnfinishedError",
    "dismiss",
    "ending",
    "jobs_of",
    "own",
    "stop",
    "stop_all",
    "take_short_turns",
]

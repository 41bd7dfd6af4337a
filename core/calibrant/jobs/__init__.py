"""All work that outlives a click, with one way to start, watch and stop it. Resuming starts its order again."""

from calibrant.jobs.job import BusyError, Job, ending, running_here, stop_all, take_short_turns
from calibrant.jobs.ownership import own
from calibrant.jobs.records import dismiss, jobs_of, pass_over, stop

__all__ = [
    "BusyError",
    "Job",
    "dismiss",
    "ending",
    "jobs_of",
    "own",
    "pass_over",
    "running_here",
    "stop",
    "stop_all",
    "take_short_turns",
]

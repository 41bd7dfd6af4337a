"""Jobs as any process sees them in the store: listing, stopping and forgetting them."""

from collections.abc import Callable

from calibrant.jobs.job import SETTLED, running_here
from calibrant.jobs.ownership import own
from calibrant.models.jobs import JobKind, JobRecord
from calibrant.store import Project


def jobs_of(
    project: Project, *kinds: JobKind, limit: int = 50, recount: Callable[[Project, JobRecord], JobRecord] | None = None
) -> list[JobRecord]:
    """Newest first. One that says it is running, though it has no owner, is marked as interrupted.

    Its last counts are then older than its last work, so `recount` takes them from what is stored.
    """
    jobs = project.jobs
    for seen in jobs.latest(kinds, limit):
        if seen.state == "running" and not running_here(project, seen) and (release := own(project, seen.name)):
            try:
                # Read again: it may have ended well just before the lock was taken.
                if (record := jobs.find(seen.name)) and record.report == SETTLED:
                    jobs.remove(record.name)
                elif record and record.state == "running":
                    relay = record.relay.replace(crashes=record.relay.crashes + 1)
                    found = record.replace(state="interrupted", relay=relay)
                    found = recount(project, found) if recount else found
                    with project.db.write():
                        if jobs.find(seen.name) == record:  # an owner that was only cut off may have had its say
                            jobs.save(found)
            finally:
                release()
    return jobs.latest(kinds, limit)


def stop(project: Project, record: JobRecord) -> None:
    """In whichever process it runs. It sends nothing more, and stores the calls in flight. No server takes it over."""
    for job in running_here(project, record):
        job.stop.set()
    project.jobs.ask_to_stop(record.name)


def dismiss(project: Project, record: JobRecord) -> None:
    """Forgets a job that did not finish, unless it has been started again."""
    with project.db.write():
        if (now := project.jobs.find(record.name)) and now.state != "running":
            project.jobs.remove(record.name)


def pass_over(project: Project, orphan: JobRecord, obstacle: str, for_good: bool = False) -> None:
    """Notes why this server does not take it over."""
    with project.db.write():
        if (now := project.jobs.find(orphan.name)) and now.orphaned and now.attempt == orphan.attempt:
            relay = now.relay.replace(obstacle=obstacle, until=0 if for_good else now.relay.until)
            project.jobs.save(now.replace(relay=relay))

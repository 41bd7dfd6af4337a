"""An import as a job, which shows its progress and can be stopped until the moment at which it is stored."""

from functools import partial

from calibrant.files import Table
from calibrant.importing.plan import Imported, run_import
from calibrant.importing.request import Request
from calibrant.jobs import Job
from calibrant.store import Project


def import_job(project: Project, table: Table, request: Request) -> Job[Imported]:
    def work(job: Job[Imported]) -> Imported:
        job.advance("Checking the file")
        return run_import(project, table, request, progress=partial(job.advance, "Importing"), storing=job.settle)

    return Job(project, "import", table.name, work)

"""Records one of the demo's judges again: `python record.py JUDGE WORK_FOLDER`. See README.md."""

import sys
from pathlib import Path

from calibrant.demo import MONITORED_JUDGE
from calibrant.demo.recordings import write_recording
from calibrant.files import read_table, read_yaml
from calibrant.importing import create_project, import_rows
from calibrant.judging.engine import run
from calibrant.judging.yaml_file import load_judges
from calibrant.models.runs import RunOptions
from calibrant.projects.task_config import TaskConfig
from calibrant.store import Project

SOURCE = Path(__file__).parent


def record(judge_id: str, folder: Path) -> None:
    """The project in `folder` keeps each call as it arrives, so an interrupted recording goes on where it was."""
    if not Project.exists(folder):
        create_project(folder, read_yaml(SOURCE / "task.yaml", TaskConfig), read_table(SOURCE / "rows.csv"))[0].close()
    project = Project.open(folder)
    if judge_id == MONITORED_JUDGE:
        import_rows(project, read_table(SOURCE / "logs.csv"))
    load_judges(project, SOURCE / "judges.yaml")
    # One call at a time, so that no duration includes a wait for the server.
    progress = run(project, RunOptions(judge_ids=(judge_id,), concurrency=1)).judges[judge_id]
    if progress.halted:
        sys.exit(progress.halted)
    write_recording(project, judge_id, SOURCE)
    print(f"{progress.answered} answered, {progress.failed} failed, {progress.skipped} recorded before.")


if __name__ == "__main__":
    record(sys.argv[1], Path(sys.argv[2]))

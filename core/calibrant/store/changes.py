"""What has changed in the store, so that a result is kept for just as long as it is true.

Each write leaves a new mark on its topics. A topic is the name of a table, unless the statement names finer ones.
"""

from typing import Literal

from calibrant.models import Rating
from calibrant.models.logs import DaySpend
from calibrant.models.notes import Proposal

Stream = Literal["labels", "answers", "calls", "logs", "notes", "activity"]
"""What changes all day. Labels include adjudications; answers are those on the data set, as the others go with logs."""

REDRAWN, WITHDRAWN = "draws", "withdrawals"
"""Labels on rows that were asked for have come to count as random; some rows are no longer asked for."""

_STREAM_OF: dict[str, Stream] = {
    **dict.fromkeys(["labels", REDRAWN], "labels"),
    "answers": "answers",
    **dict.fromkeys(["calls", "batches", "batched"], "calls"),
    **dict.fromkeys(["logs", "log_evals", f"settings:{DaySpend.key}"], "logs"),
    **dict.fromkeys(["notes", "readings", "failure_modes", f"settings:{Proposal.key}"], "notes"),
    **dict.fromkeys(["holds", "handouts", "exposures", "notes_seen", "browsers", "referrals"], "activity"),
    **dict.fromkeys(["drafts", "tuned_rows", "final_checks"], "activity"),
    **dict.fromkeys(["jobs", "runs", "tokens", "view_files", "spans", "traces"], "activity"),
}


class Depends:
    """What a result rests on: these streams, and all that is in no stream, such as rows, tasks, raters and settings.

    With `task`, the labels and answers of other tasks do not count.
    """

    def __init__(self, *streams: Stream, task: int | None = None) -> None:
        self.streams, self.task = streams, task

    def among(self, marks: dict[str, str]) -> dict[str, str]:
        return {topic: mark for topic, mark in marks.items() if self._covers(topic)}

    def _covers(self, topic: str) -> bool:
        name, _, task = topic.partition("/")
        if name not in _STREAM_OF:
            return True
        return _STREAM_OF[name] in self.streams and (not task or self.task in (None, int(task)))


class Only(Depends):
    """Just these topics, for what is slow to work out, and must outlast a queued row or a new name."""

    def __init__(self, *topics: str) -> None:
        self.topics = topics

    def _covers(self, topic: str) -> bool:
        return topic in self.topics


EVERYTHING = Depends("labels", "answers", "calls", "logs", "notes", "activity")
ROWS = Only("rows", "deletions", "settings:layout")
"""The data set's rows, and what their columns are for."""
EDITS = Only("ratings", "labels", "deletions")
"""What changes stored ratings other than by adding a revision. A plain "labels" is a reworded comment."""


def topic_of(rating: Rating) -> str:
    if rating.role != "answer":
        return f"labels/{rating.task}"
    return f"answers/{rating.task}" if rating.population == "dataset" else "logs"

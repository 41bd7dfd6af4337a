"""All judges of one task, against one kind of reference."""

from calibrant.analysis.assessment import APART, Assessment, mark_apart, second_reference
from calibrant.analysis.evidence import Evidence
from calibrant.analysis.leaderboard import Leaderboard, best_first, leaderboard
from calibrant.analysis.people import crowd
from calibrant.analysis.results import Score
from calibrant.analysis.verdict import Verdict, verdict_on
from calibrant.cores import head_start
from calibrant.lazy import cached_property
from calibrant.metrics.alt_test import DEFAULT_EPSILON
from calibrant.models import JudgeVersion

MANY_LABELS = 20_000


class Study:
    def __init__(self, evidence: Evidence, epsilon: float = DEFAULT_EPSILON) -> None:
        self.evidence, self.task, self.epsilon = evidence, evidence.task, epsilon
        self._assessments: dict[tuple[int, float], Assessment] = {}
        self._verdicts: dict[Assessment, Verdict] = {}

    def hurried(self) -> "Study":
        """For someone who waits for a verdict: another core compares people, while this one ranks the judges."""
        blind = self.evidence.blind

        def compare_people() -> None:
            for value in blind.form.constants(blind.overlap.labels["value"]):
                blind.overlap.margins_of_constant(value)
            blind.human(blind.lead)

        if len(blind.labels) >= MANY_LABELS and blind.lead.cores > 1:
            head_start(compare_people)
        return self

    @cached_property
    def who(self) -> str:
        return crowd(self.evidence.project, self.evidence.blind)

    @cached_property
    def judges(self) -> list[JudgeVersion]:
        """Best first."""
        return best_first(self.evidence)

    def assess(self, version: JudgeVersion, epsilon: float | None = None) -> Assessment:
        epsilon = self.epsilon if epsilon is None else epsilon
        if (version.id, epsilon) not in self._assessments:
            self._assessments[version.id, epsilon] = Assessment(self.evidence, version, epsilon)
        return self._assessments[version.id, epsilon]

    def verdict(self, version: JudgeVersion, epsilon: float | None = None) -> Verdict:
        if (assessment := self.assess(version, epsilon)) not in self._verdicts:
            self._verdicts[assessment] = verdict_on(assessment)
        return self._verdicts[assessment]

    @cached_property
    def leaderboard(self) -> Leaderboard:
        """By the lead measure."""
        return leaderboard(self.evidence)

    def rivals(self, version: JudgeVersion) -> list[JudgeVersion]:
        """What it can be compared with: the other judges in use, best first, and then other versions, newest first.

        Versions that differ only in other tasks share their answers to this one, and so count as one.
        """
        judges, task = self.evidence.project.judges, self.task.id
        drafts = self.evidence.project.tuning.draft_versions()  # their sealed answers are for the final check alone
        versions = (each for in_use in self.judges for each in reversed(judges.versions(in_use.judge)))
        earlier = (each for each in versions if each.id not in drafts)
        distinct: dict[int, JudgeVersion] = {}
        for each in (version, *self.judges, *earlier):
            if task in each.answers_under:
                distinct.setdefault(each.answers_under[task], each)
        return [each for each in distinct.values() if each.id != version.id]

    @property
    def assessments(self) -> list[Assessment]:
        return [self.assess(version) for version in self.judges]

    @cached_property
    def people(self) -> list[Score]:
        """Agreement among people, with the figures after review and on targeted rows where there are any."""
        records = self.evidence.blind.humans()
        for ending in APART:
            if reference := second_reference(self.evidence, ending):
                records += mark_apart([score for score in reference.humans() if score.value is not None], ending)
        # Records travel without the project's notice, so the first says it for all.
        origin = "This includes model-labelled rows." * (self.who != "people")
        return [*(score.noting(origin) for score in records[:1]), *records[1:]]

    def work_out(self, to_show: bool) -> None:
        """The records, and `to_show` all that a report says too."""
        _, judges = self.records, self.assessments
        for each in judges * to_show:
            _ = self.verdict(each.version), each.summary, each.recalls, each.second_figures
        if to_show and len(judges) > 1:
            _ = self.leaderboard

    @cached_property
    def records(self) -> list[Score]:
        return [*self.people, *(score for assessment in self.assessments for score in assessment.records())]

"""A task's stored ratings, sorted by what they may be used for."""

from collections.abc import Collection

import polars as pl

from calibrant.analysis.reference import Against, Reference
from calibrant.errors import NotFoundError
from calibrant.lazy import cached_property
from calibrant.models import JudgeVersion, Population, Role
from calibrant.names import quote, suggest
from calibrant.projects.sealing import SEALED_SHARE
from calibrant.store import Project
from calibrant.tasks import Task

_TARGETED = pl.col("draw").eq_missing("targeted")


class Evidence:
    """Reads each thing once, when it is first needed. `judges` and `annotators` narrow it to those of these names."""

    def __init__(
        self,
        project: Project,
        task: Task,
        against: Against = "pooled",
        population: Population = "dataset",
        judges: Collection[str] | None = None,
        annotators: Collection[str] | None = None,
    ) -> None:
        self._judges = None if judges is None else [project.judges.get(name) for name in judges]
        self._raters = None if annotators is None else [_annotator(project, name) for name in annotators]
        self.project, self.task, self.against, self.population = project, task, against, population
        self._shelf = project.vectors.shelf()
        self._answers: dict[int, pl.DataFrame] = {}
        self._learned: dict[int, set[int]] = {}
        self._narrowed: dict[tuple[int, Reference], Reference] = {}

    @cached_property
    def blind(self) -> Reference:
        """What scores rest on: blind labels, on rows that were not picked for being hard."""
        return self._reference(self._blind_labels.filter(~_TARGETED), blind=True, targeted=False)

    @cached_property
    def targeted(self) -> Reference | None:
        """Blind labels on the rows that were."""
        reference = self._reference(self._blind_labels.filter(_TARGETED), blind=True, targeted=True)
        return reference if reference.row_count else None

    @cached_property
    def after_review(self) -> Reference | None:
        """As `blind`, with what people changed or added after seeing other answers. None if that is nothing."""
        if not self.project.frames.has_reviewed(self.task, self.population):
            return None
        blind = self.blind
        was_counted = blind.labels.select("row", "rater", counted=True)
        latest = self._labels(blind=False)
        labels = latest.join(was_counted, on=["row", "rater"], how="left").filter(~_TARGETED | pl.col("counted"))
        reference = self._reference(labels, blind=False, targeted=False)
        same = _same(reference.labels, blind.labels) and _same(reference.adjudicated, blind.adjudicated)
        return None if same else reference

    @cached_property
    def _blind_labels(self) -> pl.DataFrame:
        return self._labels(blind=True)

    def _labels(self, blind: bool, role: Role = "label") -> pl.DataFrame:
        labels = self.project.frames.labels(self.task, blind=blind, population=self.population, role=role)
        return labels if self._raters is None else labels.filter(pl.col("rater").is_in(self._raters))

    def _reference(self, labels: pl.DataFrame, blind: bool, targeted: bool) -> Reference:
        """Review sends for hard rows, so an adjudication counts only where its row's labels do."""
        settled = None
        if self.against == "majority_vote":
            kept = pl.col("row").is_in(labels["row"].implode())
            unlabelled = ~pl.col("row").is_in(self._blind_labels["row"].implode())
            settled = self._labels(blind, "adjudication").filter(kept | (unlabelled & _TARGETED.eq(targeted)))
        reference = Reference(self.task, labels, self.against, settled)
        reference.form.shelf = self._shelf
        return reference

    def answers(self, version: JudgeVersion) -> pl.DataFrame:
        """Without the rows that it learned from."""
        if version.id not in self._answers:
            self._answers[version.id] = self.project.frames.answers(self.task, version, population=self.population)
        return self._answers[version.id]

    def learned(self, version: JudgeVersion) -> set[int]:
        if version.id not in self._learned:
            self._learned[version.id] = self.project.judges.learned(version)
        return self._learned[version.id]

    def reference_for(self, version: JudgeVersion, reference: Reference | None = None) -> Reference:
        """`blind`, or the given reference, without the rows that this version learned from."""
        reference = reference or self.blind
        counting = None if tuned_by_hand(version) else SEALED_SHARE
        if not (learned := self.learned(version)):
            return reference
        if (key := (version.id, reference)) not in self._narrowed:
            self._narrowed[key] = reference.without(learned, counting)
        return self._narrowed[key]

    def forget(self) -> None:
        for reference in (self.blind, self.targeted, self.after_review, *self._narrowed.values()):
            if reference:
                reference.forget()

    @cached_property
    def judges(self) -> list[JudgeVersion]:
        """The version in use of each judge of this task. An imported judge is one only if its file answered it."""
        judges = self.project.judges.all() if self._judges is None else self._judges
        versions = [judge.version for judge in judges if self.task.id in judge.version.answers_under]
        return [
            version
            for version in versions
            if version.spec.runnable or self.project.frames.has_answers(self.task, version)
        ]


def tuned_by_hand(version: JudgeVersion) -> bool:
    """Of a version that is not scored on some rows: whether that is because its author saw them."""
    return version.spec.runnable and not version.spec.aligned


def _annotator(project: Project, name: str) -> int:
    if person := project.annotators.find(name):
        return person.rater
    known = (person.name for person in project.annotators.all())
    raise NotFoundError(f"There is no annotator {quote(name)}. {suggest(name, known)}")


def _same(first: pl.DataFrame, second: pl.DataFrame) -> bool:
    return len(first) == len(second) and first.sort(first.columns).equals(second.sort(first.columns))

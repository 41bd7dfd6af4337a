"""What an aligned judge gains over its baseline, on rows that it did not learn from."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from calibrant.alignment.checking import unchecked_count
from calibrant.alignment.cross_validation import PLAIN
from calibrant.alignment.judges import aligned_judges, recipe_of
from calibrant.alignment.ranking import failures_as_worst, gain_text
from calibrant.alignment.teaching import NewLabels, answer_frame, labelled_rows, labels_since
from calibrant.analysis.evidence import Evidence
from calibrant.analysis.people import crowd
from calibrant.analysis.reference import Reference
from calibrant.analysis.results import Difference, Score
from calibrant.lazy import cached_property
from calibrant.metrics import lead_of
from calibrant.models import JudgeVersion
from calibrant.models.combined import CombinedRecipe
from calibrant.names import counted, quote
from calibrant.projects.sealing import sealing_of
from calibrant.store import Project
from calibrant.store.database import batches
from calibrant.tasks import Goals

FEW_ROWS = 30
"""With fewer sealed rows, only a very large gain can show."""


@dataclass(frozen=True)
class Comparison:
    """Two sets of answers, and the labels that both are held to."""

    reference: Reference
    before: pl.DataFrame
    after: pl.DataFrame

    def difference(self, metric: str) -> Difference:
        return self.reference.difference(self.after, self.before, metric, ("after", "before"))

    def beats(self, other: pl.DataFrame) -> bool:
        """Even if it would have been wrong wherever it failed."""
        after = failures_as_worst(self.reference, self.after)
        return self.reference.difference(after, other, self.reference.lead, ("after", "other")).winner == "after"

    @cached_property
    def beats_baseline(self) -> bool:
        return self.difference(self.reference.lead.name).winner == "after" and self.beats(self.before)

    @cached_property
    def gained(self) -> bool:
        """A judge that learned only which answer is usual can beat a noisy baseline, even on shuffled labels."""
        return self.beats_baseline and self.beats(self.reference.always(self.reference.best_constant()))


class Report:
    def __init__(self, project: Project, version: JudgeVersion) -> None:
        self.project, self.version, self.judge = project, version, version.judge
        self.task = next(task for task in project.tasks.all() if task.id == version.tasks[0].id)
        self.record = project.alignments.get(version)
        self.recipe: str = recipe_of(version).name
        self.train_rows = self.record.train_rows or len(project.judges.learned(version))
        self.baseline = self.record.baseline or ("plain prompt" if version.spec.calls_model else "commonest answer")
        self.metric = lead_of(self.task).name
        self.ranked_by = self.record.ranked_by or lead_of(self.task.model_copy(update={"goals": Goals()})).name
        self.evidence = Evidence(project, self.task)

    @cached_property
    def sealed(self) -> Comparison:
        reference = self.evidence.reference_for(self.version).only(self.record.before)
        return Comparison(reference, answer_frame(self.record.before), self.evidence.answers(self.version))

    @cached_property
    def preliminary(self) -> Comparison | None:
        """Adds the cross-validation answers, where too few rows are sealed to show anything. It proves nothing."""
        if self.sealed.reference.row_count >= FEW_ROWS or not self.record.tested:
            return None
        before = self.record.before | self.record.tested_before
        after = dict(self.sealed.after.iter_rows()) | self.record.tested
        return Comparison(self.evidence.blind.only(before), answer_frame(before), answer_frame(after))

    @cached_property
    def open_mistakes(self) -> list[int]:
        """Open rows on which its cross-validation answer differs from a label. A word on why would teach it."""
        labels = self.project.frames.labels(self.task, blind=False)
        pairs = labels.join(answer_frame(self.record.tested), on="row", suffix="_judge")
        return sorted(set(pairs.filter(pl.col("value") != pl.col("value_judge"))["row"]))

    @cached_property
    def before(self) -> list[Score]:
        return self.sealed.reference.scores(self.sealed.before, self.baseline)

    @cached_property
    def after(self) -> list[Score]:
        return self.sealed.reference.scores(self.sealed.after, self.judge)

    @cached_property
    def score(self) -> Score:
        """On the sealed rows, by the measure that leads."""
        return self.sealed.reference.score(self.sealed.after, self.metric, self.judge)

    @cached_property
    def difference(self) -> Difference:
        return self.sealed.difference(self.metric)

    @property
    def gained(self) -> bool:
        return self.sealed.gained

    @property
    def failed(self) -> int:
        """Sealed rows on which the judge gave no answer."""
        return self.sealed.after.join(self.sealed.reference.labels, on="row", how="semi")["value"].null_count()

    @property
    def is_its_baseline(self) -> bool:
        recipe = self.version.recipe
        return self.recipe == PLAIN or (isinstance(recipe, CombinedRecipe) and recipe.blend.unchanged)

    @cached_property
    def headline(self) -> str:
        rows = self.difference.gain.rows
        if not rows:
            return "It has no score on sealed rows yet, so nothing can be said of a gain."
        if self.recipe == PLAIN:
            return f"No gain: nothing beat the {self.baseline} in cross-validation, so the judge is that prompt."
        if self.is_its_baseline:
            return f"No gain: nothing beat the {self.baseline} in cross-validation, so its answers stand."
        if self.gained:
            return f"Better than the {self.baseline}."
        if self.sealed.beats_baseline:
            reference = self.sealed.reference
            constant = quote(self.task.brief(value := reference.best_constant()))
            if reference.difference(self.sealed.after, reference.always(value), self.metric).winner == "B":
                return f"No gain is shown: a judge that always answers {constant} does better."
            return f"No gain is shown: it cannot be told from a judge that always answers {constant}."
        if self.difference.winner == "after":
            return "No gain is shown, since its lead may come from the rows that it failed on."
        if self.difference.winner == "before":
            return f"Worse than the {self.baseline}."
        wider = self.preliminary.difference(self.metric).gain if self.preliminary else None
        if wider and wider.value is not None and wider.value <= 0:  # that view may flatter, so this is telling
            return f"No gain is shown: even over {wider.rows:,} labelled rows it does not beat the {self.baseline}."
        if rows < FEW_ROWS:
            return f"Too few rows are sealed to tell whether it is better than the {self.baseline}."
        return f"No better than the {self.baseline}, as far as the sealed rows can tell."

    @property
    def figures(self) -> str:
        after, before, gain = self.difference.first, self.difference.second, self.difference.gain
        opening = f"On {counted(gain.rows, 'sealed row')}, {gain.title[0].lower()}{gain.title[1:]}"
        if not gain.rows:
            sentences = ["That takes sealed rows with both a blind label and its answer."]
        elif gain.value is None:
            sentences = [gain.note]
        elif self.is_its_baseline:
            # The table's interval: a paired one has another pseudo-row, and would differ from it.
            sentences = [f"{opening} is {self.score.text}."]
        else:
            change = f"a gain of {gain_text(gain)}" if self.gained else f"the paired gain is {gain_text(gain)}"
            sentences = [f"{opening} went from {before.parts[0]} to {after.parts[0]}: {change}."]
        if gain.rows and (people := self.sealed.reference.human(self.metric)).value is not None:
            who = crowd(self.project, self.sealed.reference)
            sentences.append(f"Among {who} it is {people.text}, over {counted(people.rows, 'shared row')}.")
        if self.failed:
            sentences.append(f"It failed on {counted(self.failed, 'sealed row')}.")
        return " ".join(sentences)

    @property
    def verdict(self) -> str:
        return f"{self.headline} {self.figures}"

    @cached_property
    def tried(self) -> int:
        """Of both kinds, since they meet the same sealed rows."""
        return sum(len(self.project.judges.versions(judge.id)) for judge in aligned_judges(self.project, self.task))

    @property
    def tried_note(self) -> str:
        checks = len(self.project.tuning.checks(self.task))
        luck = " The more there are, the likelier that one looks good by luck." * (self.tried + checks > 1)
        besides = f", besides {counted(checks, 'final check')}" * bool(checks)
        versions = counted(self.tried, "version has", "versions have")
        return f"{versions} been tried against these sealed rows{besides}.{luck}"

    @cached_property
    def sealed_ids(self) -> list[str]:
        """Of every labelled row that is sealed, scored or not."""
        sealing, keys = sealing_of(self.project), sorted(labelled_rows(self.project, self.task))
        return [
            row.original_id for batch in batches(keys) for row in self.project.rows.get(batch) if sealing.seals(row)
        ]

    @cached_property
    def new_labels(self) -> NewLabels:
        return labels_since(self.project, self.task, self.record.aligned_at)

    @cached_property
    def unchecked(self) -> int:
        """The rows that a check would take."""
        return unchecked_count(self.evidence, self.version)

    @property
    def unchanged_note(self) -> str:
        """Empty unless the latest alignment that led to this version found it made already."""
        if self.version.created_at >= self.record.aligned_at:
            return ""
        return (
            f"Aligning again made no new version, since it came out the same as version {self.version.number}. "
            "Only labels and corrections on unsealed rows can change it."
        )

    @property
    def in_use(self) -> bool:
        return self.project.judges.get(self.judge).version.id == self.version.id

    def to_json(self) -> dict[str, Any]:
        return {
            "judge": self.judge,
            "recipe": self.recipe,
            "train_rows": self.train_rows,
            "sealed_ids": self.sealed_ids,
            "before": [score.record() for score in self.before],
            "after": [score.record() for score in self.after],
            "difference": self.difference.gain.record() | {"rater": self.judge},
            "gained": self.gained,
            "verdict": self.verdict,
            "version": self.version.number,
            "in_use": self.in_use,
            "versions_tried": self.tried,
            **({"members": [worth.record() for worth in self.record.members]} if self.record.members else {}),
        }


def report_on(project: Project, version: JudgeVersion) -> Report | None:
    """None for a judge that was not aligned."""
    return Report(project, version) if version.spec.aligned else None

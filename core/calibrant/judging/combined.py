"""A combined judge at work: it answers from its members' stored answers."""

from collections.abc import Generator, Sequence

import numpy as np

from calibrant.judging.answering import Answerer, Said
from calibrant.judging.members import Heard, hear, members_of, moved_on
from calibrant.libraries import importing
from calibrant.models import CombinedSpec, Judge, Row
from calibrant.models.runs import RunOptions
from calibrant.names import quote
from calibrant.store import Project


class CombinedAnswerer(Answerer):
    def __init__(self, project: Project, judge: Judge, options: RunOptions) -> None:
        with importing:  # the statistics are slow to load, and most runs need none
            from calibrant.metrics.combining import Fit, combiner_of

        spec, version = judge.version.spec, judge.version
        assert isinstance(spec, CombinedSpec)
        self.project, self.population, self.members = project, options.population, members_of(project, spec)
        # The reason names outcomes as they are called today. The answer is handed over as the version calls them.
        self.asked = version.tasks[0]
        self.task = next((task for task in project.tasks.all() if task.id == self.asked.id), self.asked)
        self.outcomes = spec.recipe.outcomes
        self.combiner = combiner_of(self.task, list(map(self.task.kind.name_of, self.outcomes)))
        blend = spec.recipe.blend
        self.fit = Fit(**{name: np.array(value) for name, value in blend if name != "unchanged"})  # type: ignore[arg-type]
        self.fit = self.fit._replace(unchanged=blend.unchanged)
        self.notes = moved_on(project, version)

    def answer(self, rows: Sequence[Row]) -> Generator[Said, None, None]:
        keys = [row.id for row in rows]
        heard = [hear(self.project, member, self.task.id, keys, self.population) for member in self.members]
        said = np.stack([self.combiner.numbers([own.values.get(key) for key in keys]) for own in heard], axis=1)
        values, confidences = self.combiner.answer(self.fit, said)
        for key, value, confidence, scores in zip(keys, values, confidences, self.fit.scores(said), strict=True):
            if awaited := self._awaited(key, heard):
                yield Said(error=awaited, may_pass=True)
            elif value is None:
                yield Said(error="None of the judges that it combines has an answer for this row.")
            else:
                chances = dict(zip(map(str, self.outcomes), scores.round(6).tolist(), strict=False)) or None
                yield Said(
                    {self.task.id: self.asked.decode(value)}, self._reason(key, heard), float(confidence), chances
                )

    def _awaited(self, key: int, heard: Sequence[Heard]) -> str | None:
        """An outage must not settle a row with half its members."""
        for member, own in zip(self.members, heard, strict=True):
            if key in own.awaited:
                return f"It waits for {quote(member.judge)}. {own.awaited[key] or 'That judge has yet to be asked.'}"
        return None

    def _reason(self, key: int, heard: Sequence[Heard]) -> str:
        values = (own.values.get(key) for own in heard)
        shown = ("no answer" if value is None else self.task.brief(value) for value in values)
        return "; ".join(f"{member.judge}: {text}" for member, text in zip(self.members, shown, strict=True))

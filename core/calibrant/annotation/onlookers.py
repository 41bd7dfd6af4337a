"""Who is looking at the owner's pages, where no invite says so, and the record of what they were shown.

One person may label in one browser and read answers in another, and two people may share a browser. Any guess would
either spoil someone's blind labels or pass seen rows off as blind. So a browser is asked once, and remembers.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from calibrant.models import Annotator
from calibrant.store import Project
from calibrant.store.browsers import Browser
from calibrant.tasks import Task

Looking = Callable[[], int]
"""Gives the rater who is looking. It may have to ask them, so it is called only once there is an answer to show."""


def record_exposure(project: Project, looking: Looking, task: Task, rows: Collection[int]) -> None:
    """For whatever returns a judge's answers for display, before it does: later labels on these rows are not blind."""
    if rows:
        project.ratings.expose(looking(), rows, task.id, to_judge=True)


@dataclass
class Onlooker:
    """The user of one tab."""

    browser: str
    """The mark that the browser keeps."""
    rater: int | None = None
    answered: bool = False
    """They said who they are. Otherwise `rater` is only whoever labelled in this tab."""

    def person(self, project: Project) -> Annotator | None:
        if self.rater is None and not self.answered:
            remembered = project.browsers.get(self.browser)
            self.rater, self.answered = remembered.person, remembered.answered
        if self.rater is None:
            return None
        found = next((person for person in project.annotators.all() if person.rater == self.rater), None)
        if found is None:  # deleted since
            self.rater, self.answered = None, False
        return found

    def reviewer(self, project: Project) -> Annotator | None:
        """Only someone who said who they are, since whoever labelled in this tab may have handed it over."""
        person = self.person(project)
        return person if self.answered else None

    def might_be(self, project: Project) -> list[Annotator]:
        """The people to ask about before an answer is shown. None of them, once that is settled."""
        if self.person(project) or self.answered:
            return []
        seated = project.browsers.people()
        return [person for person in project.annotators.all() if person.rater in seated]

    def seen_by(self, project: Project) -> int:
        """The rater under whom to record what is shown."""
        person = self.person(project)
        return person.rater if person else project.browsers.rater(self.browser)

    def say(self, project: Project, person: Annotator | None) -> None:
        """None is for someone who is none of the people who label."""
        browsers = project.browsers
        with project.db.write():
            if person:
                browsers.hand_over(self.browser, person.rater)
                browsers.save(self.browser, Browser(answered=True, person=person.rater))
            else:
                browsers.save(self.browser, Browser(answered=True, ruled_out=tuple(browsers.people())))
        self.rater, self.answered = person.rater if person else None, True

    def label_as(self, project: Project, person: Annotator) -> None:
        """If the browser was someone else's, it is shared, and its next tab must be asked again."""
        if self.rater == person.rater:
            return
        browsers = project.browsers
        with project.db.write():
            remembered = browsers.get(self.browser)
            if person.rater not in remembered.ruled_out:
                browsers.hand_over(self.browser, person.rater)
            if remembered.answered and remembered.person != person.rater:
                browsers.save(self.browser, Browser(ruled_out=remembered.ruled_out))
        self.rater, self.answered = person.rater, remembered.person == person.rater

"""Annotators for tests and benchmarks: at a desk, as the server sees them, and at the screen, in a browser."""

import json
import secrets
from urllib.parse import urlencode

from playwright.sync_api import expect

from calibrant.annotation.entries import Entry, Given
from calibrant.annotation.session import LabellingSession


def desk_of(project, name):
    return LabellingSession(project, project.annotators.ensure(name))


def entry(row, *answers, **fields):
    """What the screen sends. Each answer is (task, answer), with None to take a label back."""
    given = [
        Given(
            task=task.id,
            kind=task.kind.type,
            guidelines_version=task.guidelines_version,
            value=None if answer is None else json.loads(task.encode(answer)),
            said=f"{task.name}: {answer}",
        )
        for task, answer in answers
    ]
    return Entry(key=secrets.token_hex(8), row=row, at=0, answers=given, **fields)


def labels_by(project, name, task):
    """The person's labels that stand, by row."""
    history = project.ratings.history(task=task.id, rater=project.annotators.find(name).rater)
    return {r.row: task.decode(r.value) for r in history if r.role == "label" and r.current and r.value}


class Screen:
    """The Annotate page, open under a name."""

    def __init__(self, page, server, name, project="sample"):
        self.page = page
        page.goto(f"{server.url}/annotate?{urlencode({'project': project, 'annotator': name})}")
        self.wait_for_row()

    def __getitem__(self, selector):
        return self.page.locator(f"#screen {selector}")

    def wait_for_row(self):
        expect(self[".pane.outputs"]).to_be_visible()

    @property
    def row(self):
        """The key of the row on screen."""
        self.wait_for_row()
        return int(self.page.locator("#screen").get_attribute("data-row"))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def label(self, *keys):
        """Presses the keys, and returns the row that was on screen."""
        row = self.row
        self.press(*keys)
        return row

    def saved(self):
        expect(self["#saving"]).to_have_text("All saved")

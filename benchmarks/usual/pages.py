"""Every page and tab in Chromium, twice. The pages are those of the sidebar, and the tabs those that each one draws."""

import re
from pathlib import Path

from benchmarks.usual.figures import Figure, Sheet
from calibrant.ui.frame import PAGES
from tests.support.browser import chromium, open_page, settle

WATCH = (Path(__file__).parent / "watch.js").read_text("utf-8").strip().removesuffix(";")
FAULTS = '[data-testid="stException"]'


class Tour:
    def __init__(self, sheet: Sheet, page, served, every_task: bool) -> None:
        self.sheet, self.page, self.served, self.every_task = sheet, page, served, every_task
        self.visited: set[str] = set()

    def time(self, name: str, element, awaits_screen: bool = False) -> None:
        again = name in self.visited
        self.visited.add(name)
        self.page.evaluate(f"(awaits) => {{ window.watched = (\n{WATCH})(awaits); }}", awaits_screen)
        with self.served.timing(Figure(f"page {name}{', again' * again}")) as figure:
            element.click()
            figure.first_screen, seconds, figure.fault = self.page.evaluate("window.watched")
        figure.seconds = seconds
        if self.page.locator(FAULTS).count() or "Traceback" in self.served.news():
            figure.fault = "it failed"
        self.sheet.add(figure)
        if self.served.pictures and not again:
            file = re.sub(r"\W+", "-", f"{self.sheet.size} {name}")
            self.page.screenshot(path=self.served.pictures / f"{file}.png")

    def link(self, title: str):
        return self.page.get_by_test_id("stSidebar").get_by_role("link", name=re.compile(f"{title}$"))

    def read_home(self) -> None:
        """An owner starts there, and meanwhile the browser loads Plotly."""
        with self.page.expect_request_finished(lambda request: "PlotlyChart" in request.url) as loading:
            self.link("Home").click()
        with self.served.timing(Figure("Plotly's start, which holds up the page Home once")) as figure:
            self.page.evaluate("async (address) => void (await import(address))", loading.value.url)
        self.sheet.add(figure)
        settle(self.page)

    def visit(self, title: str) -> None:
        self.time(title, self.link(title), awaits_screen=title == "Annotate")
        self.tabs(title)
        box = self.page.get_by_test_id("stSelectbox").filter(has=self.page.get_by_text("Task", exact=True))
        for task in self.served.tasks[1:] if self.every_task and box.count() else ():
            box.get_by_role("combobox").evaluate("(box) => box.scrollIntoView({ block: 'center' })")
            settle(self.page)
            box.get_by_role("combobox").click()
            self.page.get_by_role("option").first.wait_for()
            if not (option := self.page.get_by_role("option", name=task, exact=True)).count():
                self.page.keyboard.press("Escape")
                continue
            self.time(f"{title} ({task})", option)
            self.tabs(f"{title} ({task})")

    def tabs(self, title: str) -> None:
        """It ends on the one that was open, which is thus timed too."""
        tabs = self.page.get_by_role("tab")
        names = [name.partition(" (")[0] for name in tabs.all_inner_texts()]
        for place in [*range(1, len(names)), 0] if names else ():
            if tabs.nth(place).get_attribute("aria-selected") != "true":
                self.time(f"{title} > {names[place]}", tabs.nth(place))
                if (title, names[place]) == ("Data", "Rows"):
                    self.answers_in_rows()

    def answers_in_rows(self) -> None:
        self.page.get_by_role("button", name="Show answers").click()
        self.time("Data > Rows, with answers", self.page.get_by_test_id("stPopoverBody").get_by_text("verdict"))
        self.page.keyboard.press("Escape")


def titles(sheet: Sheet) -> list[str]:
    """Align comes last, since its tabs need a judge that the usual project lacks."""
    names = sorted(map(str.capitalize, PAGES), key=lambda name: name == "Align")
    return [name for name in names if sheet.wants(f"page {name}")]


def measure(sheet: Sheet, served, every_task: bool) -> None:
    with chromium() as browser:
        page = open_page(browser)
        # Whoever labels is asked no questions by the other pages.
        page.goto(f"{served.url}/annotate?project={served.project.name}&annotator={served.shape.annotators[0]}")
        page.locator("#screen").wait_for()
        tour = Tour(sheet, page, served, every_task)
        tour.read_home()
        for title in titles(sheet):
            if title == "Align":
                served.combine()
            for _ in range(2):
                tour.link("Home" if title == "Tasks" else "Tasks").click()
                settle(page)
                tour.visit(title)
                tour.every_task = False
            tour.every_task = every_task

"""Builds `tour`, the project that a newcomer meets first, and names its stops. It calls no model."""

from pathlib import Path
from typing import NamedTuple

from calibrant.demo.parts import add_logs, label_drawn, sample_project
from calibrant.demo.recordings import replay
from calibrant.experiments.comparison import Experiment
from calibrant.experiments.drawing import draw
from calibrant.experiments.pairing import pair
from calibrant.files import read_table
from calibrant.importing import Person, import_ratings
from calibrant.judging.yaml_file import load_judges
from calibrant.models import Setting
from calibrant.models.variants import Batches
from calibrant.monitoring.audits import start_audit
from calibrant.store import Place, Project

NOTICE = "Sample data, model-written and model-labelled. The judge's answers are recordings of real runs."
JUDGE_FILES = ("judge-1.yaml", "judge-2.yaml")
"""The judge's versions, oldest first."""
LABELLER = "Sample labels"
AUDIT_SIZE = 25


class Tour(Setting):
    key = "tour"

    offered: bool = False


class Stop(NamedTuple):
    title: str
    summary: str
    """For the list of stops."""
    guide: str
    """What to do and see on its page, in Markdown. The figures are the page's own."""
    page: str
    query: dict[str, str]


STOPS = (
    Stop(
        "Mend a poor judge",
        "Its first prompt called half of the polite replies rude. See what a rewrite fixed, and prove the gain.",
        "Version 1 called half of the polite replies rude; **Fixed** lists what version 2 put right. For proof "
        "on rows that tuning never shows, scroll down and press **Check on the sealed rows**.",
        "judges",
        {"tab": "Workbench", "against": "1"},
    ),
    Stop(
        "Read the verdict",
        "Is the new prompt good enough? Which rows can be left to it, and which need a person?",
        "The task's goals decide the verdict. The judge still misses some rude replies: click a cell of the matrix "
        "to read them. Then open **Triage**, to see which rows are safe to leave to it.",
        "agreement",
        {},
    ),
    Stop(
        "Compare two bots",
        "The shop has a new bot. Is it better? A few labels correct what the judge says.",
        "By the judge alone, the new bot is almost never rude. Labels on 25 random customers correct that: "
        "it is better, but the judge misses its sarcasm. **Inputs that got worse** has examples.",
        "experiments",
        {},
    ),
    Stop(
        "Audit live traffic",
        "The judge now scores logged calls. A random audit shows how much it misses.",
        "The judge scored the bot's logged calls, and a random 25 were labelled. So few cannot show whether it has "
        "got worse, but they do show that more replies are rude than it says.",
        "monitor",
        {},
    ),
)


def build_tour(source: Path, place: Place) -> Project:
    source /= "tour"
    with sample_project(source, place, NOTICE) as project:
        project.settings.save(Tour(offered=True))
        labeller = Person(LABELLER, model_labelled=True)
        import_ratings(project, read_table(source / "labels.csv"), labeller, random_sample=True)
        rows = project.rows.keys()
        for file in JUDGE_FILES:
            (judge,) = load_judges(project, source / file)
            replay(project, judge, source, rows)

        experiment = Experiment(project, pair(project, "variant", "old bot"), project.tasks.get("tone"), judge.version)
        draw(experiment)
        logs = add_logs(project, source, judge)
        audit = start_audit(project, judge, AUDIT_SIZE, seed=1)
        drawn = {*project.settings.get(Batches).drawn[0].rows, *audit.rows}
        label_drawn(project, LABELLER, read_table(source / "drawn_labels.csv"), rows | logs, drawn)
    return Project.open(place)

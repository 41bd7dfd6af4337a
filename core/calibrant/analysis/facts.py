"""The figures and notes that stand under a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

from calibrant.analysis.assessment import AFTER_REVIEW, TARGETED, Assessment
from calibrant.analysis.goals import CAUGHT, FALSE_ALARMS, Reading, failing_rows
from calibrant.analysis.results import Score
from calibrant.judging.plan import columns_shown
from calibrant.metrics.lead import NOT_FROM_PAIRS, figure_of
from calibrant.names import counted, listed, quote

_STATUS = {"met": "met", "open": "not shown yet", "missed": "missed"}


@dataclass(frozen=True)
class Fact:
    """A sentence in three parts, of which the middle is shown large."""

    lead: str
    figure: str
    rest: str

    def __str__(self) -> str:
        return f"{self.lead} {self.figure} {self.rest}"


def facts_of(assessment: Assessment, score: Score, coverage: Score, readings: Sequence[Reading]) -> list[Fact]:
    """`score` is the lead measure's. Where that is a margin, the figures behind it speak in its place."""
    test, picture, by_goals = assessment.alt_test, assessment.picture, bool(assessment.reference.lead.bars)
    facts = [] if by_goals else _agreement(assessment, score, coverage)
    facts += [_beside_goal(assessment, reading) for reading in readings]
    if not (by_goals and test.outcome == "undefined"):  # goals need no second annotator
        facts.append(Fact("The Alt-Test", test.outcome_words, test.detail))
    if picture and (by_goals or not readings):
        picture = picture.plot or picture  # the nearest label would hide how far off an answer is
        lead = "Most common mistake:" if picture.matrices else "Largest mistake:"
        facts.append(Fact(lead, "none", "on these rows."))
        for spot in picture.mistakes(1):
            did, where = picture.words(spot, assessment.who)
            facts[-1] = Fact(lead, did, f"{where}: {picture.size_at(spot)}.")
    return facts


def _agreement(assessment: Assessment, score: Score, coverage: Score) -> list[Fact]:
    who, people = assessment.who, assessment.reference.human(score.metric)
    ours, theirs, unit = {
        "balanced_accuracy": (
            f"Agrees with {who} on",
            f"{who.capitalize()} agree with each other on",
            "of rows, with every outcome weighing the same",
        ),
        "f1_macro": (f"Macro F1 against {who} is", f"Macro F1 among {who} is", "out of 1"),
        "mae": (f"Differs from {who} by", f"{who.capitalize()} differ from each other by", "on average"),
        "text_similarity": (f"Similarity to {who} is", f"Similarity among {who} is", "out of 1"),
    }.get(score.metric, (f"{score.title} against {who} is", f"{score.title} among {who} is", "on average"))
    named = "balanced accuracy, " * (score.metric == "balanced_accuracy")
    return [
        Fact(ours, score.parts[0], f"{unit} ({named}{score.parts[1]}). {_answered(coverage)}")
        if score.value is not None
        else Fact("Agreement is", "unknown.", score.note),
        Fact(theirs, people.parts[0], f"{unit} ({people.parts[1]}), over {counted(people.rows, 'shared row')}.")
        if people.value is not None
        else Fact(f"Agreement among {who} is", "unknown.", people.note),
    ]


def _answered(coverage: Score) -> str:
    share = "all" if coverage.value == 1 else f"{coverage.parts[0]} of"
    return f"It answered {share} {counted(coverage.rows, 'labelled row')}."


def _beside_goal(assessment: Assessment, reading: Reading) -> Fact:
    aim, score, who = reading.aim, reading.score, assessment.who
    goal = f" Goal: {aim.goal}, {_STATUS[reading.status]}." if reading.status else ""
    if score.value is None:
        return Fact(f"{aim.title}:", "unknown.", score.note + goal)
    failure = quote(aim.task.failure, 40)
    among = {CAUGHT: f"of what {who} called {failure} ", FALSE_ALARMS: f"of what {who} did not call {failure} "}
    rest = f"{among.get(aim.title, '')}({score.parts[1]}).{goal}"
    if aim.key not in NOT_FROM_PAIRS:
        people = aim.shown(assessment.reference.human(figure_of(aim.task, aim.key)))
        rest += f" Among {who}: {people.text}." * (people.value is not None)
    return Fact(f"{aim.title}:", score.parts[0], rest)


def notes_of(assessment: Assessment, score: Score, coverage: Score) -> list[str]:
    reference, who = assessment.reference, assessment.who
    notes = [_unread_outputs(assessment)]
    if reference.against == "majority_vote":
        notes.append("The judge is set against the majority, which is easier than one annotator against another.")
    if reference.lead.bars and coverage.value == 1:  # a lesser coverage is in the score's own note
        notes.append(_answered(coverage))
    if reference.task.failure and score.rows:
        found = f"{failing_rows(assessment):,} of the {counted(score.rows, 'compared row')}"
        notes.append(f"{quote(reference.task.failure, 40)} is a label on {found}.")
    notes += [score.note * (score.value is not None), assessment.learned_note, assessment.alt_test.caveats]
    finer = assessment.picture and assessment.picture.plot  # such answers are seldom exact, however good
    if score.value is not None and reference.form.plain != score.metric and not finer:
        own, people = reference.score(assessment.answers, reference.form.plain), reference.human(reference.form.plain)
        title = "Exact agreement" if own.metric == "accuracy" else own.title
        notes.append(f"{title}: {own.text}" + f"; among {who}, {people.text}" * (people.value is not None) + ".")
    for ending in (AFTER_REVIEW, TARGETED):
        for second in assessment.apart(ending, [score.metric]):
            if second.value is not None:
                notes.append(f"{second.title}: {second.text}, over {counted(second.rows, 'row')}.")
    return list(filter(None, notes))


def _unread_outputs(assessment: Assessment) -> str:
    version, layout = assessment.version, assessment.evidence.project.layout
    if not version.spec.runnable:
        return ""
    read = columns_shown(version.spec, version.tasks, layout.columns)
    if not (unread := [quote(column) for column in layout.outputs if column not in read]):
        return ""
    remedy = "Align it again." if version.spec.aligned else "Edit its prompt."
    return f"It does not read {listed(unread, 3)}, which {assessment.who} judged. {remedy}"

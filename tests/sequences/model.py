"""What a project should hold and score, in plain dicts. It shares no code with Calibrant."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import permutations
from zlib import crc32

OUTCOMES = 3


def cells_of(number):
    """No two rows are alike, so that each is a group of its own when rows are sealed."""
    words = [" ".join(f"w{crc32(f'{number} {part} {i}'.encode()):x}" for i in range(4)) for part in range(3)]
    return {"question": f"Q {words[0]}?", "answer": f"A {words[1]}.", "draft": f"D {words[2]}."}


def scripted_answer(prompt, output):
    """The place among the outcomes of what the scripted model says."""
    return crc32(f"{prompt} {output}".encode()) % OUTCOMES


@dataclass
class Model:
    """Answers are places in `outcomes`, and rows are numbers."""

    task: str = "verdict"
    outcomes: list = field(default_factory=lambda: ["good", "fair", "bad"])
    output: str = "answer"
    rows: set = field(default_factory=set)
    latest: dict = field(default_factory=dict)
    """By (person, row)."""
    blind: dict = field(default_factory=dict)
    typed: set = field(default_factory=set)
    """The (person, row) whose latest label was given in the product, and not imported."""
    seen: set = field(default_factory=set)
    imported: dict = field(default_factory=dict)
    """The imported judge's answers, by row."""
    prompt: str | None = None
    """The LLM judge's, while there is one."""
    paid: set = field(default_factory=set)
    """(prompt, output column, row)"""
    calls: int = 0
    logs: int = 0
    waiting_logs: int = 0
    sealed: dict = field(default_factory=dict)
    """The side on which each row has been seen."""

    def label(self, person, row, answer, *, imported=False):
        self.latest[person, row] = answer
        if imported or (person, row) not in self.seen:
            self.blind[person, row] = answer
        (self.typed.discard if imported else self.typed.add)((person, row))

    def forget(self, person):
        self.latest = {key: answer for key, answer in self.latest.items() if key[0] != person}
        self.blind = {key: answer for key, answer in self.blind.items() if key[0] != person}
        self.typed = {key for key in self.typed if key[0] != person}
        self.seen = {key for key in self.seen if key[0] != person}

    def answers(self):
        """Each judge's current answers, by row."""
        asked = {
            row: scripted_answer(prompt, cells_of(row)[output])
            for prompt, output, row in self.paid
            if (prompt, output) == (self.prompt, self.output)
        }
        return {name: answers for name, answers in {"imported": self.imported, "asked": asked}.items() if answers}

    def rows_by_person(self):
        return dict(Counter(person for person, _ in self.latest))

    def scores(self):
        """(value, rows) by (rater, metric), over pooled pairs of blind labels."""
        pairs = {
            name: [(row, label, answers[row]) for (_, row), label in self.blind.items() if row in answers]
            for name, answers in self.answers().items()
        }
        pairs["humans"] = [
            (row, first, second)
            for ((_, row), first), ((_, other), second) in permutations(self.blind.items(), 2)
            if row == other
        ]
        scores = {}
        for rater, own in pairs.items():
            if own:
                rows = len({row for row, _, _ in own})
                scores[rater, "accuracy"] = _mean(label == answer for _, label, answer in own), rows
                recalls = [_mean(a == used for _, label, a in own if label == used) for used in {p[1] for p in own}]
                if len(recalls) > 1:
                    scores[rater, "balanced_accuracy"] = _mean(recalls), rows
        return scores


def _mean(values):
    values = list(values)
    return sum(values) / len(values)

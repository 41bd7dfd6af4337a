"""Real English, recombined into as many distinct texts as are wanted.

The sentences come from the public sets in `../shared/data`, whose README gives the credit: news articles (NewsRoom),
restaurant reviews (CEBaB), and models' reports with judges' reasons (Kasner et al.).
"""

import csv
import json
import random
import re
from functools import cache

from benchmarks.shared_sets import DATA


def _column(path, name):
    with path.open(encoding="utf-8", newline="") as file:
        return [line[name] for line in csv.DictReader(file)]


def _sentences(texts):
    found = (sentence for text in texts for sentence in re.split(r"(?<=[.!?]) (?=[A-Z])", " ".join(text.split())))
    return sorted({sentence for sentence in found if 40 <= len(sentence) <= 220 and sentence.endswith((".", "!", "?"))})


@cache
def prose():
    with (DATA / "reports" / "rows.jsonl").open(encoding="utf-8") as file:
        reports = [json.loads(line)["report"] for line in file]
    articles = _column(DATA / "newsroom" / "annotated.csv", "Article")
    return _sentences([*reports, *articles, *_column(DATA / "stars" / "rows.csv", "review")])


@cache
def remarks():
    files = sorted((DATA / "reports" / "judges").glob("*.csv"))
    return _sentences(reason for file in files for reason in _column(file, "reason"))


def passage(dice: random.Random, length: int) -> str:
    """Of about this many characters."""
    sentences = []
    while length > 60:
        sentences.append(dice.choice(prose()))
        length -= len(sentences[-1]) + 1
    return " ".join(sentences)


def reworded(dice: random.Random, sentence: str) -> str:
    """Its beginning with another's end, as two people who see the same fault do not write the same words."""
    own, other = sentence.split(), dice.choice(remarks()).split()
    return " ".join(own[: -dice.randint(1, 4)] + other[-dice.randint(1, 4) :])

"""Tab-separated files are of two kinds: some quote cells as CSV does, and in others a quote is only text."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import dropwhile, islice

from calibrant.files.grid import HEADER_WITHIN

QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
NEEDS_NO_QUOTES = re.compile(r'"[^\s",;](?:[^",;]*[^\s",;])?"')


def quotes_are_text(lines: Callable[[], Iterator[str]]) -> bool:
    """Whether each line with a quote is a whole row as it stands, and some quote is not as a writer of CSV puts it."""
    counts = Counter(line.count("\t") for line in islice((line for line in lines() if "\t" in line), HEADER_WITHIN))
    tabs = max(counts, key=counts.__getitem__, default=0)
    rows = dropwhile(lambda line: line.count("\t") != tabs or not line.strip(), lines())
    header = next(rows, "")
    if any(QUOTED.fullmatch(cell.strip()) for cell in header.split("\t")):
        return False
    stray, needlessly_quoted, bare = False, set(), set()
    for line in rows:
        cells = line.split("\t")
        # The end of a quoted cell of several lines, such as indented code, may have as many tabs as a row.
        is_indented = line.startswith("\t") and not header.startswith("\t") and line.count('"') % 2
        if '"' in line and (len(cells) != tabs + 1 or is_indented):
            return False
        for place, cell in enumerate(map(str.strip, cells)):
            if '"' not in cell:
                if cell and place not in bare and any(map(str.isalpha, cell)) and cell != "NA":
                    bare.add(place)
            elif not QUOTED.fullmatch(cell):
                may_be_cut_off = cell.count('"') == 1 and cell[0] == '"' and not line.endswith(("\n", "\r"))
                stray = stray or not may_be_cut_off
            elif '""' in cell[1:-1]:
                return False
            elif NEEDS_NO_QUOTES.fullmatch(cell):
                needlessly_quoted.add(place)
    return stray or bool(needlessly_quoted & bare)

"""Puts rows into the seal's groups, beside their near-copies and variants. It reads each row once."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing
from itertools import chain

from calibrant.libraries import importing
from calibrant.models import Row
from calibrant.projects.groups import Sealing, digest, folded
from calibrant.projects.hashes import Hashes, keep_hashes
from calibrant.projects.near_copies import Texts
from calibrant.projects.variants import Variants
from calibrant.store import Project

FEWEST_GROUPS = 20
"""Rows are grouped by their inputs, or with their near-copies, only if that makes this many groups."""


def first_sealing(project: Project) -> Sealing:
    """The grouping that the data set would get now, with every row placed."""
    layout = project.layout
    content = (*layout.inputs, *layout.outputs)
    exact = Sealing(
        by="content", columns=content, content_columns=content, redacted=project.settings.get(Sealing).redacted
    )
    if layout.group_column:
        return exact.replace(by="column", columns=(layout.group_column,))
    by_inputs = exact.replace(by="inputs", columns=layout.inputs)
    with project.db.read():
        survey = _Survey(project, by_inputs.replace(near_copies=True), ())
        if FEWEST_GROUPS <= len(survey.named) < len(survey.hashes.keys):
            exact = by_inputs
        else:
            survey.hashes.own = survey.hashes.contents
        keep_hashes(project, exact, survey.hashes)
    near = survey.placed(exact.replace(near_copies=True))
    sizes = Counter(map(near.group_of, survey.hashes.own))
    # Rows that were filled in from a template can chain into one group that would decide the whole split.
    if len(sizes) >= FEWEST_GROUPS and max(sizes.values()) <= sizes.total() / 2:
        return near
    return survey.placed(exact) if layout.variant_column else exact


def is_behind(project: Project, sealing: Sealing) -> bool:
    """Whether there are rows whose group depends on the others, and is yet to be found."""
    looks_around = sealing.near_copies or (sealing.by != "column" and bool(project.layout.variant_column))
    return looks_around and project.rows.count() != sealing.placed


def caught_up(project: Project, sealing: Sealing, logs: Collection[int]) -> Sealing:
    """With each row that it has not met placed beside its near-copies. No row that it has met changes its group."""
    new_logs = sorted(set(logs).difference(sealing.placed_logs)) if sealing.near_copies else []
    with project.db.read():
        if not (new_logs or is_behind(project, sealing)):
            return sealing
        survey = _Survey(project, sealing, new_logs)
        keep_hashes(project, sealing, survey.hashes)
    return survey.placed(sealing)


class _Survey:
    """One pass over the logs that have a place, the data set, and the logs that want one."""

    def __init__(self, project: Project, sealing: Sealing, new_logs: Sequence[int]) -> None:
        self.new_logs, self.hashes, self.before, self.after = new_logs, Hashes(), Hashes(), Hashes()
        self.named: set[int] = set()
        """The hashes of the columns that name a group, even where those are empty."""
        self.variants = Variants(project, sealing.placed)
        parts: list[tuple[Hashes, Iterable[Row]]] = [
            (self.before, project.rows.get(sealing.placed_logs)),
            (self.hashes, project.rows.scan()),
            (self.after, project.rows.get(new_logs)),
        ]
        with closing(Texts()) as texts:
            for hashes, rows in parts:
                for row in rows:
                    hashes.add(sealing, row)
                    if hashes is self.hashes:
                        self.named.add(hashes.own[-1] if sealing.is_named(row) else sealing.hash(row, sealing.columns))
                        self.variants.meet(row)
                    if sealing.near_copies:
                        texts.add(" ".join(filter(None, folded(row, sealing.content_columns))))
            self.met = len(self.before.keys) + sealing.placed
            self.contents = self.before.contents + self.hashes.contents + self.after.contents
            self.pairs = texts.near_pairs(self.contents, self.met) if sealing.near_copies else set()

    def placed(self, sealing: Sealing) -> Sealing:
        own, pairs = self.before.own + self.hashes.own + self.after.own, self.pairs if sealing.near_copies else ()
        joined = sealing.joined | _joined(sealing, own, pairs, self.met)
        # Each new row of a variant goes to the group of the first row that answered its input.
        known = set(self.hashes.own[: sealing.placed])
        for ours, theirs in ((self.hashes.own[at], self.hashes.own[first]) for at, first in self.variants.pairs()):
            if ours != theirs and ours not in known:
                joined[ours] = joined.get(theirs, theirs)
        bridged = defaultdict(set, {content: set(groups) for content, groups in sealing.bridged.items()})
        for earlier, later in map(sorted, pairs):
            theirs, ours = (joined.get(own[place], own[place]) for place in (earlier, later))
            if theirs != ours:
                bridged[self.contents[later]].add(theirs)
        return sealing.replace(
            joined=joined,
            bridged={content: sorted(groups) for content, groups in bridged.items()},
            placed=len(self.hashes.keys),
            placed_logs=tuple(chain(sealing.placed_logs, self.new_logs)),
        )


def _joined(sealing: Sealing, own: Sequence[int], pairs: Collection[tuple[int, int]], met: int) -> dict[int, int]:
    """The groups of new rows that have near-copies. `own` is each row's own group, and the first `met` are not new."""
    if not pairs:
        return {}
    known = set(own[:met])
    with importing:  # half a second, which commands that seal nothing are spared
        from scipy.cluster.hierarchy import DisjointSet

    families, beside = DisjointSet(), defaultdict(set)
    for first, second in ((own[one], own[other]) for one, other in pairs if own[one] != own[other]):
        for new, other in ((first, second), (second, first)):
            if new not in known:
                families.add(new)
                if other in known:
                    beside[new].add(sealing.joined.get(other, other))
                elif other in families:
                    families.merge(new, other)
    joined: dict[int, int] = {}
    for family in families.subsets():
        # Low hashes are sealed. So the least is hashed again, and a row between both sides goes to the open one,
        # where it neither teaches nor is scored.
        group = max(set().union(*(beside[member] for member in family)), default=digest(str(min(family))))
        joined |= dict.fromkeys(family, group)
    return joined

"""Makes one answer of a comparison that was asked in both orders."""

from calibrant.names import fold
from calibrant.tasks import BaseKind

NEUTRAL = ("tie", "tied", "draw", "equal", "same", "both", "neither", "none", "no preference", "unsure")


def neutral_outcomes(kind: BaseKind) -> list[str]:
    """Those that, by their names, favour neither output: `tie`, `both bad`."""
    words = {name: fold(name.replace("_", " ").replace("-", " ")) for name in kind.names}
    return [name for name, text in words.items() if text in NEUTRAL or text.split(" ")[0] in NEUTRAL]


def unswap(kind: BaseKind, sides: tuple[int, int], answer: str) -> str:
    """What an answer given with the outputs swapped says about them in their own order."""
    first, second = (kind.name_of(side) for side in sides)
    return {first: second, second: first}.get(answer, answer)


def settle_orders(kind: BaseKind, sides: tuple[int, int], as_given: str, swapped: str) -> str:
    """Where the order changed the answer, the judge has no preference: a tie, if the task has one."""
    if as_given == unswap(kind, sides, swapped):
        return as_given
    neutral = neutral_outcomes(kind)
    return next((answer for answer in (as_given, swapped, *neutral) if answer in neutral), as_given)

"""The one palette: Okabe and Ito's, which stays distinct under colour blindness, on light and dark backgrounds."""

BLUE, ORANGE, GREEN, PINK, SKY, VERMILION, YELLOW = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#F0E442",
)
MUTED = "#8A8F98"

CATEGORICAL = [BLUE, ORANGE, GREEN, PINK, SKY, VERMILION, YELLOW, MUTED]
PRIMARY, PEOPLE, GOOD, WARN, BAD = BLUE, ORANGE, GREEN, ORANGE, VERMILION


def fade(colour: str, alpha: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{alpha})"


SEQUENTIAL = [(0.0, fade(BLUE, 0.04)), (1.0, fade(BLUE, 0.7))]
"""Translucent, so that the theme's own text colour reads on every shade."""

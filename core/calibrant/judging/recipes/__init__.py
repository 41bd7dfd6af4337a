"""How an aligned judge uses what it learned on a row.

A recipe is plain JSON, made by `calibrant.alignment`, and needs no project. Its keys, all but the first optional:

    name         what it is made of, such as "examples + guidelines"
    guidelines   short rules
    examples     labelled rows, of which `shots` at most are shown, within `room` bytes with the row itself
    calibration  the judge's scores and people's, as two rising lists
    weights      the local judge's linear model
"""

from calibrant.judging.recipes.linear import answer_locally
from calibrant.judging.recipes.prompted import calibrate, lesson_for

__all__ = ["answer_locally", "calibrate", "lesson_for"]

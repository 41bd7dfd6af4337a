"""A judge as one Python file that runs without Calibrant: a header, the judge's data, then the code."""

from calibrant.export.source.writing import examples_held, judge_source

__all__ = ["examples_held", "judge_source"]

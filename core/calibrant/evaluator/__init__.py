"""The Python API. Its names and arguments are MetaEvaluator's, and users import them from `calibrant`."""

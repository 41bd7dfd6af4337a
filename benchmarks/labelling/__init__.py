"""The labelling screen in Chromium: fast keys, how soon pages open, a team through a crash, and the last rows."""

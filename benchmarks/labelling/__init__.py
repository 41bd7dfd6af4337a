"""The labelling screen in Chromium: fast keys, the time that pages take to open, and a team through a crash."""

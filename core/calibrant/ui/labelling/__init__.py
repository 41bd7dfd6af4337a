"""The labelling screen, and the controls with which other pages take an answer."""

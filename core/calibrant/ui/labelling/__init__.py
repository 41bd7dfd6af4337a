"""The labelling screen, and the parts of Review and Team."""

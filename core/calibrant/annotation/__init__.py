"""Labelling by people: the queue, the labels, Review and the team."""

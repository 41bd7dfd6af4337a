"""Tables of the labelling queue."""

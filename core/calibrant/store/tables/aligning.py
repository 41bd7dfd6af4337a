"""Tables of aligned judges."""

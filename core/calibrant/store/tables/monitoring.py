"""Tables of logged traffic."""

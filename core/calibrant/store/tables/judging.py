"""Tables of judge runs."""

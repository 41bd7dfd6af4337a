"""Times all that a user can wait for, on the usual project."""

"""Results as tables, as files and on the terminal."""

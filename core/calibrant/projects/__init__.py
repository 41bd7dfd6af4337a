"""A project as a whole: its folder, its tasks and columns, and which of its rows are sealed."""

"""Judges: their prompts, their runs, and what came of them. `engine.run` is the way in."""

"""Comparing judges with people: scores, the Alt-Test, the verdict, and where a judge fails."""

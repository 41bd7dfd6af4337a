"""Judges at work: logged traffic, audits, drift and corrected rates."""

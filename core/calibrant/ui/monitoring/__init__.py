"""Sections of the Monitor page, and the Run Eval section that the Judges and Align pages share."""

"""Calibrant: can I trust this LLM judge?"""

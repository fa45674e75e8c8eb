"""Scores recognition on labelled scenes, and reports the result."""

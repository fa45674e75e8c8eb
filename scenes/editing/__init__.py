"""Edits: what they are made of, what they do, and how they are committed."""

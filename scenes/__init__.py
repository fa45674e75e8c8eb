"""Stored scenes, the edits that change them, and the task that labels them."""

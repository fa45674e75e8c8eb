"""Looking at what was drawn: decisions, quality flags and filters."""

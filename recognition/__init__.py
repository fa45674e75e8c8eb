"""A scene in, ranked labels out; stroke grouping; evaluation. No database."""

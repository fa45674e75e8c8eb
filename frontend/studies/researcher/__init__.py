"""The pages that a study's team sees."""

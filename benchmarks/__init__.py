"""Measurements of speed and capacity."""

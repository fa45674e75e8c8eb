"""Strokes, boxes, scenes and category names as plain values, and their file formats."""

"""The average drawing of a category (Eitz and Hays, Fig. 1)."""

from ink.render import overlay_png
from studies.models import Study
from studies.review.selection import Selection
from studies.submissions import load_submissions, with_details

SAMPLE = 50


def average_png(study: Study, category: str) -> bytes | None:
    """The mean of the category's drawings in up to `SAMPLE` random kept scenes, each centred and scaled to fit."""
    trials = with_details(Selection(category=category).trials(study)).order_by("shuffle")[:SAMPLE]
    drawings = [
        drawn
        for submission in load_submissions(list(trials))
        for drawn in submission.scene.objects
        if drawn.label == category
    ]
    return overlay_png(drawings) if drawings else None

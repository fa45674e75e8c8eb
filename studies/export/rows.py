"""The columns that a study adds to the export's tables, and the rows that fill them."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from ink.formats import tables
from ink.formats.tables import Column, Table
from scenes import points
from scenes.models import Label
from studies.review.quality import HURRIED_SECONDS_AN_OBJECT
from studies.submissions import Submission

Row = dict[str, Any]

_CHOICE = (
    Column("how", "text", "How the label was chosen: click, key, search, prompt, undo or import"),
    Column("ranking_shown", "flag", "1 if the model's ranking had been sent to the browser"),
    Column("label_rank", "integer", "The rank of the participant's label in that ranking, from 1; empty if absent"),
    Column(
        "ranking", "text", "The model's labels and probabilities, as JSON: those shown, or else for the finished object"
    ),
    Column("model", "id", "The SHA-256 of the model that made the ranking"),
    Column("graph", "id", "The SHA-256 of the relation graph"),
)
PARTICIPANTS = tables.PARTICIPANTS.extended(
    Column("participant_split", "text", "validation or test, as in scenes.csv"),
    Column("status", "text", "active, idle, completed or imported"),
    Column("discarded", "flag", "1 if a reviewer discarded the whole participant"),
    Column("protocol_version", "integer", "The version in manifest.json whose consent text they agreed to"),
    Column("consented_at", "time", "When they consented"),
    Column("completed_at", "time", "When they had done all that was required"),
    Column("group_order", "text", "The groups in the order that they got them, as JSON"),
)
SCENES = tables.SCENES.extended(
    Column("protocol_version", "integer", "The version in manifest.json that it was drawn under; empty if imported"),
    Column("prompt", "text", "The category that was asked for, in a study of single objects"),
    Column("status", "text", "unreviewed, accepted or discarded"),
    Column("reason", "text", "Why it or its participant was discarded"),
    Column("objects", "integer", "How many objects it has"),
    Column("strokes", "integer", "How many strokes it has, not counting erased and undone ones"),
    Column("seconds", "number", "From its first point to its last; empty if unknown"),
    Column("hurried", "flag", f"1 if that is under {HURRIED_SECONDS_AN_OBJECT} seconds an object"),
    Column("copy", "flag", "1 if an earlier scene of the study has the same ink, perhaps moved or scaled"),
    Column("submitted_at", "time", "When it was submitted; empty if imported"),
    Column("screen_width", "number", "The screen's width in CSS pixels at the last stroke"),
    Column("screen_height", "number", "Its height"),
    Column("pixel_ratio", "number", "Device pixels to a CSS pixel"),
    Column("surplus", "flag", "1 if its category's quota is met without it"),
)
OBJECTS = tables.OBJECTS.extended(*_CHOICE, tables.PROPOSED)
LABELS = Table(
    "labels.csv",
    (
        tables.OBJECTS.columns[0],
        Column("choice", "integer", "Every label that the participant chose in the scene, in order, from 1"),
        Column("object", "integer", "The object, as in objects.csv; empty if it was later erased or merged"),
        Column("participant_label", "text", "The label that was chosen"),
        Column("final", "flag", "1 if the scene was submitted with it"),
        Column("t_ms", "number", "When it was chosen, in milliseconds since the scene was opened; empty if imported"),
        *_CHOICE,
    ),
)


def scene_row(submission: Submission, version: int | None, *, surplus: bool) -> Row:
    trial, scene = submission.trial, submission.scene
    return {
        **{name: getattr(scene, name, None) for name in (column.name for column in tables.SCENES.columns)},
        **dict(
            zip(("screen_width", "screen_height", "pixel_ratio"), submission.stored.scene.screen or (), strict=False)
        ),
        "protocol_version": version,
        "prompt": trial.prompt,
        "status": trial.effective_status,
        "reason": trial.participant.reason or trial.reason,
        "objects": len(scene.objects),
        "strokes": trial.stroke_count,
        "seconds": trial.seconds and round(trial.seconds, 3),
        "hurried": trial.hurried,
        "copy": trial.copy_of_id is not None,
        "submitted_at": trial.finished_at if version else None,
        "surplus": surplus,
    }


def object_rows(submission: Submission) -> Iterator[Row]:
    for number, (key, drawn) in enumerate(zip(submission.stored.objects, submission.scene.objects, strict=True), 1):
        label = submission.stored.labels.get(key)
        row = {"scene_id": submission.trial.name, "object": number, "label": drawn.label, **drawn.box._asdict()}
        row["proposed"] = drawn.proposed
        yield row | _choice(label) if label else row


def label_rows(submission: Submission, labels: list[Label]) -> Iterator[Row]:
    numbers = _object_numbers(submission)
    for choice, label in enumerate(labels, 1):
        age = (label.created_at - submission.stored.scene.created_at).total_seconds()
        yield _choice(label) | {
            "scene_id": submission.trial.name,
            "choice": choice,
            "object": numbers.get(label.object_key),
            "final": label.current and label.object_key in numbers,
            "t_ms": None if label.how == Label.How.IMPORT else round(age * 1000),
        }


def _choice(label: Label) -> Row:
    ranking = label.ranking or []
    names = [guess["label"] for guess in ranking]
    pairs = [[guess["label"], round(guess["probability"], 4)] for guess in ranking]
    return {
        "participant_label": label.name,
        "how": label.how,
        "ranking_shown": None if label.how == Label.How.IMPORT else label.shown,
        "model_label": pairs[0][0] if pairs else None,
        "model_probability": pairs[0][1] if pairs else None,
        "label_rank": names.index(label.name) + 1 if label.name in names else None,
        "ranking": json.dumps(pairs, ensure_ascii=False) if pairs else None,
        "model": label.model_id,
        "graph": label.graph_id,
    }


def strokes_and_points(submission: Submission) -> tuple[list[Row], bytes]:
    """Erased and undone strokes too. Points are where the stroke was last moved to."""
    numbers, name = _object_numbers(submission), submission.trial.name
    rows, encoded = [], []
    for number, stroke in enumerate(submission.stored.strokes, 1):
        placed = points.unpack(stroke.points) + np.array([stroke.dx, stroke.dy, 0, 0])
        encoded.append(tables.encode_points(name, number, placed))
        rows.append(
            {
                "scene_id": name,
                "stroke": number,
                "object": numbers.get(stroke.object_key),
                "state": stroke.state,
                "points": len(placed),
                "start_ms": placed[0, 2],
                "end_ms": placed[-1, 2],
                "pointer": stroke.pointer,
                "dx": stroke.dx,
                "dy": stroke.dy,
            }
        )
    return rows, b"".join(encoded)


def _object_numbers(submission: Submission) -> dict[str, int]:
    return {key: number for number, key in enumerate(submission.stored.objects, 1)}

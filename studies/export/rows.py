"""The columns that a study adds to the export's tables, and the rows that fill them."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from ink.formats import tables
from ink.formats.tables import Column, Table
from scenes import points
from scenes.models import Label
from studies.design.spreadsheets import column_name
from studies.models import Participant, Prompt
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
    Column("look", "text", "Under a full model, whether the ranking is from the first or the second look"),
)
_DESIGN = (
    Column("prompt_id", "id", "The id of its row in the prompt list"),
    Column("condition", "id", "The condition that it was drawn in"),
    Column("position", "integer", "Its place among the participant's trials, from 1; empty if imported"),
    Column("timed_out", "flag", "1 if it was submitted because its time ran out"),
)
PARTICIPANTS = tables.PARTICIPANTS.extended(
    Column("participant_split", "text", "validation or test, as in scenes.csv"),
    Column("status", "text", "active, idle, completed, screened_out or imported"),
    Column("discarded", "flag", "1 if a reviewer discarded the whole participant"),
    Column("protocol_version", "integer", "The version in manifest.json whose consent text they agreed to"),
    Column("consented_at", "time", "When they consented; empty if they were not asked"),
    Column("completed_at", "time", "When they had done all that was required"),
    Column("group_order", "text", "The groups in the order that they got them, as JSON"),
    Column("condition_order", "text", "Their condition, or their conditions in the order of their turns, as JSON"),
    Column("consent_asked", "flag", "0 if they took part with no consent page, as in a class; empty if imported"),
    Column("flagged", "flag", "1 if they gave a wrong answer to a question that has a right one"),
    Column("wrong_answers", "text", "The columns of those answers, with spaces between them"),
)
SCENES = tables.SCENES.extended(
    Column("protocol_version", "integer", "The version in manifest.json that it was drawn under; empty if imported"),
    Column("prompt", "text", "What was asked for: a category, or a prompt's text, or else its label or file"),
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
    Column("surplus", "flag", "1 if the quota of its category or prompt is met without it"),
    *_DESIGN,
    Column("screened_out", "flag", "1 if its participant was screened out afterwards. It then fills no quota"),
)
TRIALS = Table(
    "trials.csv",
    (
        *tables.SCENES.columns[:2],
        *(
            column
            for column in SCENES.columns
            if column.name in ("protocol_version", "prompt", "status", "screened_out")
        ),
        *_DESIGN,
        Column("blank", "flag", "1 if time ran out with nothing drawn. Such a trial is in no other table"),
        Column("late_strokes", "integer", "Strokes that were drawn in time, but reached the server after the deadline"),
        Column("view_seconds", "number", "How long the prompt was shown before the canvas; empty if it was not"),
        Column("draw_seconds", "number", "The time allowed for drawing; empty if there was no limit"),
        Column("started_at", "time", "When the trial was dealt or, if it waited for Start, when that was pressed"),
        Column(
            "drawing_started_ms", "number", "When its clock started, on the scale of the points' t_ms; empty if untimed"
        ),
        Column("submitted_at", "time", "When it was submitted, or its time ran out; empty if imported"),
        Column("live_labels", "flag", "1 if live labels were switched on for it; empty if imported"),
        Column("tools", "text", "The tools that were allowed; empty if imported"),
        Column("prompt_label", "text", "The label that the prompt gave the drawing"),
        Column("prompt_image", "text", "The name of the prompt's image"),
        Column("prompt_sound", "text", "The name of its sound"),
    ),
)
STROKES = tables.STROKES.extended(
    Column("late", "flag", "1 if it reached the server after the deadline, as one that the deadline cut short does")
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
        "screened_out": trial.participant.status == Participant.Status.SCREENED_OUT,
        "prompt_id": trial.prompt_key,
        "condition": trial.condition,
        "position": trial.position,
        "timed_out": submission.stored.scene.timed_out,
    }


def carried_column(name: str) -> Column:
    """For a column of a prompt list that Sketchweb does not read."""
    return Column(f"prompt_{column_name(name)}", "mixed", f'The prompt list\'s column "{name}"')


def trial_row(submission: Submission, prompt: Prompt | None) -> Row:
    """What trials.csv has besides the columns of scenes.csv."""
    trial, scene, rules = submission.trial, submission.stored.scene, submission.stored.scene.rules
    row: Row = {
        "blank": trial.is_blank,
        "late_strokes": sum(stroke.late for stroke in submission.stored.strokes),
        "view_seconds": trial.view_seconds or None,
        "draw_seconds": rules.seconds,
        "started_at": trial.started_at,
    }
    if scene.deadline and rules.seconds:
        row["drawing_started_ms"] = round(((scene.deadline - scene.created_at).total_seconds() - rules.seconds) * 1000)
    if trial.protocol_id:
        row |= {"live_labels": rules.live_labels, "tools": " ".join(("pen", *rules.tools))}
    if prompt:
        row |= {"prompt_label": prompt.label, "prompt_image": prompt.image, "prompt_sound": prompt.sound}
        row |= {carried_column(name).name: value for name, value in prompt.extra.items()}
    return row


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
        "look": label.look,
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
                "late": stroke.late,
            }
        )
    return rows, b"".join(encoded)


def _object_numbers(submission: Submission) -> dict[str, int]:
    return {key: number for number, key in enumerate(submission.stored.objects, 1)}

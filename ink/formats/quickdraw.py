"""Google's Quick Draw NDJSON, raw or simplified: one JSON record for each object."""

from collections.abc import Iterator

import numpy as np

from ink.checks import Name
from ink.formats.scene_json import (
    ObjectRecord,
    SceneRecord,
    StrokeRecord,
    build_scene,
    json_line,
    object_from_record,
    stroke_to_lists,
)
from ink.scene import Scene


class QuickDrawRecord(SceneRecord, gc=False):
    """It extends the scene format's record, so that one decoder reads a line of either format."""

    word: Name = None
    drawing: list[StrokeRecord] | None = None


def scene_from_record(record: QuickDrawRecord) -> Scene:
    return build_scene(record, [object_from_record(ObjectRecord(record.drawing or [], record.word), "drawing", "word")])


def quickdraw_lines(scene: Scene) -> Iterator[str]:
    """A line for each object, newline included, in Quick Draw's raw form: as drawn, with times counted from 0."""
    for number, drawn in enumerate(scene.objects, 1):
        start = min((stroke[:, 2].min() for stroke in drawn.strokes if stroke.shape[1] > 2), default=0)
        drawing = [stroke_to_lists(stroke - np.array([0, 0, start])[: stroke.shape[1]]) for stroke in drawn.strokes]
        yield json_line({"word": drawn.label, "key_id": f"{scene.scene_id}-{number}", "drawing": drawing})

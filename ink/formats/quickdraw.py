"""Google's Quick Draw NDJSON, raw or simplified: one JSON record for each object."""

from collections.abc import Iterable, Iterator

import numpy as np

from ink.checks import Name, check_label
from ink.formats.scene_json import (
    ObjectRecord,
    SceneRecord,
    StrokeRecord,
    build_scene,
    json_line,
    object_from_record,
    stroke_to_lists,
)
from ink.names import normalise
from ink.scene import Scene

RENAMED = {"yoga": "person"}
"""Quick Draw has no person, but its `yoga` is mostly stick figures. Anywhere else, `yoga` means yoga."""


class QuickDrawRecord(SceneRecord, gc=False):
    """It extends the scene format's record, so that one decoder reads a line of either format."""

    word: Name = None
    drawing: list[StrokeRecord] | None = None
    keep_word: bool = False
    """Our own addition: `word` is a label from elsewhere, so `RENAMED` does not apply."""


def scene_from_record(record: QuickDrawRecord) -> Scene:
    label = check_label(record.word, "word")
    if label in RENAMED and not record.keep_word:
        label = RENAMED[label]
    return build_scene(record, [object_from_record(ObjectRecord(record.drawing or [], label), "drawing", "word")])


def rename_categories(words: Iterable[str]) -> list[str]:
    """Our names for the classes of a network trained on Quick Draw. A list with both `yoga` and `person` keeps both."""
    names = [normalise(word) for word in words]
    return [RENAMED[name] if name in RENAMED and RENAMED[name] not in names else name for name in names]


def quickdraw_lines(scene: Scene) -> Iterator[str]:
    """A line for each object, newline included, in Quick Draw's raw form: as drawn, with times counted from 0."""
    for number, drawn in enumerate(scene.objects, 1):
        start = min((stroke[:, 2].min() for stroke in drawn.strokes if stroke.shape[1] > 2), default=0)
        drawing = [stroke_to_lists(stroke - np.array([0, 0, start])[: stroke.shape[1]]) for stroke in drawn.strokes]
        record = {"word": drawn.label, "key_id": f"{scene.scene_id}-{number}", "drawing": drawing}
        yield json_line(record | {"keep_word": True} if drawn.label in RENAMED else record)

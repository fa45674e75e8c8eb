"""Model-drawn scenes, and each format's way of writing them."""

import csv
import io
import json
import zipfile

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from ink.formats import tables
from ink.formats.scene_json import metadata, scene_to_dict, scene_to_line
from ink.names import normalise
from ink.reading import read_upload
from ink.scene import Scene, SceneObject

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


def strokes(*points):
    return tuple(np.array(stroke, float) for stroke in points)


KITCHEN = Scene(
    "7",
    (
        SceneObject(strokes([(0, 0, 0), (10.5, -4.25, 16)], [(3, 3, 900)]), "coffee cup", (0, 2)),
        SceneObject(strokes([(20, 20, 300), (30, 25.125, 340), (40, 20, 380)]), "table", (1,)),
    ),
    participant="Zoë",
    scene_type="dining-room",
    width=800.0,
    height=600.5,
    split="validation",
    participant_split="test",
    labels_shown=False,
)
STREET = Scene("=street", (SceneObject(strokes([(1, 2), (3, 4)]), "car"),), strokes([(5, 6), (7, 8)]), "007")
SCENES = [KITCHEN, STREET]
CLEAN = [scene_to_dict(scene) for scene in SCENES]
LINES = "".join(map(scene_to_line, SCENES))


def read(data, name="in.jsonl"):
    """What the reader makes of bytes, text or a JSON value, as comparable dictionaries."""
    data = data if isinstance(data, str | bytes) else json.dumps(data)
    file = io.BytesIO(data.encode() if isinstance(data, str) else data)
    return [scene_to_dict(scene) for scene in read_upload(name, file)]


def export(scenes):
    """The tables of an export, by file name."""
    parts = {table: [table.header()] for table in (tables.SCENES, tables.OBJECTS, tables.STROKES, tables.POINTS)}

    def add(table, **row):
        parts[table].append(table.encode([row]))

    for scene in scenes:
        add(tables.SCENES, **metadata(scene))
        for number, drawn in enumerate(scene.objects, 1):
            add(tables.OBJECTS, scene_id=scene.scene_id, object=number, label=drawn.label, **drawn.box._asdict())
        for number, (index, stroke) in enumerate(scene.in_drawing_order(), 1):
            row = {"stroke": number, "object": None if index is None else index + 1, "points": len(stroke)}
            add(tables.STROKES, scene_id=scene.scene_id, state="drawn", **row)
            parts[tables.POINTS].append(tables.encode_points(scene.scene_id, number, stroke))
    return {table.name: b"".join(chunks) for table, chunks in parts.items()} | {tables.MANIFEST: tables.manifest()}


def resaved(data, change=list, **dialect):
    """A table as a spreadsheet saves it after `change` has been made to its rows."""
    output = io.StringIO()
    csv.writer(output, **dialect).writerows(change(list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))))
    return output.getvalue().encode()


_numbers = st.floats(-1e12, 1e12) | st.integers(-999, 999)
_text = st.text(st.characters(exclude_categories=("Cc", "Cs", "Cn")) | st.sampled_from("=+-@',;\"<&0"), max_size=8)
_strokes = st.integers(2, 3).flatmap(lambda width: st.lists(st.tuples(*[_numbers] * width), min_size=1, max_size=4))


@st.composite
def scenes(draw):
    """Any legal scene: interleaved objects, loose strokes, dots, times, awkward numbers and awkward names."""
    ink = strokes(*draw(st.lists(_strokes, max_size=6)))
    owners = [draw(st.sampled_from([None, 0, 1, 2])) for _ in ink]
    numbers = {owner: tuple(n for n, other in enumerate(owners) if other == owner) for owner in owners}
    loose = tuple(ink[n] for n in numbers.pop(None, ()))
    objects = (SceneObject(tuple(ink[n] for n in own), normalise(draw(_text)) or None, own) for own in numbers.values())
    return Scene(
        draw(_text).strip() or "id",
        tuple(objects),
        loose,
        participant=draw(_text).strip(),
        width=draw(st.none() | st.floats(1e-3, 1e6)),
        height=draw(st.none() | st.floats(1e-3, 1e6)),
        labels_shown=draw(st.none() | st.booleans()),
    )


def zipped(files):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return output.getvalue()

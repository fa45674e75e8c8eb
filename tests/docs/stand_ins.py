"""A few model-drawn scenes and photo annotations, under the names that the docs give to the real data sets."""

from dataclasses import replace

from ink.formats.quickdraw import quickdraw_lines
from ink.formats.scene_json import scene_to_line
from tests import shapes
from tests.ink.samples import export
from tests.relations.photos import box, coco, visual_genome

KINDS = {"home": ("table", "chair", "cup"), "street-view": ("house", "tree", "cloud", "person")}


def scenes(shift):
    """Each `shift` gives other ink, so that one file's scenes are not taken for another's."""
    for number, (kind, labels) in enumerate([*KINDS.items()] * 15):
        scene = shapes.scene(*labels, scene_id=str(number), participant=f"p{number // 6}", scene_type=kind)
        objects = (replace(o, strokes=tuple(s + 100 * shift + number for s in o.strokes)) for o in scene.objects)
        yield replace(scene, objects=tuple(objects), split="test" if number > 1 else "validation")


def write(folder):
    files = {f"export/{name}": data for name, data in export(list(scenes(0))).items()}
    for shift, name in enumerate(["scenes", "cbsc-validation", "friss-train", "friss-validation"], 1):
        files[f"{name}.jsonl"] = "".join(map(scene_to_line, scenes(shift))).encode()
    for shift, name in enumerate(["train", "validation"], 5):
        for scene in scenes(shift):
            for drawn, line in zip(scene.objects, quickdraw_lines(scene), strict=True):
                file = f"quickdraw/{name}/{drawn.label}.ndjson"
                files[file] = files.get(file, b"") + line.encode()
    for name in ("export", "quickdraw/train", "quickdraw/validation", "coco", "relations"):
        (folder / name).mkdir(parents=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    photos = [[box(name, 12 * place) for place, name in enumerate(names)] for names in KINDS.values()] * 60
    visual_genome(folder / "visual-genome", [[*photo, (photo[0], photo[1])] for photo in photos])
    coco(folder / "coco/instances.json", photos)

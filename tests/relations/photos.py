"""Small annotation files in the publishers' formats."""

import json


def box(name, x=0, y=0, w=10, h=10, key="names"):
    return {key: [name] if key == "names" else name, "x": x, "y": y, "w": w, "h": h, "object_id": 1}


def visual_genome(folder, images):
    """Each image is a list of its lone objects, and of (subject, object) pairs."""
    objects, relationships = [], []
    for number, items in enumerate(images):
        pairs = [item for item in items if isinstance(item, tuple)]
        boxes = [item for item in items if isinstance(item, dict)] + [end for pair in pairs for end in pair]
        objects.append({"image_id": number, "objects": list({json.dumps(b): b for b in boxes}.values())})
        relationships.append({"image_id": number, "relationships": [{"subject": s, "object": o} for s, o in pairs]})
    folder.mkdir(exist_ok=True)
    (folder / "objects.json").write_text(json.dumps(objects))
    (folder / "relationships.json").write_text(json.dumps(relationships))
    return folder


def coco(path, images):
    names = sorted({item["names"][0] for items in images for item in items})
    annotations = [
        {
            "image_id": number,
            "category_id": names.index(item["names"][0]) + 7,
            "bbox": [item[side] for side in "xywh"],
            "iscrowd": item.get("iscrowd", 0),
        }
        for number, items in enumerate(images)
        for item in items
    ]
    categories = [{"id": number + 7, "name": name} for number, name in enumerate(names)]
    listed = [{"id": number} for number in range(len(images))]
    path.write_text(json.dumps({"images": listed, "annotations": annotations, "categories": categories}))
    return path

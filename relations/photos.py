"""Read Visual Genome's and COCO's annotation files. They are streamed, and only names and boxes are kept."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import ijson
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from ink.errors import InputError
from relations.counts import Counts, Instances, sharing_a_picture
from relations.tables import PhotoNames

PICTURE_BATCH = 10_000
VISUAL_GENOME_FILES = ("objects.json", "relationships.json")
Item = dict[str, Any]


class Photos:
    """The boxes of one data set, as rows of picture, name and box. Names become categories only when counted."""

    def __init__(self) -> None:
        self.pictures: dict[object, int] = {}
        self.names: dict[str, int] = {}
        self.objects = array("f")
        self.ends = array("f")  # of relationships: subject, object, subject, object, ...

    def picture(self, identifier: object) -> int:
        return self.pictures.setdefault(identifier, len(self.pictures))

    def row(self, picture: int, name: str, x: float, y: float, width: float, height: float) -> tuple[float, ...]:
        return picture, self.names.setdefault(name, len(self.names)), x, y, x + width, y + height

    def read_visual_genome(self, path: Path) -> None:
        """Read `objects.json` or `relationships.json`, or a folder that holds them."""
        files = [path / name for name in VISUAL_GENOME_FILES if (path / name).exists()] if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path} holds neither {' nor '.join(VISUAL_GENOME_FILES)}.")
        for file in files:
            _each(file, "item", "Visual Genome image", self._image)

    def _image(self, image: Item) -> None:
        if "objects" not in image and "relationships" not in image:
            if "width" in image:  # image_data.json, which no attribute needs
                return
            raise KeyError("objects' or 'relationships")
        picture = self.picture(image["image_id"])

        def row(box: Item) -> tuple[float, ...]:
            name = box["name"] if "name" in box else next(iter(box["names"]), "")
            return self.row(picture, name, box["x"], box["y"], box["w"], box["h"])

        for box in image.get("objects", ()):
            self.objects.extend(row(box))
        # One object id can carry several boxes, so each end brings its own. A repeated triple counts once.
        for ends in dict.fromkeys(row(r["subject"]) + row(r["object"]) for r in image.get("relationships", ())):
            self.ends.extend(ends)

    def read_coco(self, path: Path) -> None:
        names: dict[int, str] = {}

        def annotation(box: Item) -> None:
            if not box.get("iscrowd"):
                self.objects.extend(self.row(self.picture(box["image_id"]), names[box["category_id"]], *box["bbox"]))

        _each(path, "categories.item", "COCO category", lambda item: names.update({item["id"]: item["name"]}))
        _each(path, "images.item", "COCO image", lambda item: self.picture(item["id"]))
        _each(path, "annotations.item", "COCO annotation", annotation)

    def commonest(self, names: PhotoNames) -> Counter[str]:
        """In how many pictures each name occurs, with synonyms and plurals merged."""
        known = {names.category(name) for name in self.names} - {""}
        merged = sorted({names.category(name, known) for name in self.names} - {""})
        counts = self.count(names, {name: number for number, name in enumerate(merged)}, pairs=False)[0]
        return Counter(dict(zip(merged, counts.present.tolist(), strict=True)))

    def count(self, names: PhotoNames, index: Mapping[str, int], *, pairs: bool = True) -> tuple[Counts, Counts | None]:
        """The counts of pairs that share a picture and, where there are any, of pairs with an annotated relation."""
        category = np.array([index.get(names.category(name, index), -1) for name in self.names], np.int64)
        objects, ends = (np.frombuffer(rows, np.float32).reshape(-1, 6) for rows in (self.objects, self.ends))

        def known(rows: NDArray[np.float32]) -> NDArray[np.bool_]:
            return category[rows[:, 1].astype(np.int64)] >= 0

        def instances(rows: NDArray[np.float32]) -> Instances:
            named = Instances.from_rows(rows.astype(np.float64))
            return named._replace(category=category[named.category])

        def related() -> Iterator[tuple[Instances, Instances]]:
            both = ends.reshape(-1, 2, 6)[known(ends[::2]) & known(ends[1::2])]
            batch = both[:, 0, 0] // PICTURE_BATCH
            for number in np.unique(batch):
                rows = both[batch == number]
                yield instances(rows.reshape(-1, 6)), instances(rows[:, ::-1].reshape(-1, 6))

        # A picture whose objects are not listed has the ends of its relationships instead.
        unlisted = np.unique(ends[known(ends) & ~np.isin(ends[:, 0], objects[:, 0])], axis=0)
        listed = instances(np.concatenate([objects[known(objects)], unlisted]))
        sharing = Counts.of(len(self.pictures), listed, sharing_a_picture(listed) if pairs else (), len(index))
        if not (pairs and len(ends)):
            return sharing, None
        seen = instances(np.concatenate([objects[known(objects)], ends[known(ends)]]))
        return sharing, Counts.of(len(self.pictures), seen, related(), len(index))


def _each(path: Path, prefix: str, what: str, take: Callable[[Item], object]) -> None:
    """Hand each item under `prefix` to `take`, and say which one it could not use."""
    number = 0
    progress: Item = {"desc": path.name, "total": path.stat().st_size, "disable": None, "leave": False, "delay": 1}
    with path.open("rb") as file, tqdm.wrapattr(file, "read", **progress) as watched:
        try:
            for number, item in enumerate(ijson.items(watched, prefix, use_float=True), 1):  # noqa: B007
                take(item)
        except ijson.JSONError as error:
            raise InputError(f"{path}: not JSON, or cut off, after {number:,} items. Is it unzipped?") from error
        except KeyError as error:
            raise InputError(f"{path}: {what} {number:,}: '{error.args[0]}' is missing.") from error
        except (TypeError, AttributeError) as error:
            raise InputError(f"{path}: item {number:,} is not a {what}.") from error
    if not number:
        raise InputError(f"{path} holds no {what}.")

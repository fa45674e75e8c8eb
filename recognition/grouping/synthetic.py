"""Makes scenes to train the grouping network on, from real scenes and from single drawings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple, Self

import numpy as np

from ink.errors import InputError
from ink.reading import read_scenes
from ink.scene import Box, Scene, SceneObject, Stroke

Range = tuple[float, float]


class Placement(NamedTuple):
    """Where a guest goes, in units of its host's box: its size, the middle of its base across, and its base down."""

    hosts: str
    guests: str
    size: Range
    across: Range
    down: Range
    most: int = 1


FOOD = "apple,banana,bread,cake,carrot,pizza,sandwich,pear,donut,"
THINGS = (
    "cup,mug,fork,knife,spoon,book,candle,clock,key,camera,cell phone,eyeglasses,vase,basket,wine glass,"
    "wine bottle,pencil,laptop,mouse,keyboard,teapot"
)
SCREENS = "computer,laptop,television"
ANIMALS = "cat,dog,bird,horse,cow,sheep,bear,elephant,giraffe,zebra"
BUILDINGS = "house,barn,castle,church,hospital,skyscraper"
# Some people label a window or a face by itself. Someone who just draws expects it to stay with its house or person.
PARTS = {
    **dict.fromkeys(("window", "door", "square"), f"{BUILDINGS},bus,train,truck".split(",")),
    **dict.fromkeys(("face", "smiley face"), ("person",)),
}
NOT_OBJECTS = {
    *("square", "circle", "triangle", "line", "hexagon", "octagon", "squiggle", "zigzag"),  # parts of anything
    *("animal migration", "beach", "camouflage", "garden"),  # whole scenes
}
LONE = 0.25  # the share of scenes that are one drawing
PLACEMENTS = (
    Placement("house", "window,square", (0.12, 0.22), (0.2, 0.8), (0.6, 0.8), 2),
    Placement(f"house,{BUILDINGS},bus", "window,square,door", (0.12, 0.25), (0.2, 0.8), (0.5, 0.95), 3),
    *[Placement("table", FOOD + THINGS, (0.1, 0.35), (0.15, 0.85), (0.0, 0.45), 4)] * 5,
    *[Placement("table,dresser", SCREENS + ",oven,vase,microwave", (0.25, 0.6), (0.3, 0.7), (0.0, 0.35))] * 2,
    Placement("table", "chair,person", (0.4, 0.9), (-0.3, 1.3), (0.9, 1.3), 3),
    Placement("bed,couch,chair,bench", "pillow,book,cat,dog,backpack,hat", (0.15, 0.35), (0.15, 0.85), (0.3, 0.7), 2),
    Placement("bed,couch,chair,bench,toilet,stairs,ladder", "person", (0.5, 1.0), (0.3, 0.7), (0.5, 1.0)),
    Placement("bicycle,horse,motorbike,elephant", "person", (0.6, 1.0), (0.35, 0.65), (0.4, 0.8)),
    Placement("skateboard", "person", (1.0, 2.0), (0.4, 0.6), (0.0, 0.4)),
    Placement("person", "skateboard,bicycle,chair", (0.5, 1.0), (0.3, 0.7), (1.1, 1.35)),
    Placement("person", "hat,helmet", (0.15, 0.35), (0.35, 0.65), (0.03, 0.15)),
    Placement(
        "person", "baseball bat,backpack,umbrella,suitcase,bucket,baseball", (0.2, 0.6), (-0.2, 1.2), (0.3, 0.9), 2
    ),
    Placement("vase,bucket", "flower", (0.5, 1.2), (0.2, 0.8), (0.0, 0.3), 3),
    Placement("vase", "flower", (0.5, 1.3), (0.4, 0.6), (0.0, 0.15)),
    Placement("table,dresser", "vase", (0.12, 0.3), (0.15, 0.85), (0.0, 0.4)),
    Placement("basket,bucket,oven", FOOD + "baseball", (0.25, 0.5), (0.25, 0.75), (0.3, 0.8), 3),
    Placement(SCREENS, "keyboard,mouse", (0.25, 1.0), (0.3, 1.3), (1.2, 1.5), 2),
    Placement("tree,house,fence", "bird,leaf,cat,apple", (0.1, 0.3), (0.0, 1.0), (0.0, 0.6), 2),
    Placement("tree,house,tent", "ladder,fence,bush,person,bench,tree", (0.3, 0.9), (-0.3, 1.3), (0.95, 1.1), 2),
    Placement("mountain", "tree,cloud,river,bush,sun," + ANIMALS, (0.15, 0.6), (0.0, 1.0), (0.1, 1.6), 3),
    Placement("river,ocean", "bridge,sailboat,fish,tree", (0.2, 0.8), (0.2, 0.8), (0.1, 0.8)),
    Placement("bus,car,truck,train,bridge", "person,car,bicycle", (0.2, 0.5), (-0.2, 1.2), (0.3, 1.3), 2),
)


class SceneGenerator:
    """An endless, seeded source of scenes, each a list of objects in drawing order."""

    def __init__(self, scenes: Sequence[Scene], drawings: Iterable[SceneObject], seed: int) -> None:
        self.random = Random(seed)
        self.learned_from = {scene.fingerprint for scene in scenes}
        self.scenes = [scene.objects for scene in scenes]
        self.in_scenes = _by_label(drawn for objects in self.scenes for drawn in objects)
        self.alone = _by_label(drawn for drawn in drawings if not _holds_flowers(drawn))
        known = self.alone.keys() | self.in_scenes.keys()
        self.placements = [
            (hosts, guests, placement)
            for placement in PLACEMENTS
            if (hosts := [name for name in placement.hosts.split(",") if name in known])
            and (guests := [name for name in placement.guests.split(",") if name in known])
        ]
        self.labels = [
            *(drawn.label for objects in self.scenes for drawn in objects),
            *list(self.alone) * 10,
            *[name for hosts, guests, _ in self.placements for name in hosts + guests] * 10,
        ]
        self.labels = [label for label in self.labels if label not in NOT_OBJECTS] or self.labels

    @classmethod
    def read(cls, files: Sequence[Path], folder: Path | None, per_category: int, seed: int) -> Self:
        marked = (scene.without_proposals() for file in files for scene in read_scenes(file))
        scenes = [scene for scene in marked if scene.objects]
        if not any(len(scene.objects) > 1 for scene in scenes):
            raise InputError("No scene has two objects or more, so there is no grouping to learn from.")
        categories = sorted(folder.glob("*.ndjson*")) if folder else []
        if folder and not categories:
            raise InputError(f"{folder}: not a folder of Quick Draw's .ndjson files")
        drawings = (scene for file in categories for scene in islice(read_scenes(file), per_category))
        return cls(scenes, (drawn for scene in drawings for drawn in scene.objects), seed)

    def scene(self) -> list[SceneObject]:
        kind = self.random.random()
        if self.random.random() < LONE:
            objects = [self._pick(self.random.choice(list(self.alone) if kind < 0.7 and self.alone else self.labels))]
        else:
            objects = self._varied(0 if kind < 0.15 else 0.7) if kind < 0.5 else self._composed()
        warp = self._warp(0.06)
        return [
            SceneObject(tuple(s[:, :2] @ warp for s in self._restroked(drawn.strokes)), drawn.label)
            for drawn in _with_parts(objects)
        ]

    def _restroked(self, strokes: Sequence[Stroke]) -> list[Stroke]:
        """Sometimes, the drawing as another hand would make it: with the pen lifted elsewhere, or in another order."""
        random, strokes = self.random, list(strokes)
        if random.random() < 0.15 and len(stroke := strokes[i := random.randrange(len(strokes))]) > 4:
            lifted = random.randint(1, len(stroke) - 2)
            strokes[i : i + 1] = stroke[: lifted + 1], stroke[lifted:]
        if random.random() < 0.1:
            first = random.randrange(len(strokes))
            strokes = strokes[first:] + strokes[:first]
        return strokes

    def _varied(self, redrawn: float) -> list[SceneObject]:
        """A real scene with a few objects left out and the share `redrawn` replaced by others of their kind."""
        real = self.random.choice(self.scenes)
        objects = [drawn for drawn in real if self.random.random() < 0.9] or list(real)
        if self.random.random() < 0.25:
            self.random.shuffle(objects)
        for i, drawn in enumerate(objects):
            if self.random.random() < redrawn:
                left, top, right, bottom = drawn.box
                sides = np.array([right - left, bottom - top])
                objects[i] = self._draw(self._pick(drawn.label), sides.max(), (left + right) / 2, bottom, sides)
        return objects

    def _composed(self) -> list[SceneObject]:
        """Objects side by side, some of them with others on, in or against them."""
        random, uniform = self.random, self.random.uniform
        objects: list[SceneObject] = []
        wanted = random.randint(1, 8)
        while len(objects) < wanted:
            if self.placements and random.random() < 0.5:
                hosts, _, _ = chosen = random.choice(self.placements)
                host = self._apart(self._pick(random.choice(hosts)), uniform(0.5, 1.2), objects)
                objects += self._add_guests(host, chosen)
            else:
                label, size = random.choice(self.labels), 0.15 * 5 ** random.random()
                drawn = self._pick(label)
                for _ in range(random.choice([1, 1, 1, 1, 2, 3])):
                    objects.append(self._apart(drawn, size * uniform(0.8, 1.2), objects))
                    drawn = drawn if random.random() < 0.6 else self._pick(label)  # one person's trees are alike
        if random.random() < 0.15:
            random.shuffle(objects)
        return objects

    def _add_guests(self, host: SceneObject, chosen: tuple[list[str], list[str], Placement]) -> list[SceneObject]:
        _, guests, placement = chosen
        uniform = self.random.uniform
        left, top, right, bottom = host.box
        objects = [host]
        for _ in range(self.random.randint(1, placement.most)):
            size = uniform(*placement.size) * max(right - left, bottom - top)
            guest = self._draw(self._pick(self.random.choice(guests)), size, 0, 0)
            positions = [
                (left + uniform(*placement.across) * (right - left), top + uniform(*placement.down) * (bottom - top))
                for _ in range(4)
            ]
            guest = _least_crowded(guest, positions, objects[1:])
            further = [entry for entry in self.placements if guest.label in entry[0]]
            nested = further and self.random.random() < 0.4
            objects += self._add_guests(guest, self.random.choice(further)) if nested else [guest]
        if self.random.random() < 0.3:
            objects += self._add_guests(host, self.random.choice([e for e in self.placements if host.label in e[0]]))[
                1:
            ]
        return objects

    def _apart(self, drawn: SceneObject, size: float, others: Sequence[SceneObject]) -> SceneObject:
        positions = [(self.random.uniform(0, 2), self.random.uniform(size, 1.3)) for _ in range(5)]
        drawn = self._draw(drawn, size, 0, 0)
        if others and self.random.random() < 0.4:  # right beside the last one
            left, _, right, bottom = others[-1].box
            reach = drawn.box.right * self.random.uniform(0.7, 1.6)
            positions = [(x, bottom + self.random.gauss(0, size / 5)) for x in (right + reach, left - reach)]
        return _least_crowded(drawn, positions, others)

    def _pick(self, label: str | None) -> SceneObject:
        """Someone's drawing of `label`. Detailed ones are favoured: Quick Draw's were made in 20 seconds."""
        alone, in_scenes = self.alone.get(label), self.in_scenes.get(label, [])
        if not alone or self.random.random() < min(0.3, len(in_scenes) / 200):
            return self.random.choice(in_scenes)
        return max(self.random.choices(alone, k=self.random.choice([1, 1, 3])), key=lambda drawn: len(drawn.strokes))

    def _draw(self, drawn: SceneObject, size: float, x: float, y: float, fill: Stroke | None = None) -> SceneObject:
        """The drawing, standing on (x, y), and stretched halfway to the sides `fill`."""
        strokes, label = drawn.strokes, drawn.label
        points = np.concatenate(strokes)[:, :2] @ self._warp(0.12)
        low, high = points.min(0), points.max(0)
        sides = high - low + 1e-6
        scale = size / sides.max()
        if fill is not None:
            scale = scale * np.clip(fill / (sides * scale + 1e-9), 0.5, 2) ** 0.7
        points = (points - ((low[0] + high[0]) / 2, high[1])) * scale + (x, y)
        ends = np.cumsum([len(stroke) for stroke in strokes]).tolist()
        return SceneObject(tuple(points[end - len(s) : end] for s, end in zip(strokes, ends, strict=True)), label)

    def _warp(self, strength: float) -> Stroke:
        """A random mirroring, stretch, shear and turn."""
        a, b, c, d = (self.random.gauss(0, strength) for _ in range(4))
        return np.array([[1 + a, b / 2], [c, 1 + d]]) * (self.random.choice([1, 1, -1]), 1)


def delay_strokes(sizes: Sequence[int], random: Random) -> list[int]:
    """Reorder the strokes of objects with `sizes` strokes each, so that up to three of one object come later."""
    ends = np.cumsum(sizes).tolist()
    order = list(range(ends[-1]))
    candidates = [i for i, size in enumerate(sizes[:-1]) if size >= 3]
    if not candidates:
        return order
    chosen = random.choice(candidates)
    count = min(random.choice([1, 1, 2, 3]), sizes[chosen] // 3)
    start = ends[chosen] - count
    if random.random() < 0.3:
        start = random.randint(ends[chosen] - sizes[chosen] + 1, start)
    end = random.choice(ends[chosen + 1 :]) if random.random() < 0.85 else random.randint(ends[chosen] + 1, ends[-1])
    return [*order[:start], *order[start + count : end], *order[start : start + count], *order[end:]]


def _with_parts(objects: Sequence[SceneObject]) -> list[SceneObject]:
    """Give each of `PARTS` to the object that it lies in."""
    wholes = dict(enumerate(objects))
    for number, part in enumerate(objects):
        hosts = [i for i, drawn in wholes.items() if drawn.label in PARTS.get(part.label or "", ())]
        for i in hosts:
            if _shared(part.box, wholes[i].box) > _shared(part.box, part.box) / 2:
                wholes[i] = SceneObject((*wholes[i].strokes, *wholes.pop(number).strokes), wholes[i].label)
                break
    return list(wholes.values())


def _holds_flowers(drawn: SceneObject) -> bool:
    """Many of Quick Draw's vases do, while in scenes the flowers are objects of their own."""
    return drawn.label == "vase" and float(np.ptp(drawn.strokes[0][:, 1])) < 0.8 * (drawn.box.bottom - drawn.box.top)


def _by_label(objects: Iterable[SceneObject]) -> Mapping[str | None, list[SceneObject]]:
    found = defaultdict(list)
    for drawn in objects:
        found[drawn.label].append(drawn)
    return dict(found)


def _least_crowded(drawn: SceneObject, positions: Sequence[Range], others: Sequence[SceneObject]) -> SceneObject:
    def covered(position: Range) -> float:
        (x, y), (left, top, right, bottom) = position, drawn.box
        return sum(_shared(Box(left + x, top + y, right + x, bottom + y), other.box) for other in others)

    shift = np.array(min(positions, key=covered))
    return SceneObject(tuple(stroke + shift for stroke in drawn.strokes), drawn.label)


def _shared(a: Box, b: Box) -> float:
    return max(min(a.right, b.right) - max(a.left, b.left), 0) * max(min(a.bottom, b.bottom) - max(a.top, b.top), 0)

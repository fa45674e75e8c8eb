"""What review filters and sorts by, worked out once for each submitted scene: its labels, haste, copies and doubt.

The socket that submits a scene knows nothing of studies, so whatever lists a study's scenes calls `settle` first.
"""

from collections import defaultdict

import numpy as np
from django.db.models import Exists, OuterRef

from ink.scene import Scene
from scenes.models import Label
from studies.models import Entry, Study
from studies.submissions import Submission, batches

HURRIED_SECONDS_AN_OBJECT = 2
OUTLINE_POINTS = 48
COPY_TOLERANCE = 4  # in 255ths of the scene's longer side


def outline(scene: Scene) -> bytes:
    """Points at even steps along the pen's path, within the ink's own box: a moved or scaled copy has the same."""
    path = np.concatenate([stroke[:, :2] for stroke in scene.strokes])
    path = path - path.min(0)
    travelled = np.concatenate([[0], np.hypot(*np.diff(path, axis=0).T).cumsum()])
    steps = np.linspace(0, travelled[-1], OUTLINE_POINTS)
    points = np.array([np.interp(steps, travelled, axis) for axis in path.T])
    return np.rint(points * 255 / (path.max() or 1)).astype(np.uint8).tobytes()


def measure(entry: Entry, scene: Scene) -> None:
    strokes = scene.strokes
    timed = all(stroke.shape[1] > 2 for stroke in strokes)
    entry.seconds = float(np.ptp(np.concatenate([stroke[:, 2] for stroke in strokes]))) / 1000 if timed else None
    entry.hurried = entry.seconds is not None and entry.seconds < HURRIED_SECONDS_AN_OBJECT * len(scene.objects)
    entry.labels = labels_in(scene)
    entry.stroke_count, entry.outline = len(strokes), outline(scene)


def labels_in(scene: Scene) -> list[str]:
    return [drawn.label for drawn in scene.objects if drawn.label]


class Originals:
    """The outlines of a study's scenes that copy no other, loaded as they are needed."""

    def __init__(self, study: Study) -> None:
        self.entries = study.entries.filter(copy_of=None).exclude(submitted_at=None).order_by("pk")
        self.loaded: dict[int, tuple[list[int], bytearray]] = {}

    def load(self, stroke_count: int) -> tuple[list[int], bytearray]:
        if stroke_count not in self.loaded:
            rows = list(self.entries.filter(stroke_count=stroke_count).values_list("pk", "outline"))
            self.loaded[stroke_count] = [key for key, _ in rows], bytearray().join(line for _, line in rows)
        return self.loaded[stroke_count]

    def check(self, entry: Entry) -> None:
        """Marks `entry` as a copy, or else remembers it. Its like must be loaded before it is saved as submitted."""
        keys, outlines = self.load(entry.stroke_count)
        if (index := _first_alike(outlines, bytes(entry.outline))) is None:
            keys.append(entry.pk)
            outlines += entry.outline
        else:
            entry.copy_of_id = keys[index]


def _first_alike(outlines: bytearray, line: bytes) -> int | None:
    own = np.frombuffer(line, np.uint8).astype(np.int16)
    others = np.frombuffer(outlines, np.uint8).reshape(-1, len(own))
    close = np.arange(len(others))
    for step in (OUTLINE_POINTS // 2, 1):  # four coordinates rule out nearly all
        close = close[np.abs(others[close, ::step] - own[::step]).max(1) <= COPY_TOLERANCE]
    return int(close[0]) if len(close) else None


def settle(study: Study) -> None:
    """Measures the scenes that were submitted since the last call."""
    originals = Originals(study)
    for batch in batches(study.entries.filter(submitted_at=None, scene__submitted_at__isnull=False)):
        for submission in batch:
            entry = submission.entry
            measure(entry, submission.scene)
            originals.check(entry)
            entry.submitted_at, entry.belief = entry.scene.submitted_at, belief(submission)
            fields = ("submitted_at", "belief", "seconds", "hurried", "labels", "stroke_count", "outline", "copy_of_id")
            Entry.objects.filter(pk=entry.pk, submitted_at=None).update(**{f: getattr(entry, f) for f in fields})


def belief(submission: Submission) -> float | None:
    """The probability that the model gave the scene's least likely label; None until it has ranked them all."""
    least = 1.0
    for key, drawn in zip(submission.stored.objects, submission.scene.objects, strict=True):
        if label := submission.stored.labels.get(key):
            if label.ranking is None:
                return None
            least = min(least, probability(label, drawn.label))
    return least


def probability(label: Label, name: str | None) -> float:
    return next((guess["probability"] for guess in label.ranking or () if guess["label"] == name), 0.0)


def weigh(study: Study) -> None:
    """Fills in `belief` where the rankings came after the scene was measured."""
    unranked = Label.objects.filter(scene=OuterRef("scene"), current=True, ranking__isnull=True)
    for batch in batches(study.entries.filter(~Exists(unranked), belief=None).exclude(submitted_at=None)):
        alike = defaultdict(list)
        for submission in batch:
            alike[belief(submission)].append(submission.entry.pk)
        for value, keys in alike.items():
            Entry.objects.filter(pk__in=keys).update(belief=value)

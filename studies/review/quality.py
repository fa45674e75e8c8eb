"""What review filters and sorts by, worked out once for each submitted scene: its labels, haste, copies and doubt."""

from collections import defaultdict

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from ink.scene import Scene
from scenes.models import Label
from studies.models import Study, Trial
from studies.submissions import Submission, batches

HURRIED_SECONDS_AN_OBJECT = 2
SIGNATURE_POINTS = 48
COPY_TOLERANCE = 4  # in 255ths of the scene's longer side
_MEASURES = (
    *("measured_at", "seconds", "hurried", "labels", "stroke_count"),
    *("path_signature", "copy_of", "min_label_probability"),
)


def path_signature(scene: Scene) -> bytes:
    """Points at even steps along the pen's path, within the ink's own box: a moved or scaled copy has the same."""
    path = np.concatenate([stroke[:, :2] for stroke in scene.strokes])
    path = path - path.min(0)
    travelled = np.concatenate([[0], np.hypot(*np.diff(path, axis=0).T).cumsum()])
    steps = np.linspace(0, travelled[-1], SIGNATURE_POINTS)
    points = np.array([np.interp(steps, travelled, axis) for axis in path.T])
    return np.rint(points * 255 / (path.max() or 1)).astype(np.uint8).tobytes()


def measure(trial: Trial, scene: Scene) -> None:
    """Sets the trial's fields, and does not save them."""
    strokes = scene.strokes
    timed = bool(strokes) and all(stroke.shape[1] > 2 for stroke in strokes)
    trial.seconds = float(np.ptp(np.concatenate([stroke[:, 2] for stroke in strokes]))) / 1000 if timed else None
    trial.hurried = trial.seconds is not None and trial.seconds < HURRIED_SECONDS_AN_OBJECT * len(scene.objects)
    trial.labels = labels_in(scene)
    trial.stroke_count, trial.path_signature = len(strokes), path_signature(scene) if strokes else b""
    trial.measured_at = timezone.now()


def labels_in(scene: Scene) -> list[str]:
    return [drawn.label for drawn in scene.objects if drawn.label]


class Originals:
    """The path signatures of a study's scenes that copy no other, loaded as they are needed."""

    def __init__(self, study: Study) -> None:
        self.trials = study.trials.filter(copy_of=None).exclude(measured_at=None).order_by("pk")
        self.loaded: dict[int, tuple[list[int], bytearray]] = {}

    def load(self, stroke_count: int) -> tuple[list[int], bytearray]:
        if stroke_count not in self.loaded:
            rows = list(self.trials.filter(stroke_count=stroke_count).values_list("pk", "path_signature"))
            self.loaded[stroke_count] = [key for key, _ in rows], bytearray().join(data for _, data in rows)
        return self.loaded[stroke_count]

    def check(self, trial: Trial) -> None:
        """Marks `trial` as a copy, or else remembers it. Load its stroke count before it is saved as measured."""
        if not trial.stroke_count:
            return
        keys, signatures = self.load(trial.stroke_count)
        if (index := _first_alike(signatures, bytes(trial.path_signature))) is None:
            keys.append(trial.pk)
            signatures += trial.path_signature
        else:
            trial.copy_of_id = keys[index]


def _first_alike(signatures: bytearray, signature: bytes) -> int | None:
    own = np.frombuffer(signature, np.uint8).astype(np.int16)
    others = np.frombuffer(signatures, np.uint8).reshape(-1, len(own))
    close = np.arange(len(others))
    for step in (SIGNATURE_POINTS // 2, 1):  # four coordinates rule out nearly all
        close = close[np.abs(others[close, ::step] - own[::step]).max(1) <= COPY_TOLERANCE]
    return int(close[0]) if len(close) else None


def measure_finished(study: Study, trials: QuerySet[Trial]) -> None:
    """Measures those of `trials` that are finished and have a scene. Needs the study's lock."""
    originals = Originals(study)
    for batch in batches(trials.filter(study=study, measured_at=None, finished_at__isnull=False, scene__isnull=False)):
        for submission in batch:
            trial = submission.trial
            measure(trial, submission.scene)
            trial.hurried &= not submission.stored.scene.timed_out
            originals.check(trial)
            trial.min_label_probability = min_label_probability(submission)
            trial.save(update_fields=_MEASURES)


def measure_again(study: Study, trials: QuerySet[Trial]) -> None:
    """For trials whose scene may have changed since it was measured. Needs the study's lock."""
    if trials.filter(study=study, measured_at__isnull=False).update(measured_at=None, copy_of=None):
        measure_finished(study, trials)


def min_label_probability(submission: Submission) -> float | None:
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


def update_label_probability(trials: QuerySet[Trial]) -> None:
    """Fills in `min_label_probability` where the rankings came after the scene was measured."""
    unranked = Label.objects.filter(scene=OuterRef("scene"), current=True, ranking__isnull=True)
    waiting = trials.filter(min_label_probability=None, measured_at__isnull=False)
    for batch in batches(waiting.filter(~Exists(unranked))):
        alike = defaultdict(list)
        for submission in batch:
            alike[min_label_probability(submission)].append(submission.trial.pk)
        for value, keys in alike.items():
            waiting.filter(pk__in=keys).update(min_label_probability=value)

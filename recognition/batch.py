"""Label a stream of scenes of any length."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from ink.formats.csv_file import escape
from ink.scene import Scene
from recognition.grouping import group_scene
from recognition.recogniser import Ranking, Recogniser

BATCH_OBJECTS = 512
HEADER = b"scene_id,object,strokes,rank,label,probability\n"


def batches(scenes: Iterable[Scene], objects: int = BATCH_OBJECTS) -> Iterator[list[Scene]]:
    batch: list[Scene] = []
    size = 0
    for scene in scenes:
        batch.append(scene)
        size += len(scene.objects) + len(scene.loose) or 1
        if size >= objects:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def rank_scenes(
    scenes: Iterable[Scene], recogniser: Recogniser, top: int
) -> Iterator[tuple[Scene, list[Ranking | None]]]:
    """Each scene, with its loose strokes grouped, and the rankings of its objects."""
    for batch in batches(scenes):
        grouped = [group_scene(scene, recogniser.model.fast) if scene.loose else scene for scene in batch]
        yield from zip(grouped, recogniser.rank([scene.objects for scene in grouped], top), strict=True)


def csv_rows(scene: Scene, rankings: Sequence[Ranking | None]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        (escape(scene.scene_id), number, " ".join(map(str, strokes)), rank, escape(label), f"{probability:.6f}")
        for number, (strokes, ranking) in enumerate(zip(scene.stroke_numbers(), rankings, strict=True))
        if ranking
        for rank, (label, probability) in enumerate(ranking.guesses, 1)
    )
    return text.getvalue().encode()

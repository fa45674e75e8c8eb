"""How the time and memory of reading and classifying a file grow with it: `python benchmarks/files.py`.

The usual file has 10 scenes of 5 objects, each 10 strokes of 50 points. It is made ten times as large in three ways.
"""

import tempfile
import time
import tracemalloc
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import sketchweb
from ink.formats import tables
from ink.formats.scene_json import scene_to_line
from ink.formats.svg import scene_to_svg
from ink.reading import read_scenes
from ink.scene import Scene, SceneObject

SIZES = {"usual": (10, 5, 50), "scenes": (100, 5, 50), "objects": (10, 50, 50), "points": (10, 5, 500)}


def scribbles(count: int, objects: int, points: int) -> list[Scene]:
    """Smooth random curves. No two objects are alike, so the model's memory of drawings does not help."""
    random = np.random.default_rng([count, objects, points])
    along = np.linspace(0, 1, points)[:, None]

    def stroke(centre: np.ndarray) -> np.ndarray:
        curve = centre + 40 * np.sin(along * random.uniform(1, 6, 2) + random.uniform(0, 6, 2))
        return np.column_stack([curve.round(2), (along * 1000).round()])

    def drawn(index: int) -> SceneObject:
        return SceneObject(tuple(stroke(150 * np.array(divmod(index, 8))) for _ in range(10)))

    return [Scene(f"s{number}", tuple(map(drawn, range(objects)))) for number in range(count)]


def write_lines(scenes: list[Scene], folder: Path) -> None:
    (folder / "scenes.jsonl").write_text("".join(map(scene_to_line, scenes)))


def write_loose(scenes: list[Scene], folder: Path) -> None:
    write_lines([replace(scene, objects=(), loose=tuple(scene.strokes)) for scene in scenes], folder)


def write_list(scenes: list[Scene], folder: Path) -> None:
    (folder / "scenes.json").write_text(f"[{','.join(map(scene_to_line, scenes))}]")


def write_svg(scenes: list[Scene], folder: Path) -> None:
    for scene in scenes:
        (folder / f"{scene.scene_id}.svg").write_text(scene_to_svg(scene))


def write_tables(scenes: list[Scene], folder: Path) -> None:
    parts = {table: [table.header()] for table in (tables.SCENES, tables.OBJECTS, tables.STROKES, tables.POINTS)}
    for scene in scenes:
        key = {"scene_id": scene.scene_id}
        parts[tables.SCENES].append(tables.SCENES.encode([key]))
        parts[tables.OBJECTS].append(tables.OBJECTS.encode({**key, "object": n} for n in range(len(scene.objects))))
        for number, (index, stroke) in enumerate(scene.in_drawing_order()):
            row = {**key, "stroke": number, "object": index, "state": "drawn"}
            parts[tables.STROKES].append(tables.STROKES.encode([row]))
            parts[tables.POINTS].append(tables.encode_points(scene.scene_id, number, stroke))
    for table, chunks in parts.items():
        (folder / table.name).write_bytes(b"".join(chunks))


def read(folder: Path) -> None:
    deque(read_scenes(folder), maxlen=0)


def measure(job: Callable[[], object]) -> tuple[float, float]:
    """CPU seconds, then from a second run the peak megabytes that Python and NumPy allocated."""
    start = time.process_time()
    job()
    seconds = time.process_time() - start
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def main() -> None:
    jobs: list[tuple[str, Callable[[list[Scene], Path], None], Callable[[Path], object]]] = [
        ("Read JSON Lines", write_lines, read),
        ("Read a JSON list", write_list, read),
        ("Read SVG", write_svg, read),
        ("Read a CSV export", write_tables, read),
        ("Classify JSON Lines", write_lines, sketchweb.classify),
        ("Group and classify", write_loose, sketchweb.classify),
    ]
    sketchweb.classify(replace(Scene("warm"), loose=tuple(scribbles(1, 2, 50)[0].strokes)))
    print("| Job | Usual | 10 × scenes | 10 × objects | 10 × points |\n|---|---|---|---|---|")
    for name, write, job in jobs:
        figures = []
        for size in SIZES.values():
            with tempfile.TemporaryDirectory() as folder:
                write(scribbles(*size), Path(folder))
                figures.append(measure(partial(job, Path(folder))))
        seconds, megabytes = figures[0]
        growth = " | ".join(f"{more / seconds:.1f}, {peak / megabytes:.1f}" for more, peak in figures[1:])
        print(f"| {name} | {seconds * 1000:,.0f} ms, {megabytes:.1f} MB | {growth} |", flush=True)


if __name__ == "__main__":
    main()

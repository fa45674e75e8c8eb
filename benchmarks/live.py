"""Pen up to labels, for a crowd of study participants on a stack of its own.

    python benchmarks/live.py FILE --participants 200 --seconds 60 --json

Each participant replays the file's objects into one scene, from a different place in the file. Every other one
confirms each object's label. A stroke's latency runs until labels that include it arrive, and is infinite (1e999 in
JSON) if none do. The result goes to standard output; a breakdown by time and by process goes to standard error.
"""

import argparse
import asyncio
import gc
import itertools
import json
import math
import random
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing import Process
from pathlib import Path
from uuid import UUID

import numpy as np
import psutil

from benchmarks import crowd
from benchmarks.crowd import Drawer
from ink.reading import read_scenes
from ink.scene import SceneObject
from tests.stack import Stack, wait_for

PROCESSES = ("live worker", "broker", "web server", "database")
SECONDS_A_ROW = 5


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--participants", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--rate", type=float, default=1, help="strokes a second, each")
    parser.add_argument("--then", type=float, default=0, help="seconds more, at one stroke a second")
    parser.add_argument("--grouping", action="store_true", help="leave the strokes to be grouped automatically")
    parser.add_argument("--drawn", type=int, default=0, help="strokes that each scene holds at the start")
    parser.add_argument("--faults", action="store_true", help="kill each part of the stack in turn")
    parser.add_argument("--flood", action="store_true", help="add one participant who floods their socket")
    parser.add_argument("--json", action="store_true")
    return parser.parse_args()


def recruit(count: int, objects: Sequence[SceneObject], *, grouping: bool) -> list[Drawer]:
    from django.conf import settings
    from django.contrib.sessions.backends.db import SessionStore

    from frontend.system import owner
    from scenes import access, assets
    from studies.design.protocols import create_study
    from studies.participation.enrolment import join

    categories = sorted({drawn.label for drawn in objects if drawn.label} | {*assets.default("model").categories})
    group = {"name": "free", "categories": categories, "fewest": 1, "most": 1}
    study = create_study(owner(), "Crowd", "blank", groups=[group], practice=False, live_labels=True, grouping=grouping)
    drawers = []
    for _ in range(count):
        participant, session = join(study), SessionStore()
        access.hold(session, study.code, participant.access_key)
        session.save()
        drawers.append(
            Drawer(str(participant.trials.get().scene_id), f"{settings.SESSION_COOKIE_NAME}={session.session_key}")
        )
    return drawers


def fill(drawers: list[Drawer], scenes: Sequence[Sequence[SceneObject]], count: int, *, grouping: bool) -> None:
    """Gives every scene `count` strokes, as the file's scenes laid side by side, and waits for their labels."""
    from scenes import points
    from scenes.live import predictions
    from scenes.models import Scene, Stroke

    tiled = (
        (f"t{turn}-{index}", crowd.at_pen_density(stroke[:, :2] + [1500 * (1 + turn % 10), 1100 * (turn // 10)], 0))
        for turn, scene in enumerate(itertools.cycle(scenes))
        for index, drawn in enumerate(scene)
        for stroke in drawn.strokes
    )
    strokes = [(key, points.pack(*ink.values())) for key, ink in itertools.islice(tiled, count)]
    for drawer in drawers if count else ():
        Stroke.objects.bulk_create(
            Stroke(scene_id=drawer.scene_id, key=f"t{n}", number=n, object_key="" if grouping else key, points=data)
            for n, (key, data) in enumerate(strokes)
        )
        Scene.objects.filter(pk=drawer.scene_id).update(stroke_count=count)
        predictions.request(UUID(drawer.scene_id))
    wait_for(lambda: not Scene.objects.exclude(waiting_since=None).exists(), 600)


def usage(stack: Stack) -> dict[str, tuple[float, int]]:
    """Processor seconds and bytes of memory for each part."""
    families = {name: [stack.process(name), *stack.process(name).children()] for name in PROCESSES}
    used = {}
    for name, family in (families | {"load generator": [psutil.Process()]}).items():
        seconds = 0.0
        for process in family:
            with suppress(psutil.NoSuchProcess):
                seconds += sum(process.cpu_times()[:4])
        used[name] = seconds, family[0].memory_info().rss
    return used


async def run(stack: Stack, drawers: list[Drawer], options: argparse.Namespace) -> list[dict[str, tuple[float, int]]]:
    links = [await crowd.Link(stack.url, drawer).connect() for drawer in drawers]
    samples = [usage(stack)]
    start = time.monotonic() + 0.2
    for turn, name in enumerate(PROCESSES if options.faults else ()):
        at = (turn + 0.25) * options.seconds / len(PROCESSES) + 1
        print(f"kill -9 the {name} at {at:.0f} s", file=sys.stderr)
        asyncio.get_running_loop().call_at(start + at, stack.process(name).kill)
    drawing = asyncio.gather(*(link.draw(start) for link in links))
    while not drawing.done():
        await asyncio.wait([drawing], timeout=start + len(samples) * SECONDS_A_ROW - time.monotonic())
        with suppress(psutil.NoSuchProcess):
            samples.append(usage(stack))
    drawing.result()
    await asyncio.gather(*(link.socket.close() for link in links))
    return samples


def percentile_ms(latencies: Sequence[float], percent: int) -> float:
    return round(1000 * float(np.percentile(latencies, percent, method="inverted_cdf")), 1)


def break_down(strokes: list[tuple[float, float]], samples: list[dict[str, tuple[float, int]]]) -> None:
    print("seconds  strokes  p50 ms  p95 ms  max ms  web MB  worker MB", file=sys.stderr)
    for row, timed in itertools.groupby(sorted(strokes), lambda stroke: int(max(stroke[0], 0) // SECONDS_A_ROW)):
        latencies = [latency for _, latency in timed]
        web, worker = (
            samples[min(row + 1, len(samples) - 1)][name][1] / 2**20 for name in ("web server", "live worker")
        )
        figures = " ".join(f"{percentile_ms(latencies, percent):7}" for percent in (50, 95, 100))
        print(f"{row * SECONDS_A_ROW:7} {len(latencies):8} {figures} {web:7.0f} {worker:10.0f}", file=sys.stderr)


def report_costs(strokes: int, samples: list[dict[str, tuple[float, int]]]) -> None:
    costs = {name: 1000 * (samples[-1][name][0] - samples[0][name][0]) / strokes for name in samples[0]}
    shares = ", ".join(f"{name} {cost:.2f}" for name, cost in costs.items())
    print(f"processor ms a stroke: {sum(costs.values()):.2f} ({shares})", file=sys.stderr)


def main() -> None:
    options = arguments()
    scenes = [scene.objects for scene in read_scenes(options.file) if scene.objects]
    objects = list(itertools.chain(*scenes))
    generator = random.Random(0)
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        stack.attach()
        flooder, *drawers = recruit(options.participants + 1, objects, grouping=options.grouping)
        for number, drawer in enumerate(drawers):
            # Each is shifted, so that people who replay the same object do not share the worker's cached scores.
            replay = (
                SceneObject(tuple(stroke[:, :2] + number + turn * 7 for stroke in drawn.strokes), drawn.label)
                for turn, scene in enumerate(itertools.islice(itertools.cycle(scenes), number, None))
                for drawn in scene
            )
            times = list(crowd.schedule([(options.seconds, options.rate), (options.then, 1)], generator))
            crowd.plan(drawer, replay, times, confirm=number % 2 == 1, grouping=options.grouping)
        fill(drawers, scenes, options.drawn, grouping=options.grouping)
        gc.freeze()
        stack.settle()
        if options.flood:
            Process(target=crowd.flood, args=(stack.url, flooder, options.seconds), daemon=True).start()
        samples = asyncio.run(run(stack, drawers, options))
        [(stored,)] = stack.sql("SELECT count(*) FROM scenes_stroke WHERE scene_id <> %s", flooder.scene_id)

    strokes = [(at, drawer.latency.get(edit, math.inf)) for drawer in drawers for edit, at in drawer.strokes.items()]
    latencies = [latency for _, latency in strokes]
    break_down(strokes, samples)
    if not options.faults:  # a killed process takes its count with it
        report_costs(len(strokes), samples)
    result = {
        "p50_ms": percentile_ms(latencies, 50),
        "p95_ms": percentile_ms(latencies, 95),
        "sent": len(strokes),
        "labelled": sum(map(math.isfinite, latencies)),
        "stored": stored,
    }
    as_text = "\n".join(f"{name:9}{value}" for name, value in result.items())
    print(json.dumps(result).replace("Infinity", "1e999") if options.json else as_text)


if __name__ == "__main__":
    main()

"""How long the drawing pages and the HTTP API take, for a small and a large file: `python benchmarks/pages.py FILE`."""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from benchmarks.baseline import median_ms
from ink.formats.scene_json import scene_to_line
from ink.reading import read_scenes
from ink.scene import Scene, SceneObject
from tests.stack import Stack


def shifted(scene: Scene, by: float) -> Scene:
    """The same drawing as new ink, so that no cache answers for it."""
    return replace(scene, objects=tuple(SceneObject(tuple(s + by for s in drawn.strokes)) for drawn in scene.objects))


def main(file: Path) -> None:
    scenes = list(read_scenes(file))
    everything = Scene("everything", tuple(drawn for scene in scenes for drawn in scene.objects)[:1000])
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        stack.attach()
        from frontend.system import owner
        from scenes import models, store

        browser, shifts = build_opener(ProxyHandler({}), HTTPCookieProcessor()), count()
        browser.open(stack.link).close()
        token = {"Authorization": f"Bearer {stack.run('token').stdout.strip()}", "Content-Type": "text/plain"}
        stack.settle()

        def fetch(path: str, body: bytes | None = None) -> bytes:
            return browser.open(Request(stack.url + path, body, token)).read()

        def report(name: str, work: Callable[..., object], *arguments: object) -> None:
            print(f"{name:48}{median_ms(lambda: work(*arguments), 5):8.0f} ms")

        for scene in (scenes[0], everything):
            row = models.Scene(owner=owner())
            store.create([(row, scene)])
            report(f"scene page, {len(scene.strokes)} strokes", fetch, f"/scenes/{row.pk}")
            report("  through the API", fetch, f"/api/scenes/{row.pk}")
        for path in ("/scenes/", "/relations/?category=person", "/healthz"):
            report(path, fetch, path)
        for sent in (scenes[:1], scenes):
            bodies = ["".join(scene_to_line(shifted(scene, next(shifts))) for scene in sent).encode() for _ in range(8)]
            objects = sum(len(scene.objects) for scene in sent)
            report(f"POST /api/classify, {objects} objects", lambda left: fetch("/api/classify", left.pop()), bodies)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

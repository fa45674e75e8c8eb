"""How long one person's strokes wait to be saved while another socket does its worst, on a stack of its own.

python benchmarks/bystander.py
"""

import json
import multiprocessing
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ink import limits
from tests.sockets import Deaf, Pen, Visitor, long_strokes, stroke
from tests.stack import Stack

KEYS = [f"s{number}" for number in range(limits.STROKES_PER_SCENE)]


def send(pen: Pen, *edits: list[dict[str, Any]]) -> None:
    for changes in edits:
        if (answer := pen.edit(*changes))["type"] != "ack":
            raise RuntimeError(answer)


def fill_a_scene(pen: Pen) -> None:
    send(pen, *long_strokes(len(KEYS), limits.POINTS_PER_SCENE // len(KEYS)))


def reopen_it(pen: Pen) -> None:
    pen.send(type="sync")
    pen.hear("scene")


def load_its_page(pen: Pen) -> None:
    request = urllib.request.Request(f"{pen.visitor.url}/scenes/{pen.scene_id}", headers={"Accept-Encoding": "gzip"})
    pen.visitor.opener.open(request).read()


def move_100_strokes_400_times(pen: Pen) -> None:
    send(pen, [{"op": "move", "strokes": KEYS[:100], "dx": 1, "dy": 1}] * 400)


def move_all_strokes_20_times(pen: Pen) -> None:
    send(pen, [{"op": "move", "strokes": KEYS, "dx": 1, "dy": 1}] * 20)


def label_and_submit_1000_objects(pen: Pen) -> None:
    labels = [{"op": "label", "object": f"o{number}", "label": "cat"} for number in range(limits.OBJECTS_PER_SCENE)]
    send(pen, [*labels, {"op": "submit"}])


def sync_and_never_read(pen: Pen) -> None:
    deaf = Deaf(pen.visitor, pen.scene_id)
    for _ in range(80):
        deaf.send(type="sync")
        time.sleep(0.1)


def upload_30_mib(pen: Pen) -> None:
    body = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n' + b"x\n" * 15 * 2**20
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    with suppress(urllib.error.HTTPError):
        pen.visitor.opener.open(urllib.request.Request(f"{pen.visitor.url}/scenes/new", body + b"\r\n--b--", headers))


DEEDS: list[Callable[[Pen], None]] = [
    *(fill_a_scene, reopen_it, load_its_page, move_100_strokes_400_times, move_all_strokes_20_times),
    *(label_and_submit_1000_objects, sync_and_never_read, upload_30_mib),
]


def misbehave(url: str, link: str, pipe: Any) -> None:
    pen = Pen(Visitor(url, link))
    for deed in DEEDS:
        pipe.recv()
        deed(pen)
        pipe.send(None)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        stack.settle()
        ours, theirs = multiprocessing.Pipe()
        other = multiprocessing.Process(target=misbehave, args=(stack.url, stack.link, theirs), daemon=True)
        other.start()
        pen, web = Pen(Visitor(stack.url, stack.link)), stack.process("web server")
        for deed in DEEDS:
            ours.send(None)
            began, waits = time.monotonic(), []
            while not ours.poll(0.03) and other.is_alive():
                sent = time.monotonic()
                send(pen, [stroke(f"s{pen.seq}")])
                waits.append(time.monotonic() - sent)
            if not ours.poll():
                raise RuntimeError(f"{deed.__name__} failed")
            ours.recv()
            figures = {
                "seconds": round(time.monotonic() - began, 1),
                "longest_wait_ms": round(1000 * max(waits or [0])),
            }
            print(json.dumps({"while": deed.__name__, **figures, "web_mb": web.memory_info().rss >> 20}), flush=True)


if __name__ == "__main__":
    main()

"""A large study on a stack of its own: how quickly its pages answer, and how much memory exporting it takes.

    python benchmarks/review.py FILE --scenes 20000

The file's scenes are repeated, each object nudged, and given to participants 25 at a time. The study is measured at a
tenth of its size and then whole. Pages are timed over HTTP, one at a time, after a first request to warm up.
"""

import argparse
import re
import statistics
import subprocess
import tempfile
import time
import timeit
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import psutil

from ink.formats.scene_json import scene_to_line
from ink.reading import read_scenes
from ink.scene import Scene
from sketchweb.launcher.services import SKETCHWEB
from tests.stack import Stack

REPEATS = 9
MEBIBYTE = 2**20


def varied(scenes: list[Scene], count: int) -> Iterator[Scene]:
    random = np.random.default_rng(0)
    for number, scene in enumerate(islice(cycle(scenes), count)):
        objects = tuple(
            replace(drawn, strokes=tuple(stroke[:, :2] + nudge for stroke in drawn.strokes))
            for drawn, nudge in zip(scene.objects, random.integers(-60, 60, (len(scene.objects), 2)), strict=True)
        )
        yield replace(scene, scene_id=f"s{number}", participant=f"p{number // 25}", objects=objects)


def command(stack: Stack, *arguments: str | Path) -> str:
    began, peak = time.perf_counter(), 0
    process = psutil.Popen([*SKETCHWEB, *map(str, arguments)], env=stack.environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.1)
    if process.returncode:
        raise SystemExit(f"sketchweb {arguments[0]} failed")
    return f"{time.perf_counter() - began:6.1f} s, at most {peak / MEBIBYTE:.0f} MiB"


def download(stack: Stack, browser: urllib.request.OpenerDirector) -> str:
    server, began = stack.process("web server"), time.perf_counter()
    before = peak = server.memory_info().rss
    maker = 0
    with browser.open(f"{stack.url}/studies/large/export.zip") as reply:
        size, first = len(reply.read(1)), time.perf_counter() - began
        while chunk := reply.read(MEBIBYTE // 16):
            size, peak = size + len(chunk), max(peak, server.memory_info().rss)
            with suppress(psutil.NoSuchProcess):
                maker = max([maker, *(child.memory_info().rss for child in server.children())])
    took, growth = time.perf_counter() - began, (peak - before) / MEBIBYTE
    memory = f"the server grew by {growth:.0f} MiB, and the export's process took {maker / MEBIBYTE:.0f} MiB"
    return f"{took:6.1f} s, first byte at {first:.2f} s, {size / MEBIBYTE:.0f} MiB; {memory}"


def pages(stack: Stack, browser: urllib.request.OpenerDirector) -> dict[str, Callable[[], str]]:
    """The last one deletes the study."""

    def visit(path: str, **form: str) -> Callable[[], str]:
        url, data = f"{stack.url}/studies/{path}", urlencode(form).encode() or None
        return lambda: browser.open(url, data).read().decode(errors="replace")

    [(label, trial)] = stack.sql("SELECT labels[1], id FROM studies_trial ORDER BY id LIMIT 1")
    category = urlencode({"category": label})
    token = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', visit("large/team/")())[0]
    reads = ["", "review/", "review/?page=999999", f"review/?{category}", "review/?participant=p7"]
    reads += ["review/?flag=copy", "review/?status=unreviewed&order=doubt", "review/queue/", f"review/{trial}/"]
    reads += [f"review/{trial}/?order=doubt", "decisions/", "participants/", "averages/", f"average.png?{category}"]
    return {
        "list of studies": visit(""),
        **{path or "dashboard": visit(f"large/{path}") for path in [*reads, "export/"]},
        "accept, then the next scene": visit(
            f"large/review/{trial}/decide/", action="accept", csrfmiddlewaretoken=token
        ),
        "delete the study": visit("large/delete/", name="Large", csrfmiddlewaretoken=token),
    }


def processor_seconds(stack: Stack) -> float:
    """The web server's and the database's, whose connections count as finished children."""
    return sum(sum(stack.process(name).cpu_times()[:4]) for name in ("web server", "database"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--scenes", type=int, default=20_000)
    options = parser.parse_args()
    scenes, done = varied(list(read_scenes(options.file)), options.scenes), 0
    with tempfile.TemporaryDirectory() as scratch, Stack(Path(scratch)) as stack:
        browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
        browser.open(stack.link).close()
        stack.settle()
        for size in (options.scenes // 10, options.scenes):
            file = Path(scratch, "scenes.jsonl")
            with file.open("w") as output:
                output.writelines(map(scene_to_line, islice(scenes, size - done)))
            accept = [] if done else ["--accept"]
            print(f"{size:,} scenes", flush=True)
            print(
                f"  import {size - done:<9,}", command(stack, "import", file, "--study", "Large", "--no-rank", *accept)
            )
            print("  export command  ", command(stack, "export", "large", "--output", Path(scratch, str(size))))
            print("  export download ", download(stack, browser), flush=True)
            done = size
        print(f"{'Milliseconds':44}median  slowest  processor")
        *visits, (deleting, delete) = pages(stack, browser).items()
        for name, visit in visits:
            visit()
            used = processor_seconds(stack)
            times = [1000 * seconds for seconds in timeit.repeat(visit, number=1, repeat=REPEATS)]
            used = 1000 * (processor_seconds(stack) - used) / REPEATS
            print(f"  {name:42}{statistics.median(times):6.0f}{max(times):9.0f}{used:11.0f}", flush=True)
        print(f"  {deleting:42}{1000 * timeit.timeit(delete, number=1):6.0f}")


if __name__ == "__main__":
    main()

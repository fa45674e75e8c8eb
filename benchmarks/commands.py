"""How long the commands take, start-up included.

python benchmarks/commands.py FILE
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import count, cycle
from pathlib import Path

from benchmarks.baseline import median_ms
from benchmarks.pages import shifted
from ink.formats.scene_json import scene_to_line
from ink.reading import read_scenes
from ink.scene import Scene
from sketchweb.launcher.services import SKETCHWEB
from tests.stack import Stack


def write_file(path: Path, scenes: list[Scene], objects: int) -> int:
    """At least this many objects, each copy shifted so that the model's cache does not help."""
    written = 0
    with path.open("w") as file:
        for number, scene in zip(count(), cycle(scenes)):
            file.write(scene_to_line(replace(shifted(scene, number), scene_id=str(number))))
            written += len(scene.objects)
            if written >= objects:
                break
    return written


def run(stack: Stack, *arguments: str | Path) -> float:
    """Returns the command's peak memory in MB."""
    process = subprocess.Popen([*SKETCHWEB, *map(str, arguments)], env=stack.environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"sketchweb {arguments[0]} failed")
    return usage.ru_maxrss / 1024


def main(file: Path) -> None:
    scenes = list(read_scenes(file))
    with tempfile.TemporaryDirectory() as name:
        stack, sample = Stack(Path(name)), Path(name, "sample.jsonl")
        print(f"--help                 {median_ms(lambda: run(stack, '--help'), 5) / 1000:6.2f} s")
        write_file(sample, scenes, 1)
        print(f"classify, one scene    {median_ms(lambda: run(stack, 'classify', sample), 5) / 1000:6.2f} s")
        for size in (5_000, 50_000):
            objects, start = write_file(sample, scenes, size), time.perf_counter()
            memory = run(stack, "classify", sample)
            print(
                f"classify, {size:6,} objects {objects / (time.perf_counter() - start):5.0f} a second, {memory:.0f} MB"
            )
        for kind in ("first", "warm", "warm"):
            start = time.perf_counter()
            with stack:
                print(f"up to healthy, {kind:7} {time.perf_counter() - start:6.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

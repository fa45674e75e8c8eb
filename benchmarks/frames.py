"""How long the drawing page's frames take on a large scene: `python benchmarks/frames.py [--strokes N] [--json]`.

It starts its own stack, opens a generated scene in Chromium, and draws, erases, undoes, moves, pans and zooms with the
mouse while labels arrive. A frame's time is all that the page's main thread did between two animation frames (input,
messages, script, layout and paint), read from Chromium's trace.
"""

import argparse
import json
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Browser, Page, expect, sync_playwright

from tests.stack import Stack

BUDGET_MS = 16
STROKES_AN_OBJECT = 8
POINTS_A_STROKE = 60
MARK_FRAMES = "() => { const mark = () => (console.timeStamp('frame'), requestAnimationFrame(mark)); mark(); }"


def scribble(random: np.random.Generator, start: np.ndarray, step: float) -> np.ndarray:
    heading = random.uniform(0, 2 * np.pi) + random.normal(0.08, 0.15, POINTS_A_STROKE).cumsum()
    return start + step * np.column_stack([np.cos(heading), np.sin(heading)]).cumsum(0)


def crowded_scene(strokes: int) -> bytes:
    random = np.random.default_rng(0)
    objects = [
        {"strokes": [scribble(random, place + random.normal(0, 12, 2), 2).round(2).T.tolist() for _ in range(size)]}
        for size, place in (
            (min(STROKES_AN_OBJECT, strokes - first), random.uniform((0, 0), (1200, 800)))
            for first in range(0, strokes, STROKES_AN_OBJECT)
        )
    ]
    return json.dumps({"scene_id": "crowd", "objects": objects}).encode()


def drag(page: Page, points: Iterable[np.ndarray]) -> None:
    first, *rest = points
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point)
    page.mouse.up()


def settle(page: Page) -> None:
    expect(page.locator(".editor")).to_have_attribute("data-labels", "current", timeout=120_000)
    time.sleep(0.5)


def activities(page: Page) -> dict[str, Callable[[np.ndarray], None]]:
    random = np.random.default_rng(1)

    def with_tool(key: str) -> Callable[[np.ndarray], None]:
        def use(place: np.ndarray) -> None:
            page.keyboard.press(key)
            drag(page, scribble(random, place, 3))

        return use

    def undo(place: np.ndarray) -> None:
        page.keyboard.press("Control+z")
        time.sleep(0.2)

    def pan_and_zoom(place: np.ndarray) -> None:
        page.mouse.move(*place)
        for step in (12, -12):
            for _ in range(10):
                page.mouse.wheel(step, step)
            page.keyboard.press("+" if step > 0 else "-")

    tools = {"draw": with_tool("p"), "erase": with_tool("e"), "undo": undo, "move": with_tool("v")}
    return tools | {"pan and zoom": pan_and_zoom}


def frame_times(trace: bytes) -> np.ndarray:
    """A row for each frame: milliseconds by the clock, and of processor time."""
    events = json.loads(trace)["traceEvents"]
    marks = [event for event in events if event["name"] == "TimeStamp"]
    thread = marks[0]["pid"], marks[0]["tid"]
    tasks = [e for e in events if e["name"] == "RunTask" and (e["pid"], e["tid"]) == thread and "dur" in e]
    frames = np.searchsorted(sorted(mark["ts"] for mark in marks), [task["ts"] + task["dur"] for task in tasks])
    sums = [np.bincount(frames, [task.get(kind, 0) / 1000 for task in tasks]) for kind in ("dur", "tdur")]
    return np.column_stack(sums)[1:-1]  # the first and the last hold the tracing's own start and stop


def measure(browser: Browser, stack: Stack, strokes: int, repeats: int) -> dict[str, dict[str, Any]]:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(stack.link)
    with page.expect_navigation(timeout=120_000):
        page.set_input_files(
            "[data-part=file]", {"name": "crowd.json", "mimeType": "text/json", "buffer": crowded_scene(strokes)}
        )
    settle(page)
    page.evaluate(MARK_FRAMES)
    results = {}
    for name, act in activities(page).items():
        browser.start_tracing(page=page, categories=["devtools.timeline", "disabled-by-default-devtools.timeline"])
        for place in np.random.default_rng(2).uniform((200, 300), (900, 700), (repeats, 2)):
            act(place)
        settle(page)
        clock, processor = frame_times(browser.stop_tracing()).T
        results[name] = {
            "frames": len(clock),
            "over_budget": int((clock > BUDGET_MS).sum()),
            "p95_ms": round(np.percentile(clock, 95), 1),
            "worst_ms": round(clock.max(), 1),
            "worst_cpu_ms": round(processor.max(), 1),
        }
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strokes", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=10, help="gestures of each kind")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--no-proxy-server"])
        results = measure(browser, stack, options.strokes, options.repeats)
    if options.json:
        print(json.dumps(results))
        return
    print(f"{'':14}" + "".join(f"{column:>14}" for column in results["draw"]))
    for name, figures in results.items():
        print(f"{name:14}" + "".join(f"{figure:>14}" for figure in figures.values()))


if __name__ == "__main__":
    main()

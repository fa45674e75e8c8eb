"""Simulated study participants who draw over real websockets, on a schedule that does not wait for replies."""

import asyncio
import itertools
import math
import random
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Origin

from ink.scene import SceneObject, Stroke

PEN_HERTZ = 120
PEN_SPEED = 500  # canvas units a second
SECONDS_BETWEEN_PINGS = 2
SECONDS_TO_DRAIN = 10


class Reply(msgspec.Struct):
    type: str
    revision: int = 0
    reason: str = ""


@dataclass
class Drawer:
    """One participant. As the scene's only client, their edit number n is its revision n."""

    scene_id: str
    cookie: str
    plan: list[tuple[float, str]] = field(default_factory=list)
    """Seconds from the start, and what to send then."""
    strokes: dict[int, float] = field(default_factory=dict)
    """When each stroke is due, by its edit's number."""
    latency: dict[int, float] = field(default_factory=dict)
    acknowledged: int = 0
    edits: int = 0

    def add(self, at: float, change: dict[str, Any]) -> None:
        self.edits += 1
        edit = {"type": "edit", "client": "crowd", "seq": self.edits, "changes": [change]}
        self.plan.append((at, msgspec.json.encode(edit).decode()))
        if change["op"] == "stroke":
            self.strokes[self.edits] = at

    @property
    def done(self) -> bool:
        return self.acknowledged == self.edits and len(self.latency) == len(self.strokes)


def at_pen_density(stroke: Stroke, start_ms: float) -> dict[str, list[float]]:
    along = np.concatenate([[0], np.hypot(*np.diff(stroke[:, :2], axis=0).T).cumsum()])
    samples = np.linspace(0, along[-1], max(len(stroke), round(along[-1] / PEN_SPEED * PEN_HERTZ)))
    x, y = (np.interp(samples, along, stroke[:, axis]).round(2).tolist() for axis in (0, 1))
    times = start_ms + np.arange(len(samples)) * 1000 / PEN_HERTZ
    return {"x": x, "y": y, "t": times.round(1).tolist(), "p": (0.5 + 0.2 * np.sin(times / 90)).round(3).tolist()}


def schedule(phases: Sequence[tuple[float, float]], chance: random.Random) -> Iterator[float]:
    """Stroke times for (seconds, strokes a second) phases, from a random offset."""
    offset, start = chance.random(), 0.0
    for seconds, rate in phases:
        yield from (start + (step + offset) / rate for step in range(round(seconds * rate)))
        start += seconds


def plan(drawer: Drawer, objects: Iterable[SceneObject], times: list[float], *, confirm: bool, grouping: bool) -> None:
    """With `confirm`, each finished object is labelled between two strokes; without, all are labelled jointly."""
    strokes = ((f"o{number}", drawn, stroke) for number, drawn in enumerate(objects) for stroke in drawn.strokes)
    for number, (at, after) in enumerate(itertools.pairwise([*times, math.inf])):
        key, drawn, stroke = next(strokes)
        ink = at_pen_density(stroke, at * 1000)
        drawer.add(
            at, {"op": "stroke", "id": f"s{number}", "object": None if grouping else key, "pointer": "pen"} | ink
        )
        if confirm and not grouping and drawn.label and stroke is drawn.strokes[-1] and after < math.inf:
            drawer.add((at + after) / 2, {"op": "label", "object": key, "label": drawn.label, "how": "key"})
    pings = np.arange(times[0] * SECONDS_BETWEEN_PINGS, times[-1], SECONDS_BETWEEN_PINGS).tolist()
    drawer.plan += [(at + 0.37, '{"type":"ping"}') for at in pings]
    drawer.plan.sort(key=lambda step: step[0])


async def enter(url: str, drawer: Drawer) -> ClientConnection:
    address = f"{url.replace('http', 'ws', 1)}/ws/scenes/{drawer.scene_id}"
    options: dict[str, Any] = {"compression": None, "ping_interval": None, "proxy": None, "max_size": None}
    socket = await connect(address, origin=Origin(url), additional_headers={"Cookie": drawer.cookie}, **options)
    await socket.recv()  # the scene
    return socket


async def draw(socket: ClientConnection, drawer: Drawer, start: float) -> None:
    listening = asyncio.create_task(_listen(socket, drawer, start))
    for at, text in drawer.plan:
        await asyncio.sleep(start + at - time.monotonic())
        await socket.send(text)
    await asyncio.wait([listening], timeout=SECONDS_TO_DRAIN)
    if listening.done():
        listening.result()
    listening.cancel()


async def _listen(socket: ClientConnection, drawer: Drawer, start: float) -> None:
    decoder, labelled = msgspec.json.Decoder(Reply), 0
    while not drawer.done:
        reply = decoder.decode(await socket.recv(decode=False))
        if reply.type == "ack":
            drawer.acknowledged += 1
        elif reply.type == "labels":
            now = time.monotonic() - start  # counted from when the stroke was due, so a late sender hides nothing
            covered = range(labelled + 1, reply.revision + 1)
            drawer.latency |= {edit: now - drawer.strokes[edit] for edit in covered if edit in drawer.strokes}
            labelled = max(labelled, reply.revision)
        elif reply.type != "pong":
            raise RuntimeError(f"{reply.type}: {reply.reason}")

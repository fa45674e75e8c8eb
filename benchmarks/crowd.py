"""Simulated study participants who draw over real websockets, on a schedule that does not wait for replies."""

import asyncio
import itertools
import math
import random
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

import msgspec
import numpy as np
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.typing import Origin

from ink.scene import SceneObject, Stroke

PEN_HERTZ = 120
PEN_SPEED = 500  # canvas units a second
SECONDS_BETWEEN_PINGS = 2
SECONDS_TO_DRAIN = 15
TIMER_SLACK = 0.002  # asyncio's timers fire up to this late


class Reply(msgspec.Struct):
    type: str
    seq: int = 0
    revision: int = 0
    reason: str = ""


_replies = msgspec.json.Decoder(Reply)


@dataclass
class Drawer:
    """One participant. As the scene's only client, their edit number n is its revision n."""

    scene_id: str
    cookie: str
    edits: list[str] = field(default_factory=list)
    plan: list[tuple[float, int]] = field(default_factory=list)
    """Seconds from the start, and the number of the edit to send then, or 0 for a ping."""
    strokes: dict[int, float] = field(default_factory=dict)
    """When each stroke is due, by its edit's number."""
    latency: dict[int, float] = field(default_factory=dict)
    acknowledged: int = 0
    labelled: int = 0

    def add(self, at: float, change: dict[str, Any]) -> None:
        seq = len(self.edits) + 1
        self.edits.append(_edit("crowd", seq, change))
        self.plan.append((at, seq))
        if change["op"] == "stroke":
            self.strokes[seq] = at

    @property
    def done(self) -> bool:
        return self.acknowledged == self.labelled == len(self.edits)


def at_pen_density(stroke: Stroke, start_ms: float) -> dict[str, list[float]]:
    along = np.concatenate([[0], np.hypot(*np.diff(stroke[:, :2], axis=0).T).cumsum()])
    samples = np.linspace(0, along[-1], max(len(stroke), round(along[-1] / PEN_SPEED * PEN_HERTZ)))
    x, y = (np.interp(samples, along, stroke[:, axis]).round(2).tolist() for axis in (0, 1))
    times = start_ms + np.arange(len(samples)) * 1000 / PEN_HERTZ
    return {"x": x, "y": y, "t": times.round(1).tolist(), "p": (0.5 + 0.2 * np.sin(times / 90)).round(3).tolist()}


def schedule(phases: Sequence[tuple[float, float]], generator: random.Random) -> Iterator[float]:
    """Stroke times for (seconds, strokes a second) phases, from a random offset."""
    offset, start = generator.random(), 0.0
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
    pings = np.arange(times[0] * SECONDS_BETWEEN_PINGS, times[-1] + SECONDS_TO_DRAIN, SECONDS_BETWEEN_PINGS).tolist()
    drawer.plan += [(at + 0.37, 0) for at in pings]
    drawer.plan.sort()


class Link:
    """A drawer's socket. Like the page, it reconnects and sends again whatever was not acknowledged."""

    def __init__(self, url: str, drawer: Drawer) -> None:
        self.url, self.drawer = url, drawer
        self.sent, self.told_to_retry = 0, False

    async def connect(self) -> Self:
        address = f"{self.url.replace('http', 'ws', 1)}/ws/scenes/{self.drawer.scene_id}"
        options: dict[str, Any] = {"compression": None, "ping_interval": None, "proxy": None, "max_size": None}
        headers = {"Cookie": self.drawer.cookie}
        self.socket = await connect(address, origin=Origin(self.url), additional_headers=headers, **options)
        await self.socket.recv()  # the scene
        return self

    async def draw(self, start: float) -> None:
        listening = asyncio.create_task(self._stay_connected(start))
        for at, seq in self.drawer.plan:
            if (await asyncio.wait([listening], timeout=start + at - TIMER_SLACK - time.monotonic()))[0]:
                return listening.result()
            if seq in self.drawer.strokes:  # a late sender hides nothing, and an early one gains nothing
                self.drawer.strokes[seq] = min(at, time.monotonic() - start)
            self.sent = max(self.sent, seq)
            with suppress(ConnectionClosed):
                await self.socket.send(self.drawer.edits[seq - 1] if seq else '{"type":"ping"}')
                if self.told_to_retry and not seq:
                    await self._send_again()
        listening.cancel()
        return None

    async def _send_again(self) -> None:
        self.told_to_retry = False
        for text in self.drawer.edits[self.drawer.acknowledged : self.sent]:
            await self.socket.send(text)

    async def _stay_connected(self, start: float) -> None:
        while not self.drawer.done:
            try:
                self._hear(_replies.decode(await self.socket.recv(decode=False)), time.monotonic() - start)
            except ConnectionClosed:
                await asyncio.sleep(random.uniform(0.5, 1.5))
                with suppress(WebSocketException, OSError):
                    await self.connect()
                    await self._send_again()

    def _hear(self, reply: Reply, now: float) -> None:
        drawer = self.drawer
        if reply.type == "ack":
            drawer.acknowledged = max(drawer.acknowledged, reply.seq)
        elif reply.type == "labels":
            covered = range(drawer.labelled + 1, reply.revision + 1)
            drawer.latency |= {seq: now - drawer.strokes[seq] for seq in covered if seq in drawer.strokes}
            drawer.labelled = max(drawer.labelled, reply.revision)
        elif reply.type == "retry":
            self.told_to_retry = True
        elif reply.type != "pong":
            raise RuntimeError(f"{reply.type}: {reply.reason}")


def flood(url: str, drawer: Drawer, seconds: float) -> None:
    """Send strokes as fast as the server will read them, and come straight back when cut off."""

    async def keep_sending() -> None:
        ink = at_pen_density(np.array([[0.0, 0], [200, 100]]), 0)
        for visit in itertools.count():
            link = await Link(url, drawer).connect()
            with suppress(ConnectionClosed):
                for seq in itertools.count(1):
                    change = {"op": "stroke", "id": f"s{visit}-{seq}", "object": "o"} | ink
                    await link.socket.send(_edit(f"flood{visit}", seq, change))
                    await asyncio.sleep(0)

    with suppress(TimeoutError):
        asyncio.run(asyncio.wait_for(keep_sending(), seconds))


def _edit(client: str, seq: int, change: dict[str, Any]) -> str:
    return msgspec.json.encode({"type": "edit", "client": client, "seq": seq, "changes": [change]}).decode()

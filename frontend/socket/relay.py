"""The sockets' side of Redis. Threads of its own do the talking, so no socket ever waits for the broker."""

import asyncio
import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from scenes import tasks
from scenes.live import broker
from scenes.live.broker import Event

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LOOKS = 0.5
SECONDS_A_LOOK_HOLDS = 3
SECONDS_FOR_AN_ANSWER = 10

_listeners: dict[str, list[Callable[[Event], object]]] = {}
_wanted = threading.Event()
_asker = ThreadPoolExecutor(1, "asker")
_alive_until = 0.0


def start(loop: asyncio.AbstractEventLoop) -> None:
    threading.Thread(target=_listen, args=[loop], name="listener", daemon=True).start()
    threading.Thread(target=_call, name="caller", daemon=True).start()


def worker_alive() -> bool:
    return time.monotonic() < _alive_until


def call_worker() -> None:
    _wanted.set()


@contextmanager
def listening(address: str, listener: Callable[[Event], object]) -> Iterator[None]:
    _listeners.setdefault(address, []).append(listener)
    try:
        yield
    finally:
        _listeners[address].remove(listener)
        if not _listeners[address]:
            del _listeners[address]


async def ask(scene_id: UUID, question: dict[str, Any]) -> str | None:
    """A worker's answer, or None if there is none in time."""
    if not worker_alive():
        return None
    name, answers = secrets.token_hex(8), asyncio.Queue[Event]()
    try:
        with listening(name, answers.put_nowait):
            async with asyncio.timeout(SECONDS_FOR_AN_ANSWER):
                await asyncio.wrap_future(_asker.submit(tasks.answer.delay, scene_id, name, question))
                return (await answers.get()).text
    except (TimeoutError, *tasks.BROKER_ERRORS):
        return None


def _listen(loop: asyncio.AbstractEventLoop) -> None:
    global _alive_until
    next_look = 0.0
    for events in broker.listen(SECONDS_BETWEEN_LOOKS / 2):
        if ours := [event for event in events if event.address in _listeners]:
            loop.call_soon_threadsafe(_deliver, ours)
        if (now := time.monotonic()) > next_look:
            alive = broker.worker_alive()
            _alive_until, next_look = alive * (now + SECONDS_A_LOOK_HOLDS), now + alive * SECONDS_BETWEEN_LOOKS


def _deliver(events: list[Event]) -> None:
    for event in events:
        for listener in _listeners.get(event.address, ()):
            listener(event)


def _call() -> None:
    while True:
        try:
            tasks.call_worker()
        except Exception:  # this thread is the only one that calls
            log.exception("The worker could not be called")
        _wanted.wait()
        _wanted.clear()

"""Database work for sockets, off the event loop, on threads that keep their connections."""

import asyncio
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from django.db import InterfaceError, OperationalError, connection

from scenes import tasks
from scenes.editing import commit
from scenes.editing.commit import Edit, EditResult

SECONDS_BETWEEN_COMMITS = 0.015
"""A lone edit is committed at once. In a crowd, edits share a transaction and a call to the worker."""

T = TypeVar("T")
_Waiting = tuple[Edit, asyncio.Future[EditResult]]
_readers = ThreadPoolExecutor(2, thread_name_prefix="reader")
_updaters = ThreadPoolExecutor(2, thread_name_prefix="updater")
_caller = ThreadPoolExecutor(1, thread_name_prefix="caller")


async def read(work: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(_readers, _reconnecting, work)


async def update(work: Callable[[], None]) -> None:
    """For work that may wait for a study's lock, which must hold up neither reads nor edits."""
    await asyncio.get_running_loop().run_in_executor(_updaters, _reconnecting, work)


def _reconnecting(work: Callable[[], T]) -> T:
    try:
        return work()
    except (OperationalError, InterfaceError):
        connection.close()
        return work()


def save(edit: Edit) -> asyncio.Future[EditResult]:
    result = asyncio.get_running_loop().create_future()
    _writer().put((edit, result))
    return result


@cache
def _writer() -> queue.SimpleQueue[_Waiting]:
    waiting: queue.SimpleQueue[_Waiting] = queue.SimpleQueue()
    threading.Thread(target=_write, args=[waiting], name="writer", daemon=True).start()
    return waiting


def warm_up() -> None:
    """Make the connections now that the first stroke would otherwise wait for."""
    _writer()
    _caller.submit(tasks.label_waiting.apply_async, retry=False)


def _write(waiting: queue.SimpleQueue[_Waiting]) -> None:
    commit.commit([])
    while True:
        batch = [waiting.get()]
        began = time.monotonic()
        batch += [waiting.get() for _ in range(waiting.qsize())]
        results = commit.commit([edit for edit, _ in batch])
        _caller.submit(tasks.call_worker)  # a broker that hangs must not hold up the next commit
        batch[0][1].get_loop().call_soon_threadsafe(_deliver, batch, results)
        time.sleep(max(0, began + SECONDS_BETWEEN_COMMITS - time.monotonic()))


def _deliver(batch: list[_Waiting], results: list[EditResult]) -> None:
    for (_, future), result in zip(batch, results, strict=True):
        if not future.cancelled():
            future.set_result(result)

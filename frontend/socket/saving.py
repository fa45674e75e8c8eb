"""Takes edits to the database. Plain new strokes share a commit; any other edit has one to itself, beside it."""

import asyncio
import queue
import threading
import time
from functools import cache

from frontend.socket import database, relay
from scenes.editing import commit
from scenes.editing.append import PLANNING, is_one_stroke
from scenes.editing.changes import Edit
from scenes.editing.commit import EditResult

SECONDS_BETWEEN_COMMITS = 0.02
"""A lone stroke is committed at once. In a crowd, strokes share a statement and a call to the worker."""
PAUSES_FOR_A_LOCK = (0.005, 0.015, 0.03, 0.05, *[0.1] * 9)
SECONDS_UNTIL_STUCK = 5

_Waiting = tuple[Edit, asyncio.Future[EditResult | None]]
_under_way: dict[object, float] = {}
_failing_until = 0.0


def healthy() -> bool:
    """No edit has been waiting for long, and the last one did not just fail for the database's sake."""
    now = time.monotonic()
    return now > _failing_until and now - min(_under_way.copy().values(), default=now) < SECONDS_UNTIL_STUCK


async def save(edit: Edit) -> EditResult:
    global _failing_until
    _under_way[ticket := object()] = time.monotonic()
    try:
        result = (await _share(edit) if is_one_stroke(edit) else None) or await _save_alone(edit)
    finally:
        del _under_way[ticket]
    if result.type == "ack":
        _failing_until = 0
    elif result in commit.DATABASE_FAILURES:
        _failing_until = time.monotonic() + SECONDS_UNTIL_STUCK
    return result


async def _save_alone(edit: Edit) -> EditResult:
    """A locked scene is waited for here, where that takes up no thread."""
    for pause in (*PAUSES_FOR_A_LOCK, 0):
        result = await database.edit(commit.commit_alone, edit)
        if result is not commit.LOCKED:
            break
        await asyncio.sleep(pause)
    if result.type == "ack":
        relay.call_worker()
    return result


def _share(edit: Edit) -> asyncio.Future[EditResult | None]:
    result = asyncio.get_running_loop().create_future()
    writer().put((edit, result))
    return result


@cache
def writer() -> queue.SimpleQueue[_Waiting]:
    waiting: queue.SimpleQueue[_Waiting] = queue.SimpleQueue()
    threading.Thread(target=_write, args=[waiting], name="writer", daemon=True).start()
    return waiting


def _write(waiting: queue.SimpleQueue[_Waiting]) -> None:
    database.adopt_thread(**PLANNING)
    commit.commit_strokes([])
    while True:
        batch = [waiting.get()]
        began = time.monotonic()
        batch += [waiting.get() for _ in range(waiting.qsize())]
        results = commit.commit_strokes([edit for edit, _ in batch])
        relay.call_worker()
        batch[0][1].get_loop().call_soon_threadsafe(_deliver, batch, results)
        time.sleep(max(0, began + SECONDS_BETWEEN_COMMITS - time.monotonic()))


def _deliver(batch: list[_Waiting], results: list[EditResult | None]) -> None:
    for (_, future), result in zip(batch, results, strict=True):
        if not future.cancelled():
            future.set_result(result)

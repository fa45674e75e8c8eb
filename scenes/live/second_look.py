"""Second looks for the live worker, which never waits for one.

They are taken in a process of their own, at the lowest priority, once a scene has been left alone for a moment. When
some arrive the scene is put in line again, and is labelled at the same revision.
"""

import logging
import multiprocessing
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from multiprocessing.connection import Connection
from typing import NamedTuple
from uuid import UUID

import numpy as np
from cachetools import LRUCache, TTLCache
from django.db import connection
from django.utils import timezone
from numpy.typing import NDArray

from classifier.full import FullModel
from classifier.model import CACHE_SIZE, Drawing, Model, drawing_key
from scenes.live import second_look_process
from scenes.models import Scene

log = logging.getLogger(__name__)

SECONDS_OF_REST = 0.4
SECONDS_AFTER_FAILING = 30
DRAWINGS_A_TURN = 4


class LiveModel:
    """A `Classifier` that gives a full model's logits where they have arrived, and its network's until then."""

    def __init__(self, model: FullModel) -> None:
        self.model, self.fast = model, model.fast
        self.name, self.digest, self.categories = model.name, model.digest, model.categories
        self.learned_from = model.learned_from

    def knowing(self, names: Iterable[str]) -> "LiveModel":
        return LiveModel(self.model.knowing(names))

    def logits(self, drawings: Sequence[Drawing]) -> NDArray[np.float32]:
        return self.looks(drawings)[0]

    def looks(self, drawings: Sequence[Drawing]) -> tuple[NDArray[np.float32], list[str]]:
        """The logits, and for each drawing whether they are from the "first" or the "second" look."""
        logits, keys = self.model.first_logits(drawings), list(map(self.key, drawings))
        with _changed:
            seconds = [_logits.get(key) for key in keys]
        for row, second in enumerate(seconds):
            if second is not None:
                logits[row] = second
        return logits, ["first" if second is None else "second" for second in seconds]

    def key(self, drawing: Drawing) -> tuple[object, ...]:
        return self.digest, self.model.by_name, drawing_key(drawing)


class _Request(NamedTuple):
    due: float
    model: LiveModel
    drawings: Sequence[Drawing]


_logits: LRUCache[tuple[object, ...], NDArray[np.float32]] = LRUCache(CACHE_SIZE)
_requests: TTLCache[UUID, _Request] = TTLCache(10_000, ttl=120)  # an older one's author has moved on
_arrived: TTLCache[UUID, bool] = TTLCache(10_000, ttl=120)
_changed = threading.Condition()
_process: Connection | None = None


def request(scene_id: UUID, model: LiveModel, drawings: Sequence[Drawing], *, edited: bool) -> None:
    """Replaces the scene's earlier request. The last drawings are looked at first."""
    with _changed:
        _requests.pop(scene_id, None)
        if drawings:
            _requests[scene_id] = _Request(time.monotonic() + edited * SECONDS_OF_REST, model, drawings)
            _changed.notify()


def have_arrived(scene_id: UUID) -> bool:
    """Whether any have, since this was last asked."""
    with _changed:
        return _arrived.pop(scene_id, False)


def start(call_worker: Callable[[], None]) -> None:
    def keep_looking() -> None:
        while True:
            try:
                look_once()
                call_worker()
            except Exception as error:
                log.error("No second look can be taken, so labels stay at the first: %r", error)
                connection.close()
                time.sleep(SECONDS_AFTER_FAILING)

    threading.Thread(target=keep_looking, name="second look", daemon=True).start()


def look_once() -> None:
    """Waits for a scene that is at rest, and looks at a few of its drawings."""
    scene_id, (_, model, drawings) = _next_request()
    drawings = drawings[-DRAWINGS_A_TURN:]
    found = zip(map(model.key, drawings), _ask_process(model.model, drawings), strict=True)
    with _changed:
        _logits.update(found)
        _arrived[scene_id] = True
    Scene.objects.filter(pk=scene_id, waiting_since=None).update(waiting_since=timezone.now())


def _next_request() -> tuple[UUID, _Request]:
    with _changed:
        while True:
            scene_id, first = min(_requests.items(), key=lambda item: item[1].due, default=(None, None))
            if scene_id and first and first.due <= time.monotonic():
                _requests.pop(scene_id, None)
                return scene_id, first
            _changed.wait(first and first.due - time.monotonic())


def _ask_process(model: Model, drawings: Sequence[Drawing]) -> NDArray[np.float32]:
    global _process
    if _process is None or _process.poll():  # it has something to read out of turn only if the process has ended
        _process, theirs = multiprocessing.Pipe()
        spawn = multiprocessing.get_context("spawn")
        spawn.Process(target=second_look_process.serve, args=[theirs], daemon=True).start()
        theirs.close()
    _process.send((model.digest, model.by_name, drawings))
    if isinstance(answer := _process.recv(), str):
        raise RuntimeError(answer)
    return answer

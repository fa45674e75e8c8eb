"""The live worker's tasks. The database is the queue of scenes: a task is only a call to come and look."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from typing import Any
from uuid import UUID

import celery.exceptions
import kombu.exceptions
import msgspec
import numpy as np
import redis
from celery import Task, shared_task
from celery.signals import task_prerun
from django.db import Error, connection

from ink.errors import InputError
from ink.formats.scene_json import scene_to_line
from ink.reading import read_upload
from ink.scene import Scene
from recognition.batch import batches, rank_scenes
from recognition.recogniser import Recogniser
from scenes import assets
from scenes.live import broker, queries, recognisers, second_look, worker
from scenes.live.groups import STROKES_GROUPED_AT_ONCE
from scenes.live.ranking import look_of, ranked
from scenes.models import Asset

log = logging.getLogger(__name__)

OBJECTS_A_TURN = 16
BROKER_ERRORS = (redis.RedisError, kombu.exceptions.OperationalError)


class NoWorker(Exception):
    """No worker answered in time."""


def call_worker() -> None:
    """Never raises: if the call is lost, the next sweep makes up for it."""
    with suppress(*BROKER_ERRORS):
        if broker.first_to_call():
            label_waiting.apply_async(retry=False)


def start_sweeping() -> None:
    """Call every second, which finds scenes whose own call was lost and shows that a worker answers."""

    def sweep() -> None:
        while True:
            call_worker()
            time.sleep(1)

    threading.Thread(target=sweep, name="sweep", daemon=True).start()
    second_look.start(call_worker)


@shared_task
def label_waiting() -> None:
    try:
        _warm_up(recognisers.recogniser(None, None, "context", None))
        broker.answer_call()
        if worker.label_for_a_while():
            call_worker()
    except (Error, InputError, *BROKER_ERRORS) as error:  # a server is down, or the first migration is under way
        log.warning("Labels are paused: %s", str(error).partition("\n")[0])
        connection.close()


@lru_cache(maxsize=1)
def _warm_up(recogniser: Recogniser) -> None:
    """A worker reports itself alive only once its models have run, so nobody's first stroke waits for them to load."""
    list(rank_scenes([Scene("", loose=(np.eye(2), np.eye(2) + 9))], recogniser, 1))
    broker.push_labels([])


@shared_task(expires=10)
def answer(scene_id: UUID, channel: str, question: dict[str, Any]) -> None:
    broker.push_answer(channel, msgspec.json.encode(queries.answer(scene_id, question)).decode())


def classify(
    scenes: Sequence[Scene],
    *,
    model: str | None = None,
    method: str = "context",
    vocabulary: Sequence[str] | None = None,
    top: int = 5,
) -> list[list[dict[str, Any]]]:
    """For each object of each scene: its `object` number, `strokes`, given `label`, `ranking` and `network` guess.

    The live worker takes a few objects at a time, between people's strokes. A scene too large for that waits for the
    background worker, and so does any for a full model. `model` is a digest.
    """
    results, model = [], model or recognisers.default_digest(Asset.Kind.MODEL)
    slow = assets.load_model(model).weights.has_look
    for batch in batches(scenes, OBJECTS_A_TURN):
        if not broker.worker_alive():
            raise NoWorker("No worker is running.")
        large = max(len(scene.objects) + len(scene.loose) for scene in batch) > STROKES_GROUPED_AT_ONCE
        queue, patience = ("background", 120) if large or slow else ("live", 30)
        arguments = ["".join(map(scene_to_line, batch)), model, method, vocabulary, top]
        try:
            task = classify_lines.apply_async(arguments, queue=queue, expires=patience, retry=False)
            results += task.get(timeout=patience)
            task.forget()
        except (celery.exceptions.TimeoutError, celery.exceptions.TaskRevokedError, *BROKER_ERRORS) as error:
            raise NoWorker("No worker answered in time.") from error
    return results


@shared_task(ignore_result=False, throws=(InputError,))
def classify_lines(
    lines: str, model: str, method: str, vocabulary: list[str] | None, top: int
) -> list[list[dict[str, Any]]]:
    assets.load_model(model).prepare()
    names = None if vocabulary is None else tuple(vocabulary)
    recogniser = recognisers.recogniser(model, None, method, names, live=False)
    return [
        [
            {"object": number, "strokes": [int(number) for number in strokes], "label": drawn.label}
            | ranked(ranking, look_of(recogniser.model, drawn.strokes))
            for number, (drawn, strokes, ranking) in enumerate(
                zip(scene.objects, scene.stroke_numbers(), rankings, strict=True)
            )
        ]
        for scene, rankings in rank_scenes(read_upload("scenes.jsonl", BytesIO(lines.encode())), recogniser, top)
    ]


@task_prerun.connect
def _reconnect(task: Task, **_: Any) -> None:
    """Connections outlive tasks, and may not have outlived the server. The live path finds out by failing."""
    if task.name != label_waiting.name and connection.connection is not None and not connection.is_usable():
        connection.close()

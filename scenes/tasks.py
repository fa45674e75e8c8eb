"""The live worker's tasks. The database is the queue of scenes: a task is only a call to come and look."""

import logging
import threading
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any
from uuid import UUID

import kombu.exceptions
import msgspec
import numpy as np
import redis
from celery import Task, shared_task
from celery.signals import task_prerun
from django.db import Error, connection

from ink.errors import InputError
from ink.scene import SceneObject
from recognition.recogniser import Recogniser
from scenes import broker, labelling, questions, sheets

log = logging.getLogger(__name__)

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


@shared_task
def label_waiting() -> None:
    try:
        _warm_up(sheets.recogniser(None, None, "context", None))
        broker.answer_call()
        if labelling.label_waiting():
            call_worker()
    except (Error, InputError, *BROKER_ERRORS) as error:  # a server is down, or the first migration is under way
        log.warning("Labels are paused: %s", str(error).partition("\n")[0])
        connection.close()


@lru_cache(maxsize=1)
def _warm_up(recogniser: Recogniser) -> None:
    """A worker reports itself alive only once its model has run."""
    recogniser.rank([[SceneObject((np.eye(2),))]])


@shared_task(expires=10)
def answer(scene_id: UUID, channel: str, question: dict[str, Any]) -> None:
    broker.push_answer(channel, msgspec.json.encode(questions.answer(scene_id, question)).decode())


@task_prerun.connect
def _reconnect(task: Task, **_: Any) -> None:
    """Connections outlive tasks, and may not have outlived the server. The live path finds out by failing."""
    if task.name != label_waiting.name and connection.connection is not None and not connection.is_usable():
        connection.close()

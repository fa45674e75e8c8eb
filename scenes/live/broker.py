"""What goes through Redis: wake-up calls, signs of life, and messages for sockets. All of it may be lost."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Literal, NamedTuple
from uuid import UUID

import msgspec
import redis
from django.conf import settings
from redis.backoff import NoBackoff
from redis.retry import Retry

_CALLED = "sketchweb:worker-called"
_ALIVE = "sketchweb:worker-alive"
_SOCKETS = "sketchweb:sockets"
SECONDS_ALIVE = 4


class Event(NamedTuple):
    type: Literal["labels", "answer", "recheck"]
    address: str
    """A scene's id in hex, or the name that a question came with."""
    revision: int = 0
    text: str = ""


_events = msgspec.msgpack.Decoder(list[Event])


@cache
def client() -> redis.Redis:
    return redis.Redis.from_url(
        settings.REDIS_URL,
        socket_timeout=2,
        socket_connect_timeout=2,
        health_check_interval=10,
        retry=Retry(NoBackoff(), 1),
    )


def answers() -> bool:
    with suppress(redis.RedisError):
        return bool(client().ping())
    return False


def worker_alive() -> bool:
    with suppress(redis.RedisError):
        return bool(client().exists(_ALIVE))
    return False


def first_to_call() -> bool:
    """Whether no call for a worker is waiting already. One at a time keeps the queue short under any load."""
    return bool(client().set(_CALLED, 1, nx=True, ex=1))


def answer_call() -> None:
    commands = client().pipeline(transaction=False)
    commands.delete(_CALLED)
    commands.set(_ALIVE, 1, ex=SECONDS_ALIVE)
    commands.execute()


def push_labels(messages: Iterable[tuple[UUID, int, str]]) -> None:
    """Send each (scene, revision, text) to the scene's sockets."""
    _publish([Event("labels", scene_id.hex, revision, text) for scene_id, revision, text in messages])


def push_answer(channel: str, text: str) -> None:
    _publish([Event("answer", channel, text=text)])


def push_recheck(scene_ids: Iterable[UUID]) -> None:
    """Has the scenes' sockets check at once whether they may stay open. They also do so every few seconds."""
    _publish([Event("recheck", scene_id.hex) for scene_id in scene_ids])


def _publish(events: list[Event]) -> None:
    with suppress(redis.RedisError):  # a socket's next ping fetches lost labels from the database
        if events:
            client().publish(_SOCKETS, msgspec.msgpack.encode(events))


def listen(seconds: float) -> Iterator[list[Event]]:
    """Whatever is pushed to any socket, and an empty list after `seconds` of silence. It outlasts the broker."""
    while True:
        with suppress(redis.RedisError, msgspec.DecodeError), client().pubsub() as subscription:
            subscription.subscribe(_SOCKETS)
            while True:
                message = subscription.get_message(timeout=seconds)
                yield _events.decode(message["data"]) if message and message["type"] == "message" else []
        time.sleep(seconds)

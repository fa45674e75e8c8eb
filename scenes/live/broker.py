"""What goes through Redis: wake-up calls, signs of life, and messages for sockets. All of it may be lost."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from uuid import UUID

import redis
from channels.layers import get_channel_layer
from django.conf import settings
from redis.backoff import NoBackoff
from redis.retry import Retry

_CALLED = "sketchweb:worker-called"
_ALIVE = "sketchweb:worker-alive"
SECONDS_ALIVE = 4


@cache
def client() -> redis.Redis:
    return redis.Redis.from_url(
        settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2, retry=Retry(NoBackoff(), 1)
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


def group(scene_id: UUID) -> str:
    return f"scene.{scene_id.hex}"


def push_labels(messages: Iterable[tuple[UUID, int, str]]) -> None:
    """Send each (scene, revision, text) to the scene's sockets."""
    _publish(
        (_channel(scene_id), {"type": "labels", "revision": revision, "text": text})
        for scene_id, revision, text in messages
    )


def push_answer(channel: str, text: str) -> None:
    _publish([(channel, {"type": "answer", "text": text})])


def push_recheck(scene_ids: Iterable[UUID]) -> None:
    """Has the scenes' sockets check at once whether they may stay open. They also do so every few seconds."""
    _publish((_channel(scene_id), {"type": "recheck"}) for scene_id in scene_ids)


def _channel(scene_id: UUID) -> str:
    return f"asgi__group__{group(scene_id)}"


def _publish(events: Iterable[tuple[str, dict[str, object]]]) -> None:
    """Publishes as the channel layer does, but in one round trip and with no event loop, at a third of the cost."""
    commands, layer = client().pipeline(transaction=False), get_channel_layer()
    for channel, event in events:
        commands.publish(channel, layer.serialize(event))
    with suppress(redis.RedisError):  # a socket's next ping fetches lost labels from the database
        commands.execute()

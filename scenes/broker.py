"""What goes through Redis: wake-up calls, signs of life, and messages for sockets. All of it may be lost."""

import asyncio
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


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """A lasting loop keeps the channel layer's connection, which `async_to_sync` would open for every message."""
    return asyncio.new_event_loop()


def push_labels(messages: Iterable[tuple[UUID, int, str]]) -> None:
    """Send each (scene, revision, text) to the scene's sockets."""

    async def send() -> None:
        for scene_id, revision, text in messages:
            await get_channel_layer().group_send(
                group(scene_id), {"type": "labels", "revision": revision, "text": text}
            )

    with suppress(redis.RedisError):  # the socket's next ping fetches them from the database
        _loop().run_until_complete(send())


def push_answer(channel: str, text: str) -> None:
    _loop().run_until_complete(get_channel_layer().send(channel, {"type": "answer", "text": text}))

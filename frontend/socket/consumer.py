"""One scene's socket.

Messages are handled one at a time, at a limited rate, and the server reads no further while a few are waiting. So a
socket has at most one edit in each commit, and a flood piles up at its sender.
"""

import asyncio
import logging
import random
import time
from collections.abc import AsyncIterator, MutableMapping
from contextlib import asynccontextmanager, suppress
from typing import Any
from uuid import UUID

import msgspec
from cachetools import TTLCache
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.core.exceptions import PermissionDenied
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest

from frontend.socket import database, messages
from ink import limits
from ink.errors import InputError
from scenes import access, store, tasks
from scenes.editing.changes import Submit
from scenes.editing.commit import Edit
from scenes.live import broker, predictions
from scenes.models import Scene
from studies.participation import flow

log = logging.getLogger(__name__)

FORBIDDEN, FAILED = 4403, 4500
SECONDS_OF_BURST = 0.5
SECONDS_BEFORE_LABELS_COUNT_AS_LOST = 1
SECONDS_BETWEEN_SESSION_CHECKS = 15

_worker_alive: MutableMapping[None, bool] = TTLCache(maxsize=1, ttl=0.5)


class SceneConsumer(AsyncWebsocketConsumer):
    closed = False

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        self.scene_id: UUID = scope["url_route"]["kwargs"]["scene_id"]
        guarding = asyncio.create_task(self.guard())
        try:
            await super().__call__(scope, receive, send)
        finally:  # `disconnect` is skipped when the broker is down, or when Daphne cancels a consumer with a backlog
            guarding.cancel()

    async def dispatch(self, message: dict[str, Any]) -> None:
        """Channels' own visits a shared thread for every message, to close connections that we mean to keep."""
        await getattr(self, message["type"].replace(".", "_"))(message)

    async def connect(self) -> None:
        self.revision = self.labelled = -1
        self.edited_at = self.next_turn = 0.0
        await self.accept()
        async with self.closing_on_failure():
            await self.open()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        data = text_data or bytes_data or ""
        await self.spend(max(1 / limits.MESSAGES_PER_SECOND, len(data) / limits.BYTES_PER_SECOND))
        if not self.closed:
            async with self.closing_on_failure():
                await self.handle(data)

    async def spend(self, seconds: float) -> None:
        now = time.monotonic()
        self.next_turn = max(self.next_turn, now - SECONDS_OF_BURST) + seconds
        if self.next_turn > now:
            await asyncio.sleep(self.next_turn - now)

    async def close(self, code: int | None = None, reason: str | None = None) -> None:
        self.closed = True
        await super().close(code, reason)

    @asynccontextmanager
    async def closing_on_failure(self) -> AsyncIterator[None]:
        try:
            yield
        except Scene.DoesNotExist:
            await self.close(FORBIDDEN, "deleted")
        except PermissionDenied:
            await self.close(FORBIDDEN)
        except Exception as error:
            expected = isinstance(error, (OperationalError, InterfaceError, *tasks.BROKER_ERRORS))
            log.warning("Scene %s: closing a socket: %r", self.scene_id, error, exc_info=not expected)
            await self.close(FAILED)

    async def guard(self) -> None:
        while not self.closed:
            await asyncio.sleep(SECONDS_BETWEEN_SESSION_CHECKS * random.uniform(0.5, 1))
            await self.recheck({})

    async def recheck(self, event: dict[str, Any]) -> None:
        """A socket must not outlive its sign-in or its scene.

        The browser may have a newer cookie, so it is asked to reconnect, and is refused then if it has not.
        """
        try:
            with suppress(OperationalError, InterfaceError):
                await database.read(self.permitted_scene)
        except (Scene.DoesNotExist, PermissionDenied):
            if not self.closed:
                await self.close(FAILED)

    async def open(self) -> None:
        self.scene = await database.read(self.permitted_scene)
        self.groups = [broker.group(self.scene_id)]  # Channels leaves these on disconnecting
        await self.channel_layer.group_add(self.groups[0], self.channel_name)
        await self.send_scene()
        if self.scene.stroke_count and await database.read(lambda: predictions.request(self.scene_id)):
            await database.read(tasks.call_worker)

    def permitted_scene(self) -> Scene:
        scene = Scene.objects.only("owner", "access_key", "stroke_count").get(pk=self.scene_id)
        request = HttpRequest()
        request.session = SessionStore(self.scope["cookies"].get(settings.SESSION_COOKIE_NAME))
        if not access.may_draw(scene, get_user(request), request.session):
            raise PermissionDenied
        return scene

    async def handle(self, data: str | bytes) -> None:
        try:
            message = messages.parse(data, self.scene_id)
        except InputError as error:
            await self.reply(type="error", reason=str(error))
            return
        match message:
            case Edit():
                await self.edit(message)
            case messages.Ping():
                await self.ping()
            case messages.Sync():
                began = time.monotonic()
                await self.send_scene()
                await self.spend(5 * (time.monotonic() - began))  # a few bytes ask for the whole scene
            case _:
                await self.ask(msgspec.to_builtins(message))

    async def edit(self, edit: Edit) -> None:
        result = await database.save(edit)
        if result.type == "gone":
            raise Scene.DoesNotExist
        if result.type == "ack" and self.scene.access_key and any(isinstance(c, Submit) for c in edit.changes):
            await database.update(lambda: flow.record_submission(self.scene_id))
        if result.revision is not None:
            self.revision, self.edited_at = result.revision, time.monotonic()
        fields = {name: value for name, value in vars(result).items() if value is not None}
        await self.reply(**fields, client=edit.client, seq=edit.seq)

    async def ping(self) -> None:
        alive = _worker_alive.get(None)
        if alive is None:
            alive = _worker_alive[None] = await database.read(broker.worker_alive)
        await self.reply(type="pong", labels="live" if alive else "paused")
        overdue = time.monotonic() - self.edited_at > SECONDS_BEFORE_LABELS_COUNT_AS_LOST
        if alive and overdue and max(self.labelled, 0) < self.revision:
            await self.send_stored_labels(newer_than=self.labelled)

    async def ask(self, question: dict[str, Any]) -> None:
        if await database.read(broker.worker_alive):
            await database.read(lambda: tasks.answer.delay(self.scene_id, self.channel_name, question))
        else:
            await self.reply(type="error", id=question["id"], reason="Labels are paused.")

    async def send_scene(self) -> None:
        snapshot = await database.read(lambda: store.scene_message(self.scene))
        self.revision = snapshot["revision"]
        await self.reply(**snapshot)
        if snapshot["strokes"]:
            await self.send_stored_labels(newer_than=-1)

    async def send_stored_labels(self, newer_than: int) -> None:
        if found := await database.read(lambda: predictions.newer_than(self.scene_id, newer_than)):
            await self.labels({"revision": found[0], "text": found[1]})

    async def labels(self, event: dict[str, Any]) -> None:
        if not self.closed and event["revision"] >= self.labelled:  # two workers' messages may cross
            self.labelled = event["revision"]
            await self.send(event["text"])

    async def answer(self, event: dict[str, Any]) -> None:
        await self.send(event["text"])

    async def reply(self, **message: Any) -> None:
        await self.send(msgspec.json.encode(message).decode())

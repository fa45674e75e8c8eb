"""One scene's socket.

Messages are handled one at a time, at a limited rate. The server reads no further while a few are waiting, and sending
waits while the client is not reading. So a flood piles up at its sender, whichever way it runs.
"""

import asyncio
import logging
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any
from uuid import UUID

import msgspec
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.core.exceptions import PermissionDenied

from frontend.socket import database, messages, relay, saving
from frontend.socket.permission import Permit
from ink import limits
from ink.errors import InputError
from scenes import store
from scenes.editing.changes import Edit
from scenes.live import predictions
from scenes.live.broker import Event
from scenes.models import Scene
from studies.participation import flow

log = logging.getLogger(__name__)

FORBIDDEN, FAILED = 4403, 4500
SECONDS_OF_BURST = 0.5
SECONDS_BEFORE_LABELS_COUNT_AS_LOST = 2
SECONDS_BETWEEN_LOOKS_FOR_LABELS = 5  # they are seldom lost, and mostly late because the machine is busy
LONG_MESSAGE = 2**16
POINTS_OF_A_LARGE_SCENE = 50_000


class SceneConsumer(AsyncWebsocketConsumer):
    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        """Channels' own makes a task and visits a shared thread for every message."""
        self.scope, self.base_send, self.closed = scope, send, False
        self.scene_id: UUID = scope["url_route"]["kwargs"]["scene_id"]
        self.permit = Permit(self.scene_id, scope["cookies"].get(settings.SESSION_COOKIE_NAME, ""))
        self.revision = self.labelled = -1
        self.labels_due = self.next_turn = self.next_sync = 0.0
        self.labels, self.labels_are_new = "", asyncio.Event()
        self.questions: asyncio.Queue[dict[str, Any]] = asyncio.Queue(limits.QUESTIONS_AT_ONCE)
        self.jobs: list[asyncio.Task[None]] = []
        try:
            with self.permit, relay.listening(self.scene_id.hex, self.hear):
                while (message := await receive())["type"] != "websocket.disconnect":
                    if not self.closed:
                        await self.or_close(getattr(self, message["type"].replace(".", "_"))(message))
        finally:
            for job in self.jobs:
                job.cancel()

    async def or_close(self, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except Scene.DoesNotExist:
            await self.close(FORBIDDEN, "deleted")
        except PermissionDenied:
            await self.close(FORBIDDEN)
        except Exception as error:
            expected = isinstance(error, database.ERRORS)
            log.warning("Scene %s: closing a socket: %r", self.scene_id, error, exc_info=not expected)
            await self.close(FAILED)

    async def close(self, code: int | None = None, reason: str | None = None) -> None:
        if not self.closed:
            self.closed = True
            await super().close(code, reason)

    def beside(self, job: Coroutine[Any, Any, None]) -> None:
        self.jobs.append(asyncio.create_task(job))

    async def connect(self) -> None:
        await self.accept()
        self.scene = await database.read(self.permit.scene)
        self.beside(self.guard())
        await self.send_scene()
        self.beside(self.forward_labels())
        self.beside(self.answer_questions())
        with suppress(*database.ERRORS):  # the scene may be locked, and then it is being edited
            if self.scene.stroke_count and await database.read(predictions.request, self.scene_id):
                relay.call_worker()

    async def guard(self) -> None:
        """The browser may have a newer cookie, so it is asked to reconnect, and is refused then if it has not."""
        await self.or_close(self.permit.lapsed())
        await self.close(FAILED)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        data = text_data or bytes_data or ""
        await self.spend(max(1 / limits.MESSAGES_PER_SECOND, len(data) / limits.BYTES_PER_SECOND))
        try:
            if len(data) < LONG_MESSAGE:
                message = messages.parse(data, self.scene_id)
            else:
                message = await asyncio.to_thread(messages.parse, data, self.scene_id)
        except InputError as error:
            await self.reply(type="error", reason=str(error))
        else:
            if not self.closed:
                await self.handle(message)

    async def spend(self, seconds: float) -> None:
        now = time.monotonic()
        self.next_turn = max(self.next_turn, now - SECONDS_OF_BURST) + seconds
        if self.next_turn > now:
            await asyncio.sleep(self.next_turn - now)

    async def handle(self, message: messages.Message) -> None:
        match message:
            case Edit():
                await self.edit(message)
            case messages.Ping():
                await self.ping()
            case messages.Sync():
                await asyncio.sleep(self.next_sync - time.monotonic())
                await self.send_scene()
            case _ if self.questions.full():
                await self.reply(type="error", id=message.id, reason="Too many questions are waiting.")
            case _:
                self.questions.put_nowait(msgspec.to_builtins(message))

    async def edit(self, edit: Edit) -> None:
        result = await saving.save(edit)
        if result.type == "gone":
            raise Scene.DoesNotExist
        if result.submitted and self.scene.access_key:
            with suppress(*database.ERRORS):  # the background worker finishes a trial that is left open
                await database.update(flow.record_submission, self.scene_id)
        if result.revision is not None:
            self.revision, self.labels_due = result.revision, time.monotonic() + SECONDS_BEFORE_LABELS_COUNT_AS_LOST
        fields = {name: value for name, value in vars(result).items() if value is not None and name != "submitted"}
        await self.reply(**fields, client=edit.client, seq=edit.seq)

    async def ping(self) -> None:
        alive = relay.worker_alive()
        await self.reply(type="pong", labels="live" if alive else "paused")
        if alive and time.monotonic() > self.labels_due and max(self.labelled, 0) < self.revision:
            self.labels_due = time.monotonic() + SECONDS_BETWEEN_LOOKS_FOR_LABELS
            await self.fetch_labels(newer_than=self.labelled)

    async def send_scene(self) -> None:
        lane = database.read_large if self.scene.point_count > POINTS_OF_A_LARGE_SCENE else database.read
        snapshot = await lane(self.read_scene)
        self.revision, strokes = snapshot["revision"], snapshot.pop("strokes")
        listed = [part for stroke in strokes for part in (b",", stroke)][1:]
        parts = [msgspec.json.encode(snapshot)[:-1], b',"strokes":[', *listed, b"]}"]
        await self.base_send({"type": "websocket.send", "parts": parts})
        if strokes:
            await self.fetch_labels(newer_than=-1)

    def read_scene(self) -> dict[str, Any]:
        began = time.monotonic()
        snapshot = store.scene_message(self.scene)
        self.next_sync = began + 4 * (time.monotonic() - began)  # a few bytes ask for the whole scene
        return snapshot

    async def fetch_labels(self, newer_than: int) -> None:
        if found := await database.read(predictions.newer_than, self.scene_id, newer_than):
            self.hear(Event("labels", "", *found))

    def hear(self, event: Event) -> None:
        if event.type == "recheck":
            self.permit.in_doubt.set()
        elif event.revision >= self.labelled:  # two workers' messages may cross
            self.labelled, self.labels = event.revision, event.text
            self.labels_are_new.set()

    async def forward_labels(self) -> None:
        """Labels that a slow client has not been sent yet are replaced by newer ones."""
        while await self.labels_are_new.wait():
            self.labels_are_new.clear()
            await self.send(self.labels)

    async def answer_questions(self) -> None:
        """One at a time, so that a worker labels other scenes in between."""
        while question := await self.questions.get():
            if answer := await relay.ask(self.scene_id, question):
                await self.send(answer)
            else:
                await self.reply(type="error", id=question["id"], reason="Labels are paused.")

    async def reply(self, **message: Any) -> None:
        await self.send(msgspec.json.encode(message).decode())

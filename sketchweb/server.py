"""Daphne, within Sketchweb's limits. Importing this installs Twisted's reactor."""

import asyncio
import gc
import os
import signal
import sys
import time
from collections.abc import Iterable
from typing import Any

from daphne.server import Server, twisted_loop  # first: it chooses the reactor

# isort: split
from daphne import http_protocol, ws_protocol
from daphne.endpoints import build_endpoint_description_strings
from django.conf import settings
from django.db.backends.signals import connection_created
from django.urls import get_resolver

from ink import limits

LONGEST_BODY = limits.UPLOAD_BYTES + 2**20  # the file, and room for the form around it
MESSAGES_READ_AHEAD = 8
FRAME_BYTES = 2**17


class BoundedRequest(http_protocol.WebRequest):
    """Daphne holds a whole request in memory before Django sees any of it, so the limit has to be here."""

    received = 0

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """Twisted would parse a form on the event loop, for nobody: Django parses it again in the view's thread."""
        super().__init__(*args, **kwargs | {"parsePOSTFormSubmission": False})

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        # The rest is read and dropped: a browser shows no answer until it has sent all.
        if self.received <= LONGEST_BODY:
            super().handleContentChunk(data)

    def process(self) -> None:
        if self.received <= LONGEST_BODY:
            super().process()
        else:
            self.basic_error(413, b"Content Too Large", f"Larger than the limit of {limits.UPLOAD_BYTES >> 20} MiB.")


class PacedSocket(ws_protocol.WebSocketProtocol):
    """Daphne queues without end both ways. This stops reading while the consumer is behind, and has the consumer wait
    while the client is."""

    failByDrop = False  # so that a message that is too long gets its close code
    closeHandshakeTimeout = 10  # the rest of that message has to arrive first
    paused = False

    def __init__(self) -> None:
        super().__init__()
        self.sending, self.writable = asyncio.Lock(), asyncio.Event()
        self.writable.set()

    def onOpen(self) -> None:
        self.transport.unregisterProducer()  # the HTTP connection that this one began as
        self.transport.registerProducer(self, True)

    def pauseProducing(self) -> None:
        self.writable.clear()

    def resumeProducing(self) -> None:
        self.last_ping = time.time()  # a client that reads is alive, however long a large scene takes it
        self.writable.set()

    stopProducing = resumeProducing

    async def send_text(self, parts: Iterable[bytes]) -> None:
        """One message, frame by frame. `sendMessage` would hold it to the limit on what clients send."""
        async with self.sending:
            opcode, waiting = self.MESSAGE_TYPE_TEXT, bytearray()
            for part in parts:
                waiting += part
                while len(waiting) > FRAME_BYTES:
                    await self.send_frame(opcode, waiting[:FRAME_BYTES], last=False)
                    await asyncio.sleep(0)
                    opcode = 0  # a continuation
                    del waiting[:FRAME_BYTES]
            await self.send_frame(opcode, waiting, last=True)

    async def send_frame(self, opcode: int, payload: bytearray, *, last: bool) -> None:
        if self.state == self.STATE_OPEN:
            self.sendFrame(opcode, payload, fin=last)
            await self.writable.wait()

    def sendData(self, data: bytes, *_: Any) -> None:
        """Straight to the kernel if nothing is queued, which saves two system calls and a turn of the event loop."""
        transport = self.transport
        idle = transport.connected and not (transport.dataBuffer or transport._tempDataLen)
        sent = transport.writeSomeData(data) if idle else 0
        transport.write(data[sent:] if isinstance(sent, int) else data)  # after an error, Twisted meets it again

    def dataReceived(self, data: bytes) -> None:
        """Autobahn's own first colours a debugging line, at half the cost of reading the message."""
        self._dataReceived(data)

    def onMessage(self, payload: bytes, isBinary: bool) -> None:
        super().onMessage(payload, isBinary)
        if not self.paused:
            self.pace()

    def handle_reply(self, message: dict[str, Any]) -> None:
        """Daphne's own leaves out the reason for closing."""
        if message["type"] == "websocket.close" and message.get("reason") and self.state == self.STATE_OPEN:
            self.sendClose(message["code"], message["reason"])
        else:
            super().handle_reply(message)

    def pace(self) -> None:
        behind = self.state == self.STATE_OPEN and self.application_queue.qsize() > MESSAGES_READ_AHEAD
        if behind:
            self.transport.pauseProducing()
            asyncio.get_running_loop().call_later(0.05, self.pace)
        elif self.paused:
            self.transport.resumeProducing()
        self.paused = behind


class PacedServer(Server):
    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        """In place of `text`, a socket may give its `parts` in UTF-8, so that a large one is never copied whole."""
        if message["type"] == "websocket.send":
            await protocol.send_text(message.get("parts") or [message["text"].encode()])
        else:
            await super().handle_reply(protocol, message)


def serve(host: str, port: int) -> None:
    from frontend.socket import database, relay, saving
    from sketchweb.asgi import application

    # Daphne's own shutdown stops the event loop under the threads of unfinished requests, and then waits for them
    # for ever. Nothing needs tidying: PostgreSQL rolls back, and pages send their unanswered edits again.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    connection_created.connect(database.configure)
    saving.writer()
    relay.start(twisted_loop)
    get_resolver().url_patterns  # noqa: B018  (imports every page)
    http_protocol.WebRequest = BoundedRequest
    ws_protocol.WebSocketFactory.protocol = PacedSocket
    gc.freeze()  # full collections would otherwise walk every imported module, and stall all sockets
    sys.setswitchinterval(0.001)  # beside a busy thread, a stroke waits this long at each of its many system calls
    PacedServer(
        application,
        endpoints=build_endpoint_description_strings(host=host, port=port),
        request_buffer_size=2**16,
        websocket_max_message_size=limits.MESSAGE_BYTES,
        websocket_max_frame_size=limits.MESSAGE_BYTES,
        websocket_handshake_timeout=30,
        proxy_forwarded_address_header="X-Forwarded-For" if settings.PUBLIC_URL else None,
        signal_handlers=False,
        verbosity=0,
    ).run()

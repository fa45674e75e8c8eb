"""Daphne, within Sketchweb's limits. Importing this installs Twisted's reactor."""

import asyncio
import gc
import os
import signal
from typing import Any

from daphne.server import Server  # first: it chooses the reactor

# isort: split
from daphne import http_protocol, ws_protocol
from daphne.endpoints import build_endpoint_description_strings
from django.conf import settings
from django.urls import get_resolver

from ink import limits

LONGEST_BODY = limits.UPLOAD_BYTES + 2**20  # the file, and room for the form around it
MESSAGES_READ_AHEAD = 8


class BoundedRequest(http_protocol.WebRequest):
    """Daphne holds a whole request in memory before Django sees any of it, so the limit has to be here."""

    received = 0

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
    """Daphne reads and queues whatever arrives. This stops reading while the consumer is behind."""

    paused = False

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


def serve(host: str, port: int) -> None:
    from frontend.socket.database import warm_up
    from sketchweb.asgi import application

    # Daphne's own shutdown stops the event loop under the threads of unfinished requests, and then waits for them
    # for ever. Nothing needs tidying: PostgreSQL rolls back, and pages send their unanswered edits again.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    warm_up()
    get_resolver().url_patterns  # noqa: B018  (imports every page)
    http_protocol.WebRequest = BoundedRequest
    ws_protocol.WebSocketFactory.protocol = PacedSocket
    gc.freeze()  # full collections would otherwise walk every imported module, and stall all sockets
    Server(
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

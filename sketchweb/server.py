"""Daphne, within Sketchweb's limits. Importing this installs Twisted's reactor."""

import gc

from daphne.server import Server  # first: it chooses the reactor

# isort: split
from daphne import http_protocol
from daphne.endpoints import build_endpoint_description_strings
from django.conf import settings
from django.urls import get_resolver

from ink import limits

LONGEST_BODY = limits.UPLOAD_BYTES + 2**20  # the file, and room for the form around it


class BoundedRequest(http_protocol.WebRequest):
    """Daphne holds a whole request in memory before Django sees any of it, so the limit has to be here."""

    received = 0

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        if (
            self.received <= LONGEST_BODY
        ):  # the rest is read and dropped: a browser shows no answer until it has sent all
            super().handleContentChunk(data)

    def process(self) -> None:
        if self.received <= LONGEST_BODY:
            super().process()
        else:
            self.basic_error(413, b"Content Too Large", f"Larger than the limit of {limits.UPLOAD_BYTES >> 20} MiB.")


def serve(host: str, port: int) -> None:
    from frontend.socket.database import warm_up
    from sketchweb.asgi import application

    warm_up()
    get_resolver().url_patterns  # noqa: B018  (imports every page)
    http_protocol.WebRequest = BoundedRequest
    gc.freeze()  # full collections would otherwise walk every imported module, and stall all sockets
    Server(
        application,
        endpoints=build_endpoint_description_strings(host=host, port=port),
        request_buffer_size=2**16,
        websocket_max_message_size=limits.MESSAGE_BYTES,
        websocket_max_frame_size=limits.MESSAGE_BYTES,
        websocket_handshake_timeout=30,
        proxy_forwarded_address_header="X-Forwarded-For" if settings.PUBLIC_URL else None,
        verbosity=0,
    ).run()

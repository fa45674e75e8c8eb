"""A client of the websocket protocol, written from docs/protocol.md."""

import http.cookiejar
import json
import secrets
import select
import socket
import ssl
import threading
import time
import urllib.request
from urllib.parse import urlsplit

from websockets.client import ClientProtocol
from websockets.exceptions import WebSocketException
from websockets.frames import Frame, Opcode
from websockets.sync.client import connect
from websockets.uri import parse_uri


class SharedTLS(ssl.SSLSocket):
    """OpenSSL allows one thread at a time on a connection, and `websockets` reads in one while another writes.

    Without the lock, a request that is written while TLS 1.3's session tickets are being read is sometimes lost.
    """

    lock = threading.Lock()

    def recv(self, size):
        while True:
            with self.lock:
                self.setblocking(False)
                try:
                    return super().recv(size)
                except ssl.SSLWantReadError:
                    pass
                finally:
                    self.setblocking(True)
            select.select([self], [], [])

    def sendall(self, data):
        with self.lock:
            super().sendall(data)


class Visitor:
    """Someone with a cookie jar, signed in if they are given the owner's link."""

    def __init__(self, url, link=None, tls=None):
        self.url, self.tls, self.jar = url, tls, http.cookiejar.CookieJar()
        handlers = urllib.request.HTTPCookieProcessor(self.jar), urllib.request.HTTPSHandler(context=tls)
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), *handlers)
        if tls:
            tls.sslsocket_class = SharedTLS
        if link:
            self.opener.open(link).close()

    @property
    def cookies(self):
        return {cookie.name: cookie.value for cookie in self.jar}

    def new_scene(self):
        headers = {"X-CSRFToken": self.cookies["sketchweb_csrf"], "Origin": self.url}
        with self.opener.open(urllib.request.Request(f"{self.url}/scenes/new", b"", headers)) as reply:
            return reply.url.rsplit("/", 1)[1]

    def socket(self, scene_id, **options):
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        options = {"origin": self.url, "proxy": None, "ssl": self.tls, "max_size": None, "max_queue": None} | options
        address = f"{self.url.replace('http', 'ws', 1)}/ws/scenes/{scene_id}"
        return connect(address, additional_headers={"Cookie": cookie}, **options).__enter__()


def stroke(key, points=((0, 0), (50, 10)), object="o1"):
    x, y = ([float(point[axis]) for point in points] for axis in (0, 1))
    return {"op": "stroke", "id": key, "object": object, "x": x, "y": y, "t": list(range(len(x))), "pointer": "pen"}


class Pen:
    """One client on one scene. It keeps edits until they are answered, and `settle` reconnects as the page does."""

    def __init__(self, visitor, scene_id=None):
        self.visitor, self.scene_id = visitor, scene_id or visitor.new_scene()
        self.client, self.seq, self.unanswered, self.heard = secrets.token_hex(4), 0, {}, []
        self.labels, self.revision = None, 0
        self.connect()

    def connect(self):
        self.socket = self.visitor.socket(self.scene_id)
        self.scene = self.hear("scene")

    def send(self, **message):
        self.socket.send(json.dumps(message))

    def hear(self, *types, timeout=30):
        """The next message of one of these types."""
        deadline = time.monotonic() + timeout
        while True:
            message = json.loads(self.socket.recv(max(0, deadline - time.monotonic())))
            self.heard.append(message)
            if message["type"] in ("ack", "refused"):
                self.unanswered.pop(message["seq"], None)
                self.revision = message["revision"]
            elif message["type"] == "labels":
                self.labels = message
            if not types or message["type"] in types:
                return message

    def queue(self, *changes):
        self.seq += 1
        self.unanswered[self.seq] = {"type": "edit", "client": self.client, "seq": self.seq, "changes": changes}
        return self.unanswered[self.seq]

    def edit(self, *changes):
        self.send(**self.queue(*changes))
        return self.hear("ack", "refused", "retry")

    def draw(self, key, strokes, *, loose=False):
        for number, points in enumerate(strokes):
            assert self.edit(stroke(f"{key}-{number}", points, None if loose else key))["type"] == "ack"

    def labelled(self, seconds=90):
        """The labels that cover every answered edit. Like the page it pings, which fetches any that were lost."""
        deadline = time.monotonic() + seconds
        while not self.labels or self.labels["revision"] < self.revision:
            assert time.monotonic() < deadline, self.heard[-3:]
            try:
                self.hear("labels", timeout=2)
            except TimeoutError:
                self.send(type="ping")
        return self.labels["objects"]

    def settle(self, seconds=90):
        """Whatever has failed, keep going until every edit is answered and labelled."""
        deadline = time.monotonic() + seconds
        while self.unanswered or not self.labels or self.labels["revision"] < self.revision:
            assert time.monotonic() < deadline, self.heard[-3:]
            try:
                if self.socket is None:
                    self.connect()
                for edit in list(self.unanswered.values()):
                    self.send(**edit)
                self.send(type="ping")
                self.hear("pong")
            except (WebSocketException, OSError):
                self.socket = None
            time.sleep(0.1)

    def close(self):
        self.socket.close()


def long_strokes(strokes, points):
    """Edits that draw so many strokes with a pen's kind of numbers, each edit under the limit on a message."""
    ink = stroke("", [(100 + step * 0.37, 200 + step % 89 * 1.13) for step in range(points)])
    ink |= {axis: [round(value, 2) for value in ink[axis]] for axis in "xy"} | {"p": [0.512] * points}
    changes = [ink | {"id": f"s{number}", "object": f"o{number % 1000}"} for number in range(strokes)]
    each = min(2500, 50_000 // points)
    return [changes[start : start + each] for start in range(0, strokes, each)]


class Deaf:
    """A socket that sends and never reads. The library's own would read on in a thread."""

    def __init__(self, visitor, scene_id):
        address = urlsplit(visitor.url)
        protocol = ClientProtocol(parse_uri(f"ws://{address.netloc}/ws/scenes/{scene_id}"), origin=visitor.url)
        request = protocol.connect()
        request.headers["Cookie"] = f"sketchweb_session={visitor.cookies['sketchweb_session']}"
        self.socket = socket.create_connection((address.hostname, address.port), timeout=30)
        self.socket.sendall(request.serialize())
        assert self.socket.recv(12) == b"HTTP/1.1 101"

    def send(self, **message):
        self.socket.sendall(Frame(Opcode.TEXT, json.dumps(message).encode()).serialize(mask=True))

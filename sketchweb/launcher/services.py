"""Sketchweb's own processes, and the address they answer on."""

import errno
import http.client
import signal
import socket
import sys
from argparse import ArgumentParser, ArgumentTypeError

from ink.errors import InputError
from sketchweb.launcher.supervisor import Service

QUEUES = ("live", "background")
# -P: a folder such as `scenes` where the user stands is not ours.
SKETCHWEB = [sys.executable, "-P", "-m", "sketchweb"]


def web(host: str, port: int) -> Service:
    return Service("web server", [*SKETCHWEB, "web", "--host", host, "--port", str(port)])


def worker(queue: str) -> Service:
    # Labels are replaceable and a background task may take minutes, so neither worker is waited for.
    return Service(f"{queue} worker", [*SKETCHWEB, "worker", "--queue", queue], stop_signal=signal.SIGKILL)


def add_address_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 opens it to the network (default: %(default)s)")
    parser.add_argument("--port", type=_port, default=8000, help="0 picks a free one (default: %(default)s)")


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError(f"{text!r} is not a number from 0 to 65535")
    return int(text)


def free_port(host: str = "127.0.0.1", port: int = 0) -> int:
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            return probe.getsockname()[1]
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use; choose another with --port.") from None
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None


def local_address(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def healthy(address: str) -> bool:
    connection = http.client.HTTPConnection(address, timeout=10)
    try:
        connection.request("GET", "/healthz", headers={"Host": "localhost"})
        return connection.getresponse().status == http.client.OK
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()

"""Database work for sockets, off the event loop, on threads that keep their connections."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from django.db import InterfaceError, OperationalError, connection

T = TypeVar("T")
ERRORS = (OperationalError, InterfaceError)

# A web server that freezes loses its locks when PostgreSQL ends its idle transactions. A request may have more to do
# between two statements than a socket has. `transaction_timeout`, from PostgreSQL 17 on, also ends a transaction whose
# result is not being read.
_REQUESTS = {"idle_in_transaction_session_timeout": "20s"}
_SOCKETS = {"idle_in_transaction_session_timeout": "5s", "transaction_timeout": "20s", "lock_timeout": "1s"}
_own = threading.local()


def configure(connection: Any, **_: Any) -> None:
    """For Django's `connection_created`, in a web server."""
    settings = getattr(_own, "settings", _REQUESTS)
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT set_config(name, value, false) FROM unnest(%s, %s) AS wanted (name, value) "
            "WHERE current_setting(name, true) IS NOT NULL",
            [list(settings), list(settings.values())],
        )


def adopt_thread(**settings: str) -> None:
    """This thread's connections get the sockets' time-outs, and these settings."""
    _own.settings = _SOCKETS | settings


class Lane:
    """Threads for one kind of work, so that it waits behind no other kind."""

    def __init__(self, name: str, threads: int) -> None:
        self.threads = ThreadPoolExecutor(threads, name, adopt_thread)

    async def __call__(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self.threads, _reconnecting, work, *arguments)


def _reconnecting(work: Callable[..., T], *arguments: Any) -> T:
    try:
        return work(*arguments)
    except ERRORS:
        if connection.connection is not None and not connection.connection.closed:
            raise
        connection.close()
        return work(*arguments)


read = Lane("reader", 3)
read_large = Lane("large scenes", 1)
edit = Lane("editor", 4)
update = Lane("updater", 2)
"""For work that may wait for a study's lock."""

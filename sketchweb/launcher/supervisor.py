"""Keeps a set of child processes running, and leaves none behind."""

import json
import logging
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

from ink.errors import InputError

log = logging.getLogger(__name__)

SECONDS_TO_START = 120
SECONDS_TO_STOP = 10


@dataclass
class Service:
    name: str
    command: list[str]
    stop_signal: signal.Signals = signal.SIGTERM


class Supervisor:
    """`record` lists the children, so that the next start can end those that a `kill -9` orphaned."""

    def __init__(self, record: Path | None = None) -> None:
        self.record = record
        self.running: dict[str, tuple[Service, psutil.Popen]] = {}

    def __enter__(self) -> Self:
        if self.record and self.record.exists():
            for entry in reversed(json.loads(self.record.read_text()).values()):
                with suppress(psutil.NoSuchProcess):
                    process = psutil.Process(entry["pid"])
                    if abs(process.create_time() - entry["started"]) < 2:  # else the id has been reused
                        _end(process, entry["signal"])
        return self

    def __exit__(self, *error: object) -> None:
        for service, process in reversed(self.running.values()):
            _end(process, service.stop_signal)
        if self.record:
            self.record.unlink(missing_ok=True)

    def start(self, service: Service) -> int:
        # In its own process group a child does not see Ctrl-C, so the database outlives those who use it.
        process = psutil.Popen(service.command, stdin=subprocess.DEVNULL, process_group=0)
        self.running[service.name] = service, process
        if self.record:
            entries = {
                name: {"pid": child.pid, "started": child.create_time(), "signal": started.stop_signal}
                for name, (started, child) in self.running.items()
            }
            draft = self.record.with_suffix(".new")
            with suppress(OSError):  # a full disk must not stop a restart
                draft.write_text(json.dumps(entries))
                draft.replace(self.record)
        return process.pid

    def wait_until(self, ready: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + SECONDS_TO_START
        while not ready():
            for service in self._dead():
                raise InputError(f"The {service.name} stopped while starting; its own message is above.")
            if time.monotonic() > deadline:
                raise InputError(f"Gave up waiting for {what} after {SECONDS_TO_START} seconds.")
            time.sleep(0.05)

    def keep_running(self) -> None:
        while True:
            time.sleep(0.5)
            for service in self._dead():
                log.warning("The %s stopped; starting it again.", service.name)
                self.start(service)

    def _dead(self) -> list[Service]:
        return [service for service, process in self.running.values() if process.poll() is not None]


def interrupt_on_signals() -> None:
    """Make `kill` and a closed terminal act like Ctrl-C, and let nothing interrupt the shutdown that follows."""
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def interrupt(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in numbers:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # `nohup` still works
            signal.signal(number, interrupt)


def _end(process: psutil.Process, stop_signal: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process.send_signal(stop_signal)
        for stubborn in psutil.wait_procs([process], timeout=SECONDS_TO_STOP)[1]:
            stubborn.kill()

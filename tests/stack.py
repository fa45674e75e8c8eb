"""A real `sketchweb up` in a folder of its own, for benchmarks and tests."""

import json
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self, TypeVar

import django
import psutil
import psycopg2

from sketchweb.launcher.services import SKETCHWEB, healthy
from sketchweb.paths import Paths

T = TypeVar("T")


def wait_for(condition: Callable[[], T | None], seconds: float = 90) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s: {condition}")
        time.sleep(0.05)
    return result


class Stack:
    def __init__(self, folder: Path, *arguments: str, **environment: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.paths = Paths(folder.resolve() / "data")
        self.log_file = folder / "up.log"
        self.arguments = arguments
        self.environment = os.environ | {"SKETCHWEB_DATA_DIR": str(self.paths.data)} | environment

    def __enter__(self) -> Self:
        with self.log_file.open("w") as log:
            command = [*SKETCHWEB, "up", "--port", "0", *self.arguments]
            self.up = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log, cwd=self.log_file.parent)
        try:
            self.link, self.url = wait_for(self._printed_link, 600).group(0, 1)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        self.up.send_signal(signal.SIGINT)
        self.up.wait(60)

    def _printed_link(self) -> re.Match[str] | None:
        if self.up.poll() is not None:
            raise RuntimeError(f"`sketchweb up` stopped:\n{self.log}")
        return re.search(r"(https?://\S+)/owner\?token=\S+(?=\n)", self.log)

    @property
    def log(self) -> str:
        return self.log_file.read_text()

    def attach(self) -> None:
        """Set Django up in this process, on the stack's database."""
        os.environ.update(self.environment, DJANGO_SETTINGS_MODULE="sketchweb.settings")
        django.setup()

    def settle(self) -> None:
        """Wait until the background worker, which starts last, has finished loading."""
        worker = self.process("background worker")
        wait_for(lambda: worker.cpu_percent(0.5) < 5 and worker.status() == psutil.STATUS_SLEEPING)

    def healthy(self) -> bool:
        return healthy(self.url.removeprefix("http://"))

    def process(self, name: str) -> psutil.Process:
        """One of "database", "broker", "web server", "live worker" and "background worker"."""
        return psutil.Process(json.loads((self.paths.data / "processes.json").read_text())[name]["pid"])

    def run(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        """Run a `sketchweb` command beside the server."""
        command = [*SKETCHWEB, *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, check=False)

    def sql(self, statement: str, *parameters: object) -> list[tuple]:
        connection = psycopg2.connect(self.environment.get("DATABASE_URL") or self.paths.database_url)
        try:
            with connection, connection.cursor() as cursor:
                cursor.execute(statement, parameters)
                return cursor.fetchall() if cursor.description else []
        finally:
            connection.close()

"""Where an installation keeps its state."""

import hashlib
import os
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote

import platformdirs

from ink.errors import InputError

LONGEST_SOCKET_FOLDER = 85  # a Unix socket's whole path may have about 100 bytes


@dataclass(frozen=True)
class Paths:
    data: Path

    @classmethod
    def from_environment(cls) -> Self:
        chosen = os.environ.get("SKETCHWEB_DATA_DIR") or platformdirs.user_data_dir("sketchweb")
        return cls(Path(chosen).expanduser().resolve())

    @property
    def sockets(self) -> Path:
        """The database and the broker listen here and nowhere else, so this folder's mode is their lock."""
        inside = bytes(self.data / "run")
        if len(inside) <= LONGEST_SOCKET_FOLDER and b"," not in inside:  # PostgreSQL reads a comma as a list
            return self.data / "run"
        return Path(f"/tmp/sketchweb-{hashlib.sha256(inside).hexdigest()[:16]}")

    @property
    def database_url(self) -> str:
        return f"postgresql://sketchweb@{quote(str(self.sockets), safe='')}:5432/sketchweb"

    @property
    def redis_url(self) -> str:
        return f"unix://{quote(str(self.sockets))}/valkey.sock"

    @property
    def secret_file(self) -> Path:
        return self.data / "secret"

    def secret(self) -> str:
        """Empty until `prepare` has run, so that offline commands leave nothing behind."""
        stored = self.secret_file.read_text() if self.secret_file.exists() else ""
        return os.environ.get("SKETCHWEB_SECRET_KEY") or stored

    def prepare(self) -> None:
        for folder in (self.data, self.sockets):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if folder.lstat().st_uid != os.geteuid():
                raise InputError(f"{folder} belongs to another user.")
            folder.chmod(0o700)
        if not self.secret():
            self.secret_file.touch(mode=0o600)
            self.secret_file.write_text(secrets.token_urlsafe(48))

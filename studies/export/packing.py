"""An export's pieces, put into a folder or a zip."""

import hashlib
import io
import os
import subprocess
import sys
import zipfile
from collections.abc import AsyncIterator, Generator, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from asgiref.sync import sync_to_async

from ink.errors import InputError
from ink.formats.tables import POINTS
from studies.export.contents import CHECKSUMS, PICTURES, Piece
from studies.models import Study
from studies.review.selection import Selection

CHUNK = 2**20


def write_folder(pieces: Iterable[Piece], folder: Path) -> None:
    """Replaces an earlier export there, once the new one is whole. A file that was edited is never overwritten."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".export-") as scratch:
        for name, data in pieces:
            _append(Path(scratch, name), data)
        earlier = _untouched(folder)
        for name in _names(Path(scratch)):
            if (folder / name).exists() and name not in earlier:
                raise InputError(f"{folder / name} was edited, or is not from an export. Choose another folder.")
        for name in earlier:
            (folder / name).unlink()
        for kind in PICTURES:
            with suppress(OSError):
                (folder / kind).rmdir()
        for name in _names(Path(scratch)):
            (folder / name).parent.mkdir(exist_ok=True)
            Path(scratch, name).replace(folder / name)


def _untouched(folder: Path) -> set[str]:
    """The files of an earlier export that still match its checksums."""
    if not (folder / CHECKSUMS).is_file():
        return set()
    sums = {line[66:]: line[:64] for line in (folder / CHECKSUMS).read_text(errors="replace").splitlines()}
    same = {name for name in _names(folder) if name in sums and _digest(folder / name) == sums[name]}
    return same | {CHECKSUMS} if POINTS.name in sums else set()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _names(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def _append(path: Path, data: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("ab") as file:
        file.write(data)


class _Outlet(io.RawIOBase):
    """Takes what a zip writes until it is fetched."""

    def __init__(self) -> None:
        self.waiting: list[bytes] = []

    def write(self, data: Any) -> int:
        self.waiting.append(bytes(data))
        return len(data)

    def fetch(self) -> bytes:
        data, self.waiting = b"".join(self.waiting), []
        return data


def as_zip(pieces: Iterable[Piece]) -> Generator[bytes, None, None]:
    """A zip takes one file at a time: the largest goes out as it is made, and the others wait on disk."""
    outlet = _Outlet()
    with (
        TemporaryDirectory() as scratch,
        zipfile.ZipFile(outlet, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
    ):
        with archive.open(POINTS.name, "w", force_zip64=True) as member:  # opened by name, a member is dated 1980
            for name, data in pieces:
                if name == POINTS.name:
                    member.write(data)
                    yield outlet.fetch()
                else:
                    _append(Path(scratch, name), data)
        for name in _names(Path(scratch)):
            path = Path(scratch, name)
            with path.open("rb") as file, archive.open(name, "w", force_zip64=path.stat().st_size > 2**30) as member:
                while data := file.read(CHUNK):
                    member.write(data)
                    yield outlet.fetch()
    yield outlet.fetch()


def zip_apart(study: Study, selection: Selection, pictures: Iterable[str]) -> Generator[bytes, None, None]:
    """The zip, from a process of low priority. A thread of the web server would hold up everyone's strokes."""
    request = msgspec.json.encode({"study": study.pk, "selection": selection, "pictures": list(pictures)})
    command = [sys.executable, "-P", "-m", "studies.export", request.decode()]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as child:
        os.setpriority(os.PRIO_PROCESS, child.pid, os.nice(0) + 10)
        while child.stdout and (data := child.stdout.read(CHUNK // 16)):
            yield data
    if child.returncode:  # so that the download fails, rather than ends early
        raise subprocess.CalledProcessError(child.returncode, command)


async def asynchronously(chunks: Generator[bytes, None, None]) -> AsyncIterator[bytes]:
    """For `StreamingHttpResponse`, which under ASGI would gather a plain iterator whole before sending any."""
    fetch = sync_to_async(lambda: next(chunks, None))
    try:
        while (chunk := await fetch()) is not None:
            yield chunk
    finally:
        await sync_to_async(chunks.close)()

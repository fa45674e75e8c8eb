"""Write a file whole, or not at all."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from ink.errors import InputError


@contextmanager
def write_on_success(path: Path | None) -> Iterator[IO[bytes]]:
    """A file whose contents reach `path`, or standard output, only if the block ends without an error."""
    if path and (path.is_dir() or not path.parent.is_dir()):
        raise InputError(f"{path} is a folder" if path.is_dir() else f"{path}: there is no folder {path.parent}")
    with TemporaryFile() as spool:
        yield spool
        spool.seek(0)
        if path is None:
            shutil.copyfileobj(spool, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        else:
            with path.open("wb") as file:
                shutil.copyfileobj(spool, file)

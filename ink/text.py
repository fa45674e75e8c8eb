"""Files as text: UTF-8, gzipped or not, with any line ends."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from ink import limits
from ink.errors import InputError

DECOMPRESSION_ERRORS = (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error)


class TextBudget:
    """Limits the total size of the text that is unpacked from one upload."""

    def __init__(self, characters: float = float("inf")) -> None:
        self.total = self.left = characters

    def spend(self, name: str, characters: int) -> None:
        self.left -= characters
        if self.left < 0:
            raise InputError(f"{name}: unpacks to more than the limit of {self.total / 2**20:g} MiB")


def read_lines(name: str, file: IO[bytes], budget: TextBudget | None = None) -> Iterator[str]:
    """Closes the file when it is done."""
    buffered = io.BufferedReader(file)  # type: ignore[type-var]
    number = 0
    try:
        source = gzip.GzipFile(fileobj=buffered) if buffered.peek(2).startswith(b"\x1f\x8b") else buffered
        # Replacing bad bytes, instead of failing on a block of them, lets the message name their line.
        with io.TextIOWrapper(source, encoding="utf-8-sig", errors="surrogateescape") as text, buffered:
            while line := text.readline(limits.SCENE_BYTES + 1):
                number += 1
                if budget:
                    budget.spend(name, len(line) if len(line) > 3 else 32)  # a line costs time even when empty
                if len(line) > limits.SCENE_BYTES:
                    raise InputError(f"{name}, line {number}: longer than the limit of {limits.SCENE_BYTES >> 20} MiB")
                if not line.isascii():
                    line.encode()
                yield line
    except UnicodeError:
        raise InputError(f"{name}, line {number}: not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8)") from None
    except DECOMPRESSION_ERRORS as error:
        raise InputError(f"{name}, line {number + 1}: the compressed file is cut off or damaged ({error})") from None


def read_text(name: str, file: IO[bytes]) -> str:
    return "".join(read_lines(name, file, TextBudget(limits.SCENE_BYTES)))

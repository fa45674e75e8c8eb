"""Sorts what a researcher uploads, loose or zipped, into a table and its images and sounds."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ink import limits
from ink.checks import check_count, check_text
from ink.errors import InputError
from ink.text import DECOMPRESSION_ERRORS
from studies.design import media
from studies.models import Media

File = tuple[str, bytes]
TABLE_ENDINGS = (".csv", ".xlsx", ".xlsm", ".xls", ".tsv", ".txt")
_UTF8_NAME = 0x800


@dataclass
class Upload:
    table: File | None = None
    media: list[Media] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """Each file that is neither, and why."""


def sort_out(files: Iterable[File]) -> Upload:
    upload, tables = Upload(), []
    for name, data in _unpacked(files):
        check_text(name, "A file's name", 2 * limits.NAME_LENGTH)
        if name.lower().endswith(TABLE_ENDINGS):
            tables.append((PurePosixPath(name).name, data))
            continue
        try:
            upload.media.append(media.checked(name, data))
        except InputError as error:
            upload.left_out.append(str(error))
    tables = [table for table in tables if not table[0].lower().endswith(".txt")] or tables  # such as a README
    if len(tables) > 1:
        raise InputError(f"There are several tables, such as {tables[0][0]} and {tables[1][0]}. Upload one")
    upload.table = tables[0] if tables else None
    return upload


def _unpacked(files: Iterable[File]) -> Iterator[File]:
    size = 0
    for name, data in files:
        if not name.lower().endswith(".zip"):
            yield name, data
            continue
        try:
            archive = zipfile.ZipFile(io.BytesIO(data))
            members = [member for member in archive.infolist() if not _is_clutter(member)]
            check_count(len(members), limits.FILES_PER_ZIP, "files", name)
            size += sum(member.file_size for member in members)
            if size > limits.UNPACKED_UPLOAD_BYTES:
                limit = limits.UNPACKED_UPLOAD_BYTES >> 20
                raise InputError(f"{name}: unpacks to more than the limit of {limit} MiB. Upload it in parts")
            for member in members:
                with archive.open(member) as file:
                    yield _name(member), file.read(member.file_size)
        except (*DECOMPRESSION_ERRORS, RuntimeError, OSError, UnicodeError):
            raise InputError(f"{name}: the zip is cut off or damaged, or has a password") from None


def _is_clutter(member: zipfile.ZipInfo) -> bool:
    """Folders, and what macOS, Windows and an open Excel leave in them."""
    path = PurePosixPath(member.filename.lower())
    hidden = "__macosx" in path.parts or path.name.startswith((".", "~$"))
    return member.is_dir() or hidden or path.name in ("thumbs.db", "desktop.ini")


def _name(member: zipfile.ZipInfo) -> str:
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            return member.filename.encode("cp437").decode()
    return member.filename

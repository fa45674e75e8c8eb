"""Reads scenes from any supported file. The format is detected from the content; `docs/formats.md` describes each."""

import io
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO

from ink import limits
from ink.checks import check_count
from ink.errors import InputError, TooLarge
from ink.formats.json_file import read_json
from ink.formats.tables import OBJECTS, POINTS, SCENES, STROKES, read_tables
from ink.scene import Scene
from ink.text import TextBudget, read_lines

SUFFIXES = (".jsonl", ".ndjson", ".json", ".svg", ".svgz")
TABLES = {table.name for table in (SCENES, OBJECTS, STROKES, POINTS)}

Opener = Callable[[], IO[bytes]]
LocatedScenes = Iterator[tuple[str, Scene]]
"""Scenes, each with its location for error messages, such as "cats.ndjson, line 3"."""


def read_scenes(path: Path | str) -> Iterator[Scene]:
    """The scenes of a file, folder or zip, as they are read.

    Bad input raises `InputError` only when it is reached, so read to the end before writing anything.
    """
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.name in TABLES:
        siblings: dict[str, Opener] = {file.name: partial(io.FileIO, file) for file in path.parent.iterdir()}
        yield from _at_least_one(str(path), _read_export(str(path.parent), siblings, TextBudget()))
    elif path.is_dir():
        files: dict[str, Opener] = {
            file.relative_to(path).as_posix(): partial(io.FileIO, file) for file in path.rglob("*") if file.is_file()
        }
        yield from _at_least_one(str(path), _read_folder(str(path), files, TextBudget()))
    else:
        with path.open("rb") as file:
            yield from _at_least_one(str(path), _read_file(str(path), file, TextBudget()))


def read_upload(name: str, file: IO[bytes]) -> Iterator[Scene]:
    """Like `read_scenes`, within the limits on uploads."""
    data = file.read(limits.UPLOAD_BYTES + 1)
    check_upload_size(name, len(data))
    found = _read_file(name, io.BufferedReader(io.BytesIO(data)), TextBudget(limits.UNPACKED_UPLOAD_BYTES))
    objects = strokes = 0
    for count, scene in enumerate(_at_least_one(name, found), 1):
        check_count(count, limits.SCENES_PER_UPLOAD, "scenes so far in one upload", name)
        check_count(objects := objects + len(scene.objects), limits.OBJECTS_PER_UPLOAD, "objects so far", name)
        check_count(strokes := strokes + len(scene.strokes), limits.STROKES_PER_UPLOAD, "strokes so far", name)
        yield scene


def check_upload_size(name: str, size: int) -> None:
    if size > limits.UPLOAD_BYTES:
        raise TooLarge(f"{name}: larger than the limit of {limits.UPLOAD_BYTES >> 20} MiB")


def _at_least_one(name: str, found: LocatedScenes) -> Iterator[Scene]:
    scene = None
    for _, scene in found:
        yield scene
    if scene is None:
        raise InputError(f"{name}: holds no scenes")


def _unique_ids(found: LocatedScenes, locations: dict[str, str]) -> LocatedScenes:
    """Refuses a scene whose id is already in `locations`, and records the other ids there."""
    for location, scene in found:
        if scene.scene_id in locations:
            raise InputError(f'{location}, scene_id: "{scene.scene_id}" is repeated from {locations[scene.scene_id]}')
        locations[scene.scene_id] = location
        yield location, scene


def _read_file(name: str, file: io.BufferedReader, budget: TextBudget) -> LocatedScenes:
    if not file.peek(2).startswith(b"PK"):
        yield from _unique_ids(_read_text(name, PurePosixPath(name).name, read_lines(name, file, budget)), {})
        return
    try:
        with zipfile.ZipFile(file) as archive:
            # With other methods `zipfile` unpacks a whole block at once, which could exhaust memory.
            if {member.compress_type for member in archive.infolist()} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise InputError(f"{name}: the zip is compressed by an unusual method. Use Deflate")
            files: dict[str, Opener] = {member: partial(archive.open, member) for member in archive.namelist()}
            yield from _read_folder(name, files, budget)
    except InputError:
        raise
    except (zipfile.BadZipFile, RuntimeError, ValueError, OverflowError, OSError) as error:
        raise InputError(f"{name}: the zip is cut off, damaged or encrypted ({error})") from None


def _read_folder(name: str, files: dict[str, Opener], budget: TextBudget) -> LocatedScenes:
    """Reads every file of a known kind. In an export it reads only the tables, which the other files repeat."""
    members = sorted(member for member in files if "/." not in f"/{member}")
    paths = (PurePosixPath(member.removesuffix(".gz")) for member in members)
    exports = sorted({path.parent for path in paths if path.name in TABLES})
    if len(exports) > 1:
        raise InputError(f"{name}: holds several exports ({exports[0]}, {exports[1]}). Give one of them")
    if exports:
        inside = {path.name: files[member] for member in members if (path := PurePosixPath(member)).parent in exports}
        yield from _read_export(str(name / exports[0]), inside, budget)
        return
    locations: dict[str, str] = {}
    for member in members:
        suffix = PurePosixPath(member.lower().removesuffix(".gz")).suffix
        if suffix in SUFFIXES:
            found = _read_text(f"{name}/{member}", member, _lines(f"{name}/{member}", files[member], budget))
            # Quick Draw has too many ids to keep, so those are checked only within each file.
            yield from _unique_ids(found, {} if suffix == ".ndjson" else locations)


def _read_export(name: str, files: dict[str, Opener], budget: TextBudget) -> LocatedScenes:
    files = {member.removesuffix(".gz"): opener for member, opener in files.items()} | files
    return read_tables(name, files, lambda member: _lines(f"{name}/{member}", files[member], budget))


def _lines(name: str, opener: Opener, budget: TextBudget) -> Iterator[str]:
    with opener() as file:
        yield from read_lines(name, file, budget)


def _read_text(name: str, short_name: str, lines: Iterator[str]) -> LocatedScenes:
    """A scene with no id is called after its file: `cat`, then `cat-2`, `cat-3` and so on."""
    stem = PurePosixPath(short_name.removesuffix(".gz") or "scene").with_suffix("").as_posix()[-limits.LABEL_LENGTH :]
    blanks, first = 0, ""
    for first in lines:
        if first.strip():
            break
        blanks += 1
    if not first.strip():
        return
    lines = chain(["\n"] * blanks, [first], lines)
    if first.lstrip().startswith(("{", "[")):
        found = read_json(name, lines)
    elif first.lstrip().startswith("<"):
        from ink.formats.svg import read_svg  # its library is slow to import

        found = iter([(name, read_svg(name, "".join(lines)))])
    else:
        raise InputError(
            f"{name}, line {blanks + 1}: not scene JSON, Quick Draw NDJSON or SVG. "
            "(Give a CSV export as its whole folder or zip.)"
        )
    for count, (location, scene) in enumerate(found, 1):
        yield location, scene if scene.scene_id else replace(scene, scene_id=stem if count == 1 else f"{stem}-{count}")

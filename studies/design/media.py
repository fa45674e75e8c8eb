"""A study's images and sounds: what is taken, and which file a table's cell means."""

import hashlib
import io
import re
import unicodedata
import warnings
from collections import defaultdict

from django.db.models import Sum
from django.utils import timezone

from ink import limits
from ink.errors import InputError
from studies.models import Media, Study

IMAGES = {"JPEG": "image/jpeg", "MPO": "image/jpeg", "PNG": "image/png", "GIF": "image/gif", "WEBP": "image/webp"}
SOUNDS = {
    rb"ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]": "audio/mpeg",
    rb"RIFF....WAVE": "audio/wav",
    rb"OggS": "audio/ogg",
    rb"fLaC": "audio/flac",
    rb"....ftyp(M4A |mp4[12]|isom|3gp4)": "audio/mp4",
}
"""By how a file begins. Its name is not trusted, and nothing that a browser would run is among them."""


def content_type(name: str, data: bytes) -> str:
    from PIL import Image, UnidentifiedImageError

    if len(data) > limits.MEDIA_BYTES:
        raise InputError(f"{name}: larger than the limit of {limits.MEDIA_BYTES >> 20} MiB")
    for start, sound in SOUNDS.items():
        if re.match(start, data, re.DOTALL):
            return sound
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "GIF", "WEBP"))
        if image.width * image.height > limits.IMAGE_PIXELS:
            raise Image.DecompressionBombError
        image.draft(None, (1, 1))  # decodes a JPEG at an eighth of its size
        image.load()
    except Image.DecompressionBombError:
        raise InputError(f"{name}: more than the limit of {limits.IMAGE_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise InputError(
            f"{name}: not a JPEG, PNG, GIF or WebP image, or an MP3, M4A, WAV, Ogg or FLAC sound"
        ) from None
    except (OSError, SyntaxError, ValueError):
        raise InputError(f"{name}: the image is cut off or damaged") from None
    return IMAGES[image.format or ""]


def checked(name: str, data: bytes) -> Media:
    """A row for `store`."""
    digest = hashlib.sha256(data).hexdigest()
    return Media(name=name, digest=digest, content_type=content_type(name, data), size=len(data), data=data)


def store(study: Study, files: list[Media]) -> None:
    """Call in a transaction. A file that the study has already is only marked as the newest of its name."""
    now, distinct = timezone.now(), {(file.name, file.digest): file for file in files}.values()
    for file in distinct:
        file.study, file.uploaded_at = study, now
    Media.objects.bulk_create(
        distinct, 50, update_conflicts=True, update_fields=["uploaded_at"], unique_fields=["study", "name", "digest"]
    )
    if stored_bytes(study) > limits.MEDIA_BYTES_PER_STUDY:
        limit = limits.MEDIA_BYTES_PER_STUDY >> 20
        raise InputError(f"The study's images and sounds would pass the limit of {limit:,} MiB")


def stored_bytes(study: Study) -> int:
    return study.media.aggregate(total=Sum("size", default=0))["total"]


def _parts(path: str) -> list[str]:
    """The file's name and then its folders, spelt alike on every system."""
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", path).casefold())
    return [part for part in reversed(parts) if part not in ("", ".")] or [""]


class Library:
    """Finds the study's files by name. Folders matter only to tell two files of one name apart."""

    def __init__(self, study: Study) -> None:
        self.by_name: dict[str, list[Media]] = defaultdict(list)
        self.by_stem: dict[str, list[Media]] = defaultdict(list)
        for file in study.media.order_by("pk"):
            name = _parts(file.name)[0]
            self.by_name[name].append(file)
            self.by_stem[name.rpartition(".")[0]].append(file)

    def _named(self, path: str) -> list[Media]:
        name = _parts(path)[0]
        return self.by_name.get(name) or self.by_stem.get(name) or []

    def has(self, path: str, kind: str) -> bool:
        return any(file.content_type.startswith(kind) for file in self._named(path))

    def find(self, path: str, kind: str) -> Media:
        """`kind` is "image" or "audio". The ending may be left off, since Windows hides it."""
        wanted, named = _parts(path), self._named(path)
        if not named:
            raise InputError(f'"{path}" has not been uploaded')
        if not (files := [file for file in named if file.content_type.startswith(kind)]):
            raise InputError(f'"{path}" is not {"an image" if kind == "image" else "a sound"}')

        def fit(file: Media) -> tuple[object, ...]:
            alike = [ours == theirs for ours, theirs in zip(wanted[1:], _parts(file.name)[1:], strict=False)]
            return all(alike), file.uploaded_at, sum(alike)

        best = max(files, key=fit)
        if rival := next((file for file in files if fit(file) == fit(best) and file.digest != best.digest), None):
            raise InputError(f'"{path}" could be "{best}" or "{rival}". Write it in full')
        return best

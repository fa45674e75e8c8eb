"""The scenes in a request, for the "Open file" button and the API."""

from django.http import HttpRequest

from ink.errors import InputError
from ink.reading import check_upload_size, read_upload
from ink.scene import Scene

FORM_BYTES = 4096  # what a form's own fields and boundaries may add to its file


def uploaded_scenes(request: HttpRequest) -> list[Scene]:
    """From a form's `file` field, or from the whole body. All are read before any is used."""
    check_upload_size("upload", int(request.headers.get("Content-Length") or 0) - FORM_BYTES)
    if request.content_type != "multipart/form-data":
        return list(read_upload("upload", request))  # type: ignore[arg-type]
    files = request.FILES.getlist("file")
    if len(files) != 1:
        raise InputError("file: send exactly one file in this field")
    return list(read_upload(files[0].name or "upload", files[0]))

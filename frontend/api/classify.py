"""`POST /api/classify`: a file in, ranked labels out. Nothing is stored."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from frontend.api.schemas import Classified, Problem
from frontend.files.uploads import uploaded_scenes
from ink import limits
from ink.vocabulary import resolve_vocabulary
from recognition.recogniser import METHODS
from scenes import assets, tasks
from scenes.models import Asset

router = Router()

# Celery connects to Redis once for each thread that awaits a result, and every request has a new thread.
_waiters = ThreadPoolExecutor(16, "classify")

_FILE = {"type": "string", "format": "binary"}
_HOUSE = [[[10, 10, 90, 90], [45, 100, 100, 45]], [[0, 50, 100, 0], [45, 0, 45, 45]]]
BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": {"type": "object"}, "example": {"objects": [{"strokes": _HOUSE}]}},
        "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}},
        "application/octet-stream": {"schema": _FILE},
    },
}


class Options(Schema):
    model: Literal["", "fast", "full"] = Field("", description="By default the server's. `full` ranks any name")
    method: Literal[METHODS] = "context"  # type: ignore[valid-type]
    vocabulary: str = Field("all", description="`all`, `paper`, or categories separated by commas")
    top: int = Field(5, ge=1, le=limits.LABELS_PER_OBJECT, description="Labels an object")
    relabel: bool = Field(False, description="Set the file's labels aside, and rank every object")


@router.post(
    "/classify",
    response={200: Classified, frozenset({400, 413, 503}): Problem},
    tags=["Recognition"],
    summary="Label the objects in a file",
    openapi_extra={"requestBody": BODY},
)
def classify(request: HttpRequest, options: Query[Options]) -> Any:
    """Takes scene JSON or JSON Lines, Quick Draw NDJSON, SVG or an export's zip, as the body or as a form's `file`.

    Strokes that are in no object are grouped first. Objects with a label are context for the others.
    """
    digest = (assets.shipped_model(options.model) if options.model else assets.default(Asset.Kind.MODEL)).digest
    model = assets.load_model(digest)
    vocabulary = resolve_vocabulary(options.vocabulary, model.accepted_names)
    by_name = model.knowing(vocabulary or ()).by_name
    scenes = [scene.without_labels() if options.relabel else scene for scene in uploaded_scenes(request)]
    work = _waiters.submit(
        tasks.classify, scenes, model=digest, method=options.method, vocabulary=vocabulary, top=options.top
    )
    pairs = zip(scenes, work.result(), strict=True)
    return {
        "scenes": [{"scene_id": scene.scene_id, "objects": objects} for scene, objects in pairs],
        "by_name": by_name,
    }

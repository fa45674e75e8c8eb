"""The editor as a piece of any page: include `drawing/editor.html` with this context."""

import secrets
from typing import Any

import msgspec
from django.utils.safestring import SafeString

from frontend.drawing.texts import texts
from ink import limits
from ink.synonyms import other_words
from scenes import store
from scenes.models import Scene
from scenes.rules import Rules

POINTS_IN_A_PAGE = 50_000
"""A larger scene is thinned, and shown so until its socket has brought it whole."""
LIMITS = {
    "pointsPerStroke": limits.POINTS_PER_STROKE,
    "pointsPerScene": limits.POINTS_PER_SCENE,
    "strokesPerScene": limits.STROKES_PER_SCENE,
    "objectsPerScene": limits.OBJECTS_PER_SCENE,
    "coordinate": limits.COORDINATE,
    "editsInFlight": 8,  # so that a ping never waits long behind a backlog
    "uploadBytes": limits.UPLOAD_BYTES,
}


def editor_context(scene: Scene, *, submit_url: str | None = None, global_keys: bool = True) -> dict[str, Any]:
    """The caller has checked that this visitor may draw on `scene`, and serves the page with `never_cache`.

    With `submit_url`, a Submit button locks the scene over its socket and then POSTs there. Without `global_keys`,
    shortcuts work only while the focus is in the editor, which suits a page that has several.
    Its texts are in the language that is active now.
    """
    snapshot = store.scene_message(scene, step=1 + scene.point_count // POINTS_IN_A_PAGE)
    rules = msgspec.convert(snapshot["rules"], Rules)
    synonyms = {name: other_words(name) for name in snapshot["rules"]["vocabulary"]} if rules.can_label else {}
    options = {"snapshot": snapshot, "limits": LIMITS, "globalKeys": global_keys}
    editor = {
        "id": f"editor-{secrets.token_hex(4)}",  # the prefix of its elements' ids
        "scene": scene.pk,
        "rules": rules,
        "timed": bool(rules.seconds or snapshot["deadline"]),
        "label_length": limits.LABEL_LENGTH,
        "submit_url": submit_url,
        "options": _json_script(options | {"texts": texts(), "synonyms": synonyms}),
    }
    return {"editor": editor}


def _json_script(value: object) -> SafeString:
    """As Django's filter, which cannot take strokes that are already JSON."""
    text = msgspec.json.encode(value).replace(b"<", rb"\u003C").decode()
    return SafeString(f'<script type="application/json">{text}</script>')

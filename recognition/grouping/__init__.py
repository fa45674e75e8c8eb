"""Groups loose strokes into objects. `docs/grouping.md` describes the method."""

from recognition.grouping.grouper import group_scene, group_strokes

__all__ = ["group_scene", "group_strokes"]

"""What a person may do in a scene. A task type writes the rules, the scene stores them, and the browser gets them."""

from typing import Any

import msgspec
from django.db import models

from ink import limits


class Rules(msgspec.Struct, frozen=True):
    """The defaults are those of free drawing. A new rule's default also applies to the scenes that are stored."""

    vocabulary: tuple[str, ...] | None = None
    """The labels that may be chosen. None: all that the scene's model knows."""
    live_labels: bool = True
    grouping: bool = True
    prompt: str = ""
    """If given, the scene is one object, and this is its label."""
    min_objects: int = 1
    max_objects: int = limits.OBJECTS_PER_SCENE


decode = msgspec.json.Decoder(Rules).decode


class RulesField(models.JSONField):
    """A JSON column that is a `Rules` in Python."""

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Rules | None:
        return None if value is None else decode(value)

    def get_prep_value(self, value: Any) -> Any:
        return super().get_prep_value(msgspec.to_builtins(value))

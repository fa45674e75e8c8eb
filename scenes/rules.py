"""What a person may do in a scene. A task type writes the rules, the scene stores them, and the browser gets them."""

from typing import Any, Literal, get_args

import msgspec
from django.db import models

from ink import limits

Labelling = Literal["required", "optional", "off"]
Tool = Literal["undo", "eraser", "move"]
TOOLS: tuple[Tool, ...] = get_args(Tool)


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
    one_object: bool = False
    """All the ink is one object, which the person drawing does not label. A `prompt` implies it."""
    labelling: Labelling = "required"
    own_labels: bool = True
    """A label may be any word, and not only one of the vocabulary."""
    display_names: dict[str, str] = {}
    """What the page calls each category, where that is not its name."""
    tools: tuple[Tool, ...] = TOOLS
    """What is allowed besides the pen."""
    min_ink: float = 0
    """The least length of line, in the scene's units, in the scene and in each labelled object."""
    seconds: float | None = None
    """The time for drawing. Unless the scene is given a deadline, it runs from when the page first shows the canvas."""
    underlay: str = ""
    """The address of an image that lies under the ink."""
    children: bool = False
    """The page shows only a few large icons, so nothing is labelled."""

    def __post_init__(self) -> None:
        if self.children:
            msgspec.structs.force_setattr(self, "labelling", "off")

    @property
    def is_one_object(self) -> bool:
        return self.one_object or bool(self.prompt)

    @property
    def can_label(self) -> bool:
        """Whether the person drawing chooses labels."""
        return not self.is_one_object and self.labelling != "off"


decode = msgspec.json.Decoder(Rules).decode


class RulesField(models.JSONField):
    """A JSON column that is a `Rules` in Python."""

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Rules | None:
        return None if value is None else decode(value)

    def get_prep_value(self, value: Any) -> Any:
        return super().get_prep_value(msgspec.to_builtins(value))

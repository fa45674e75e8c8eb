"""What the API takes and gives. These descriptions are the OpenAPI page's text."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from ninja import Field, Schema

from ink.names import normalise
from studies.review.selection import Selection

Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]  # PostgreSQL cannot compare a NUL
Strokes = list[list[list[float]]]


class Problem(Schema):
    detail: str = Field(description="Where the fault is, and its cause")


class Guess(Schema):
    label: str
    probability: float


class RankedObject(Schema):
    object: int = Field(description="Its position in the scene, from 0")
    strokes: list[int] = Field(description="Its strokes' positions in the drawing order, from 0")
    label: str | None = Field(description="The label it came with. Such an object is context, and is not ranked")
    ranking: list[Guess] = Field(description="Best first")
    network: Guess | None = Field(description="The best label without context")
    unsure: bool = Field(False, description="No label fits well. The best ones are still ranked")


class RankedScene(Schema):
    scene_id: str
    objects: list[RankedObject]


class Classified(Schema):
    scenes: list[RankedScene]
    by_name: list[str] = Field(
        description="The names in `vocabulary` that the model ranked without having learned them"
    )


class StudySummary(Schema):
    slug: str = Field(description="Names the study in the other addresses")
    name: str
    created_at: datetime
    is_open: bool = Field(description="Open to new participants")
    scenes: int = Field(description="Submitted scenes, discarded ones included")


class Filters(Schema):
    status: Literal["kept", "unreviewed", "accepted", "discarded", "all"] = Field(
        "kept", description="`kept` is every submitted scene that is not discarded"
    )
    participant: Text = Field("", description="A public pseudonym")
    group: Text = Field("", description="A scene type")
    category: Text = Field("", description="Only scenes with an object of this category")
    condition: Text = ""
    prompt: Text = Field("", description="The `id` of a row of the prompt list")
    flag: Literal["", "hurried", "copy", "timed_out"] = ""
    split: Literal["", "validation", "test"] = ""

    def selection(self) -> Selection:
        return Selection(**self.model_dump() | {"category": normalise(self.category)})


class StudyScene(Schema):
    scene_id: str = Field(alias="name")
    participant: str = Field(alias="participant.pseudonym")
    scene_type: str = Field(alias="group")
    split: str
    status: str = Field(alias="effective_status")
    labels: list[str] = Field(description="After review")
    submitted_at: datetime = Field(alias="finished_at")


class OwnScene(Schema):
    scene_id: UUID = Field(alias="id")
    title: str
    created_at: datetime
    updated_at: datetime


class InkObject(Schema):
    label: str | None = Field(description="Given by a person")
    guess: str = Field("", description="The model's best label, for an object of your own scenes that has no label")
    proposed: bool = Field(False, description="Its strokes were grouped automatically, and nobody has confirmed that")
    strokes: Strokes = Field(description="Each is a list of x, a list of y and, where known, a list of milliseconds")
    numbers: list[int] = Field([], description="The strokes' positions in the drawing order, if objects interleave")


class InkScene(Schema):
    """The scene format. Fields with no value are left out."""

    scene_id: str
    participant: str = ""
    scene_type: str = ""
    width: float | None = None
    height: float | None = None
    split: str = ""
    participant_split: str = ""
    labels_shown: bool | None = None
    objects: list[InkObject] = []
    strokes: Strokes = Field([], description="Strokes that are in no object")

"""A scene's strokes as objects and proposed groups, kept up to date so that an edit replaces only those it changed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classifier.protocol import Classifier
from ink.scene import SceneObject, Stroke
from recognition.grouping.grouper import NEW, assign_strokes
from scenes import points
from scenes.live.proposals import Proposals

STROKES_GROUPED_AT_ONCE = 200
"""A file with thousands of loose strokes is grouped over several turns, with other people's scenes in between."""

# A stroke's owner is a number: a proposed group's from 0 up, one of these, or an object's from `FIRST_OBJECT` down.
LOOSE, ERASED, UNDONE, FIRST_OBJECT = NEW, NEW - 1, NEW - 2, NEW - 3


class StrokeRow(NamedTuple):
    number: int
    key: str
    object_key: str
    dx: float
    dy: float
    state: str


@dataclass(eq=False)
class StrokeGroup:
    """An object, or a proposed group of loose strokes. It is replaced when its ink or its label changes."""

    key: str | None
    strokes: list[str]
    drawn: SceneObject
    first: int
    """Its first stroke's index in the drawing order."""
    logits: NDArray[np.float32] | None = None
    look: str = ""
    """Under a full model, whether the logits are from the "first" or the "second" look."""
    ranked: bytes = b""
    """Its item in a prediction's groups, as JSON. Empty if it has a label."""


class Groups:
    def __init__(self) -> None:
        self.proposals = Proposals()
        self.touched: list[int] = []
        """The `first` of each group that has come or gone since the scene was last ranked."""
        self.rows: list[StrokeRow] = []
        """In drawing order, with erased and undone strokes. So are the next four."""
        self._points: list[Stroke] = []
        self._ink: list[Stroke] = []  # the points, where the stroke now stands
        self._first_points = np.empty(0, complex)
        self._stored_owners = np.empty(0, int)  # with `LOOSE` in place of proposed groups
        self._owners = np.empty(0, int)  # as of the last call to `current`
        self._objects: dict[str, int] = {}
        self._labels: dict[str, str] = {}
        self._groups: dict[int, StrokeGroup] = {}
        self._outdated: set[int] = set()

    def add(self, rows: list[StrokeRow], strokes: list[Stroke]) -> None:
        ink = [points.moved(stroke, row.dx, row.dy) for row, stroke in zip(rows, strokes, strict=True)]
        self.rows, self._points, self._ink = self.rows + rows, self._points + strokes, self._ink + ink
        self._first_points = np.append(self._first_points, [complex(*stroke[0, :2]) for stroke in ink])
        self._stored_owners = np.append(self._stored_owners, np.fromiter(map(self._owner, rows), int))
        self._owners = np.append(self._owners, np.full(len(rows), UNDONE))

    def revise(self, rows: list[StrokeRow], labels: dict[str, str]) -> None:
        """`rows` are the strokes that it holds already, as they now are, and `labels` are by object."""
        for index, (old, new) in enumerate(zip(self.rows, rows, strict=True)):
            if old != new:
                self._outdated.add(int(self._owners[index]))
                self._ink[index] = points.moved(self._points[index], new.dx, new.dy)
                self._first_points[index] = complex(*self._ink[index][0, :2])
                self._stored_owners[index] = self._owner(new)
        self._outdated |= {
            self._objects[key] for key, _ in labels.items() ^ self._labels.items() if key in self._objects
        }
        self.rows, self._labels = rows, labels

    def forget_scores(self) -> None:
        self._outdated |= set(self._groups)

    def current(self, model: Classifier, *, hurry: bool = False) -> tuple[list[StrokeGroup], bool]:
        """The objects and proposed groups in drawing order, and whether they cover every stroke."""
        owners = self._with_proposals(model, hurry=hurry)
        changed = owners != self._owners
        for owner in self._outdated.union(owners[changed].tolist(), self._owners[changed].tolist()):
            if gone := self._groups.pop(owner, None):
                self.touched.append(gone.first)
            if owner not in (LOOSE, ERASED, UNDONE) and (indices := np.flatnonzero(owners == owner).tolist()):
                key = self.rows[indices[0]].object_key or None
                drawn = SceneObject(tuple(self._ink[index] for index in indices), self._labels.get(key or ""))
                self._groups[owner] = StrokeGroup(key, [self.rows[index].key for index in indices], drawn, indices[0])
                self.touched.append(indices[0])
        self._owners, self._outdated = owners, set()
        return sorted(self._groups.values(), key=lambda group: group.first), LOOSE not in owners

    def _owner(self, row: StrokeRow) -> int:
        if row.state != "drawn":
            return UNDONE if row.state == "undone" else ERASED
        return self._objects.setdefault(row.object_key, FIRST_OBJECT - len(self._objects)) if row.object_key else LOOSE

    def _with_proposals(self, model: Classifier, *, hurry: bool) -> NDArray[np.intp]:
        owners = self._stored_owners.copy()
        if len(loose := np.flatnonzero(owners == LOOSE)):
            owners[loose] = self.proposals.groups(owners == UNDONE)[loose]
            if len(new := np.flatnonzero(owners[loose] == NEW)):
                loose = np.delete(loose, new[STROKES_GROUPED_AT_ONCE:])
                ink, first_points = [self._ink[index] for index in loose.tolist()], self._first_points[loose]
                assigned = assign_strokes(ink, owners[loose], model, first_points=first_points, hurry=hurry)
                owners[loose] = self.proposals.record(loose, owners[loose], assigned)
        return owners

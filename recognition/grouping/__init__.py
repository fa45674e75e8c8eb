"""Groups loose strokes into objects."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ink.scene import Box, Scene, SceneObject, Stroke

if TYPE_CHECKING:
    from classifier.model import Model


def group_strokes(strokes: Sequence[Stroke], model: "Model", previous: Sequence[Sequence[int]] = ()) -> list[list[int]]:
    """Return the indices of each object's strokes, in drawing order."""
    groups = [list(group) for group in previous if group]
    for index in sorted(set(range(len(strokes))).difference(*groups)):
        new = Box.around([strokes[index]])
        if groups:
            old = Box.around([strokes[i] for i in groups[-1]])
            gap = max(new.left - old.right, old.left - new.right, new.top - old.bottom, old.top - new.bottom)
            if gap <= 0.1 * max(old.right - old.left, old.bottom - old.top):
                groups[-1].append(index)
                continue
        groups.append([index])
    return sorted(map(sorted, groups))


def group_scene(scene: Scene, model: "Model") -> Scene:
    """Turn the scene's loose strokes into unlabelled objects, which follow the objects it already has."""
    taken = {number for numbers in scene.stroke_numbers() for number in numbers}
    numbers = [number for number in range(len(taken) + len(scene.loose)) if number not in taken]
    found = (
        SceneObject(tuple(scene.loose[i] for i in group), numbers=tuple(numbers[i] for i in group))
        for group in group_strokes(scene.loose, model)
    )
    return replace(scene, objects=(*scene.objects, *found), loose=())

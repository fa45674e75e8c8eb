"""Accuracy, steadiness and cost of automatic grouping: python benchmarks/grouping.py LABELLED_SCENES

docs/grouping.md explains each figure.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice, product
from pathlib import Path
from random import Random
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from benchmarks.crowd import at_pen_density
from classifier.model import Model
from ink.reading import read_scenes
from ink.scene import Box, Scene, SceneObject, Stroke
from ink.vocabulary import PAPER
from recognition.grouping.grouper import NEW, assign_strokes, group_strokes
from recognition.grouping.scoring import best_ious, score_grouping, ungroup
from recognition.grouping.synthetic import delay_strokes
from recognition.recogniser import Recogniser
from relations.graph import Graph

Groups = list[list[int]]
Case = tuple[list[Stroke], Groups]
SCENE_SIZES = (50, 2000)
TIMED_STROKES = 200
LONE_DRAWINGS = 3  # of each category
RANKED = 10  # the most recent objects
PARTS = ("grouping", "classifier", "context")


def answers(strokes: Sequence[Stroke], model: Model, *, hurry: bool = False) -> Iterator[Groups]:
    """The grouping after each stroke, as the drawing page gets it."""
    owners = np.empty(0, np.intp)
    for count in range(1, len(strokes) + 1):
        owners = assign_strokes(strokes[:count], np.append(owners, NEW), model, hurry=hurry)
        yield [np.flatnonzero(owners == owner).tolist() for owner in dict.fromkeys(owners.tolist())]


def accuracy(cases: Sequence[Case], found: Sequence[Groups]) -> str:
    ious = [best_ious(truth, groups) for (_, truth), groups in zip(cases, found, strict=True)]
    return f"exact {fmean(fmean(iou == 1 for iou in s) for s in ious):.3f}, stroke IoU {fmean(map(fmean, ious)):.3f}"


def steadiness(histories: Sequence[list[Groups]]) -> str:
    """A stroke is regrouped when the first stroke of its group changes, and flickers when that is an old one again."""
    regrouped = settled = flickered = 0
    for history in histories:
        had: dict[int, list[int]] = {}
        for newest, groups in enumerate(history):
            heads = {index: group[0] for group in groups for index in group}
            moved = [index for index in had if had[index][-1] != heads[index]]
            regrouped += bool(moved)
            settled += any(index < newest - 3 for index in moved)
            flickered += any(heads[index] in had[index] for index in moved)
            for index in (*moved, newest):
                had.setdefault(index, []).append(heads[index])
    strokes = sum(map(len, histories))
    return (
        f"{regrouped / strokes:.1%} of strokes regroup earlier ones, {settled / strokes:.1%} any before the last "
        f"three, {flickered / strokes:.1%} undo a regrouping"
    )


def going_back(cases: Sequence[Case], model: Model) -> str:
    random, made, found, returned = Random(0), [], [], []
    for strokes, truth in cases:
        flat = [index for own in truth for index in own]
        order = [flat[position] for position in delay_strokes(list(map(len, truth)), random)]
        if order == flat:
            continue
        made.append(([strokes[i] for i in order], [sorted(map(order.index, own)) for own in truth]))
        found.append(list(answers(made[-1][0], model))[-1])
        own = next(own for own in made[-1][1] if own[-1] - own[0] >= len(own))  # the first with a gap
        late = [index for position, index in enumerate(own) if index != own[0] + position]
        [group] = [group for group in found[-1] if own[0] in group]
        returned += [index in group for index in late]
    return f"{fmean(returned):.1%} of {len(returned)} late strokes rejoin their object; {accuracy(made, found)}"


def with_pauses(cases: Sequence[Case], model: Model, between: float) -> str:
    """Made times: random pauses of about half a second, `between` times as long before a new object."""
    random, found = Random(0), []
    for strokes, truth in cases:
        firsts = {own[0] for own in truth}
        pauses = [500 * random.lognormvariate(0, 0.9) * (between if i in firsts else 1) for i in range(len(strokes))]
        timed = [np.insert(s[:, :2], 2, t, axis=1) for s, t in zip(strokes, np.cumsum(pauses), strict=True)]
        found.append(list(answers(timed, model))[-1])
    return accuracy(cases, found)


def lone_drawings(folder: Path, model: Model) -> str:
    files = sorted(folder.glob("*.ndjson*"))
    drawings = [ungroup(scene)[0] for file in files for scene in islice(read_scenes(file), LONE_DRAWINGS)]
    at_once = fmean(len(group_strokes(strokes, model)) > 1 for strokes in drawings)
    live = fmean(len(list(answers(strokes, model))[-1]) > 1 for strokes in drawings)
    return f"{at_once:.1%} of {len(drawings)} are split, and {live:.1%} stroke by stroke"


def mural(scenes: Sequence[Scene], strokes: int) -> list[SceneObject]:
    """The scenes side by side, 1,000 units across, in rows of ten, until there are enough strokes."""
    objects: list[SceneObject] = []
    for number, scene in enumerate(cycle(scenes)):
        left, top, right, bottom = Box.around(ungroup(scene)[0])
        side, corner = max(right - left, bottom - top) or 1, (number % 10 * 1200, number // 10 * 1200)
        objects += [
            SceneObject(tuple((stroke[:, :2] - (left, top)) / side * 1000 + corner for stroke in drawn.strokes))
            for drawn in scene.objects
        ]
        if sum(len(drawn.strokes) for drawn in objects) >= strokes:
            break
    return objects


def cost(strokes: Sequence[Stroke], timed: int, graph: Graph, *, hurry: bool) -> NDArray[np.float64]:
    """Processor milliseconds for each of `PARTS` (columns) after each of the last `timed` strokes."""
    model = Model.load(threads=1)
    recogniser, points = Recogniser(model, graph), np.array([complex(*stroke[0, :2]) for stroke in strokes])
    drawn = len(strokes) - timed
    owners, spent = assign_strokes(strokes[:drawn], np.full(drawn, NEW), model, hurry=True), []
    for count in range(drawn + 1, len(strokes) + 1):
        so_far, start = strokes[:count], time.thread_time()
        owners = assign_strokes(so_far, np.append(owners, NEW), model, first_points=points[:count], hurry=hurry)
        grouped = time.thread_time()
        recent = list(dict.fromkeys(owners[::-1].tolist()))[:RANKED][::-1]
        objects = [SceneObject(tuple(strokes[i] for i in np.flatnonzero(owners == owner).tolist())) for owner in recent]
        changed = time.thread_time()
        model.logits([next(o.strokes for o in objects if o.strokes[-1] is strokes[count - 1])])
        classified = time.thread_time()
        (arrays,) = recogniser.to_arrays([objects])
        ready = time.thread_time()
        recogniser.rank_arrays(arrays, 5)
        spent.append((grouped - start, classified - changed, time.thread_time() - ready))
    return 1000 * np.array(spent)


def costs(scenes: Sequence[Scene], graph: Graph) -> None:
    """The same strokes are timed after each number of earlier ones. Each stroke counts at its best of three runs."""
    objects = mural(scenes, SCENE_SIZES[-1] + TIMED_STROKES)
    ink = [
        np.array([pen["x"], pen["y"], pen["t"]]).T.copy()
        for number, stroke in enumerate(stroke for drawn in objects for stroke in drawn.strokes)
        for pen in [at_pen_density(stroke, 1000 * number)]
    ]
    for size, hurry in product(SCENE_SIZES, (False, True)):
        strokes = ink[-TIMED_STROKES - size :]
        parts = np.min([cost(strokes, TIMED_STROKES, graph, hurry=hurry) for _ in range(3)], 0)[1:].mean(0)
        listed = ", ".join(f"{name} {ms:.1f}" for name, ms in zip(PARTS, parts, strict=True))
        print(f"After {size} strokes{', in a hurry' * hurry}: {parts.sum():.1f} ms a stroke ({listed})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", help="a file of scenes whose objects are marked and labelled")
    parser.add_argument("--only", choices=("accuracy", "cost"))
    parser.add_argument("--drawings", type=Path, help="a folder of Quick Draw files, to count split drawings")
    options = parser.parse_args()
    scenes = [scene for scene in read_scenes(options.scenes) if scene.objects]
    model, graph = Model.load(threads=1), Graph.load()
    if options.only != "cost":
        cases = [ungroup(scene) for scene in scenes]
        print("Whole scenes:", score_grouping(scenes, Recogniser(model, graph, vocabulary=PAPER)))
        histories = [list(answers(strokes, model)) for strokes, _ in cases]
        print("Stroke by stroke:", accuracy(cases, [history[-1] for history in histories]))
        print("Steadiness:", steadiness(histories))
        hurried = [list(answers(strokes, model, hurry=True))[-1] for strokes, _ in cases]
        print("In a hurry:", accuracy(cases, hurried))
        print("Going back:", going_back(cases, model))
        for between in (1, 4):
            print(f"Pauses {between} times as long between objects:", with_pauses(cases, model, between))
        if options.drawings:
            print("Lone drawings:", lone_drawings(options.drawings, model))
    if options.only != "accuracy":
        costs(scenes, graph)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

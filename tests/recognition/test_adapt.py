from dataclasses import replace

import numpy as np
import pytest

from classifier.model import Model
from ink.errors import InputError
from ink.scene import Scene, SceneObject
from recognition.adapt import adapt, split
from relations.graph import Graph
from tests.classifier.files import hands
from tests.shapes import SHAPES


def badge(seed):
    """A star on a ladder: something that Quick Draw lacks."""
    (star,), (ladder,) = hands("star", 1, seed), hands("ladder", 1, seed)
    return (*ladder, *(line * 0.7 - (0, 200) for line in star))


def study(people, each=2):
    scenes = []
    for number in range(people * each):
        house = tuple(np.add(line, (400, 0)) for line in hands("house", 1, number)[0])
        objects = [SceneObject(badge(number), "wishing ladder"), SceneObject(house, "house")]
        objects.append(SceneObject(hands("sun", 1, number)[0], f"rarity {number}"))
        scenes.append(Scene(f"scene-{number}", tuple(objects), participant=f"p{number // each}"))
    return scenes


@pytest.fixture(scope="module")
def adapted():
    scenes, messages = study(6), []
    return scenes, messages, adapt(Model.load(), Graph.load(), scenes, name="mine", progress=messages.append)


def test_a_new_category_is_learned_and_scored_on_someone_else(adapted):
    _, messages, (_, _, figures) = adapted
    rows = {row["name"]: (row["objects"], row["before"], row["after"]) for row in figures}
    assert rows["New categories"] == (2, 0, 100)
    assert rows["Earlier categories"] == (2, 100, 100)
    assert rows["Too rare to learn"] == (2, 0, 0)
    assert messages


def test_a_full_model_learns_with_both_looks():
    full = Model.load("full")
    result = adapt(full, Graph.load(), study(4, each=1), name="both")
    learned = Model.load(result.model)
    assert learned.categories[-1] == "wishing ladder" and learned.look.counts[-1] == 3
    assert {row["name"]: row["after"] for row in result.figures}["New categories"] == 100


def test_categories_that_the_study_never_drew_are_still_known(adapted):
    model = Model.load(adapted[2].model)
    best = model.logits([draw() for draw in SHAPES.values()]).argmax(1)
    assert np.array(model.categories)[best].tolist() == list(SHAPES)


def test_the_model_and_graph_record_what_they_learned_from_and_nothing_held_out(adapted):
    scenes, _, result = adapted
    learning, held_out = split(scenes)
    assert not {scene.participant for scene in learning} & {scene.participant for scene in held_out}
    for before, after in ((Model.load(), Model.load(result.model)), (Graph.load(), Graph.load(result.graph))):
        assert after.name == "mine"
        assert "wishing ladder" in after.categories
        assert after.learned_from == before.learned_from | {scene.fingerprint for scene in learning}


def test_figures_say_when_the_starting_graph_had_seen_every_scene():
    scenes = study(2, each=1)
    figures = adapt(Model.load(), Graph.load().with_scenes(scenes, "seen"), scenes, name="again").figures
    assert figures and all(row["name"].endswith("(seen before)") for row in figures)


def test_people_whom_the_model_has_learned_from_are_not_held_out():
    scenes = study(5)
    _, first = split(scenes)
    _, second = split(scenes, {first[0].fingerprint})
    assert first[0].participant != second[0].participant


def test_a_copy_of_a_training_scene_is_not_scored():
    scenes = study(5)
    learning, held_out = split(scenes)
    copy = replace(learning[0], scene_id="copy", participant=held_out[0].participant)
    assert split([*scenes, copy])[1] == held_out


def test_one_participant_is_not_enough():
    with pytest.raises(InputError, match="two participants"):
        split(study(1))

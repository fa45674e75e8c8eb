import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classifier.model import Model
from ink.errors import InputError
from ink.scene import Box, Scene, SceneObject
from recognition.recogniser import METHODS, Recogniser
from relations.graph import Graph
from relations.scene_arrays import SceneArrays
from tests.shapes import SHAPES, cloud, heart, house, puff, scene, star, tree

MODEL, GRAPH = Model.load(threads=1), Graph.load()
DEFAULT = Recogniser(MODEL, GRAPH)
every_method = pytest.mark.parametrize("method", METHODS)


def block(label, left, top, right, bottom):
    return SceneObject(
        (np.array([[left, top], [right, top], [right, bottom], [left, bottom], [left, top]], float),), label
    )


DESK = [block("table", 0, 300, 700, 600), block("computer", 200, 0, 480, 240)]
UNDER_THE_SCREEN = Box(230, 270, 450, 320)


def firsts(rankings):
    return [ranking and ranking.guesses[0].label for ranking in rankings]


def probabilities_of_last(*objects):
    """The default method's probabilities for the last object. Each is a box, what the network says, and a label."""
    logits = [
        np.log([says.get(name, 0.1 / len(MODEL.categories)) for name in MODEL.categories]) for _, says, _ in objects
    ]
    boxes, labels = np.array([o[0] for o in objects], float), [o[2] for o in objects]
    arrays = SceneArrays.of(boxes, labels, np.array(logits, np.float32), DEFAULT.columns)
    return dict(DEFAULT.rank_arrays(arrays, len(MODEL.categories))[-1].guesses)


def known(label, box):
    return box, {label: 0.9}, label


def test_it_is_unsure_when_nothing_fits_and_still_ranks():
    def ranking(strokes, vocabulary=None):
        return Recogniser(Model.load(), Graph.load(), vocabulary=vocabulary).rank([[SceneObject(strokes)]])[0][0]

    assert not ranking(house()).unsure and not ranking(house(), ["house", "cat"]).unsure
    assert ranking(heart()).unsure and len(ranking(heart()).guesses) == 5
    forced = ranking(house(), ["cat"])
    assert forced.unsure and forced.guesses == [("cat", 1)]


def test_labelled_objects_are_context_and_the_others_are_ranked():
    objects = [SceneObject(house(), "house"), SceneObject(tree(300)), SceneObject(cloud(100, -300))]
    nothing, everything, mixed = DEFAULT.rank([[], objects[:1], objects], top=3)
    assert (nothing, everything, firsts(mixed)) == ([], [None], [None, "tree", "cloud"])
    assert [len(ranking.guesses) for ranking in mixed[1:]] == [3, 3]
    assert mixed[1].network.label == "tree"


@every_method
def test_probabilities_fall_and_sum_to_one_over_the_vocabulary(method):
    recogniser = Recogniser(MODEL, GRAPH, method, ["tree", "yurt", "person", "hat"])
    for ranking in recogniser.rank([scene("house", "tree", "person", labelled=False).objects], top=10)[0]:
        labels, probabilities = zip(*ranking.guesses, strict=True)
        assert set(labels) == {"tree", "person", "hat"}
        assert list(probabilities) == sorted(probabilities, reverse=True)
        assert sum(probabilities) == pytest.approx(1, abs=1e-4)


@every_method
@pytest.mark.parametrize(("vocabulary", "found"), [(["yurt"], None), (["cup"], "cup")])
def test_a_vocabulary_of_one_name_works_whether_the_model_knows_it_or_not(method, vocabulary, found):
    recogniser, objects = Recogniser(MODEL, GRAPH, method, vocabulary), scene("tree", "sun", labelled=False).objects
    assert firsts(recogniser.rank([objects])[0]) == [found, found]
    assert [guess.label for guess in recogniser.suggest(objects, UNDER_THE_SCREEN)] == [found] * bool(found)
    assert recogniser.explain(objects, 0, vocabulary[0]) == []


def test_an_unknown_method_lists_the_known_ones():
    with pytest.raises(InputError, match="context, cnn, paper"):
        Recogniser(MODEL, GRAPH, "best")


def test_the_same_shape_is_a_keyboard_on_a_desk_and_a_fence_by_a_house():
    unsure = UNDER_THE_SCREEN, {"keyboard": 0.4, "fence": 0.4}, None
    indoors = probabilities_of_last(*(known(drawn.label, drawn.box) for drawn in DESK), unsure)
    outdoors = probabilities_of_last(known("house", (0, 0, 220, 320)), known("tree", (500, 20, 650, 320)), unsure)
    assert indoors["keyboard"] > 0.8
    assert outdoors["fence"] > 0.8


def test_the_same_puff_is_a_cloud_above_a_house_and_a_bush_beside_it():
    home, says = known("house", (0, 300, 300, 600)), {"cloud": 0.4, "bush": 0.4}
    above, beside = (probabilities_of_last(home, ((350, top, 470, top + 80), says, None)) for top in (0, 520))
    assert above["cloud"] > above["bush"]
    assert beside["bush"] > beside["cloud"]


def test_a_corrected_label_carries_over_to_a_look_alike():
    says = {"triangle": 0.8, "tent": 0.02}
    found = probabilities_of_last(((0, 0, 100, 100), says, "tent"), ((150, 0, 250, 100), says, None))
    assert max(found, key=found.get) == "tent"


@pytest.mark.parametrize("rare", ["octopus", "trombone", "the mona lisa"])
def test_a_clearly_drawn_rare_category_survives_a_scene_that_it_does_not_belong_in(rare):
    desk = [known(drawn.label, drawn.box) for drawn in DESK]
    assert probabilities_of_last(*desk, (UNDER_THE_SCREEN, {rare: 0.9}, None))[rare] > 0.5


@pytest.mark.parametrize("wrong", ["whale", "toilet", "never heard of"])
def test_one_wrongly_labelled_neighbour_does_not_undo_the_others(wrong):
    desk = [known(drawn.label, drawn.box) for drawn in DESK]
    odd = (500, 280, 540, 320), {"mouse": 0.9}, wrong
    found = probabilities_of_last(*desk, odd, (UNDER_THE_SCREEN, {"keyboard": 0.4, "fence": 0.4}, None))
    assert max(found, key=found.get) == "keyboard"


def test_unlabelled_objects_revise_one_another():
    unsure = UNDER_THE_SCREEN, {"keyboard": 0.3, "fence": 0.5}, None
    found = probabilities_of_last(*((drawn.box, {drawn.label: 0.8}, None) for drawn in DESK), unsure)
    assert found["keyboard"] > found["fence"]


@every_method
@settings(max_examples=10)
@given(
    names=st.lists(st.sampled_from(sorted(SHAPES)), min_size=1, max_size=12),
    scale=st.sampled_from([1e-3, 1, 1e3]),
    shift=st.sampled_from([0, -7777.7]),
)
def test_labels_do_not_depend_on_where_the_scene_is_or_how_large(method, names, scale, shift):
    objects = scene(*names, labelled=False).objects
    moved = [SceneObject(tuple((stroke + shift) * scale for stroke in drawn.strokes)) for drawn in objects]
    before, after = Recogniser(MODEL, GRAPH, method).rank([objects, moved], top=1)
    assert sorted(firsts(after)) == sorted(firsts(before))  # the paper's search may treat two twins differently
    if method == "context":
        assert [r.guesses[0].probability for r in after] == pytest.approx([r.guesses[0][1] for r in before], abs=0.02)


@every_method
def test_dots_lines_and_objects_on_top_of_one_another_get_finite_probabilities(method):
    dot, line = SceneObject((np.array([[5.0, 5]]),)), SceneObject((np.array([[0.0, 5], [1e12, 5]]),))
    far = SceneObject((np.array([[-1e12, 1e12]]),))
    for rankings in Recogniser(MODEL, GRAPH, method).rank([[dot], [dot, dot], [dot, far], [dot, line, line, far]]):
        assert all(0 < ranking.guesses[0].probability <= 1 for ranking in rankings)


def test_a_thousand_objects_are_ranked_like_a_few():
    kinds = scene("house", "tree", labelled=False).objects
    assert firsts(DEFAULT.rank([kinds * 500])[0]) == ["house", "tree"] * 500


def test_a_model_may_know_categories_that_the_graph_lacks():
    small = replace(GRAPH, categories=(), sources={}, places={}).with_scenes([scene("cup", "table")], "small")
    objects = scene("house", "tree", labelled=False).objects
    for method in METHODS:
        recogniser = Recogniser(MODEL, small, method)
        assert firsts(recogniser.rank([objects])[0]) == ["house", "tree"]
        assert all(np.isfinite(reason.effect) for reason in recogniser.explain(objects, 0, "house"))


def test_a_label_that_only_the_graph_knows_is_context():
    camps = [Scene(f"{n}", (SceneObject(house(n), "yurt"), SceneObject(tree(300), "camel"))) for n in range(30)]
    blob = [SceneObject(house(), "yurt"), SceneObject((puff(400, 100, 80, 100, 3),))]
    before, after = (
        dict(Recogniser(MODEL, graph).rank([blob], top=len(MODEL.categories))[0][1].guesses)["camel"]
        for graph in (GRAPH, GRAPH.with_scenes(camps, "steppe"))
    )
    assert after > 2 * before


@pytest.mark.parametrize("method", ["context", "cnn"])
def test_what_belongs_depends_on_the_scene_and_the_place(method):
    def suggested(objects, box):
        return [guess.label for guess in Recogniser(MODEL, GRAPH, method).suggest(objects, box)]

    outdoors = [SceneObject(house(0, 400)), SceneObject(tree(300, 400))]
    assert "keyboard" in suggested(DESK, UNDER_THE_SCREEN)
    assert suggested(outdoors, Box(100, 0, 250, 80))[0] in ("cloud", "sun")
    assert not {"cloud", "sun"} & set(suggested(outdoors, Box(200, 620, 260, 700)))
    assert len(suggested([], UNDER_THE_SCREEN)) == 5


def test_a_tall_place_and_a_flat_one_get_different_suggestions():
    boxes = Box(300, 380, 360, 600), Box(220, 470, 440, 510)  # of one size, around one centre
    tall, flat = (dict(DEFAULT.suggest([SceneObject(house(0, 400))], box, len(MODEL.categories))) for box in boxes)
    assert tall["streetlight"] > 2 * flat["streetlight"]
    assert flat["skateboard"] > 2 * tall["skateboard"]


def test_the_papers_method_suggests_only_categories_with_an_edge():
    paper = Recogniser(MODEL, GRAPH, "paper")
    assert "hat" in [guess.label for guess in paper.suggest([block("person", 0, 0, 40, 100)], Box(10, -5, 30, 10))]
    assert paper.suggest([], UNDER_THE_SCREEN) == []


def texts(reasons):
    return [reason.text for reason in reasons]


def test_why_gives_the_shape_and_then_one_reason_for_each_neighbour():
    shape, *others = DEFAULT.explain([*DESK, block(None, 230, 270, 450, 320)], 2, "keyboard")
    assert "keyboard" in shape.text and shape.neighbour is None
    [computer] = [reason for reason in others if reason.neighbour == 1]
    assert "computer" in computer.text and computer.effect > 0


@every_method
def test_why_says_when_the_shape_decides(method):
    [reason] = Recogniser(MODEL, GRAPH, method).explain([SceneObject(star())], 0, "star")
    assert (reason.text, reason.effect > 3) == ("Its shape alone says it is a star.", True)


def test_a_neighbours_effect_is_the_sum_of_switching_off_each_of_its_terms():
    objects = [DESK[1], block(None, 230, 270, 450, 320)]

    def log_odds(*off):
        graph = replace(GRAPH, weights={**GRAPH.weights, **dict.fromkeys(off, 0)})
        probability = dict(Recogniser(MODEL, graph).rank([objects], top=len(MODEL.categories))[0][1].guesses)[
            "keyboard"
        ]
        return np.log(probability / (1 - probability))

    [effect] = [reason.effect for reason in DEFAULT.explain(objects, 1, "keyboard") if reason.neighbour == 0]
    terms = [["position"], ["size"], ["places"], ["together"], ["repeat", "look-alike", "correction"]]
    assert effect == pytest.approx(sum(log_odds() - log_odds(*off) for off in terms), abs=1e-2)


def test_why_works_for_a_confirmed_object_and_says_what_speaks_against_a_label():
    objects = [*DESK, SceneObject(star(230, 250, 80), "star")]
    against = texts(reason for reason in DEFAULT.explain(objects, 2, "whale") if reason.effect < 0)
    assert against[0] == "It looks more like a star than a whale."
    assert "A whale would be a surprise in this picture." in against


def test_why_under_the_papers_method_names_the_neighbour_that_has_an_edge():
    objects = [block("person", 0, 0, 40, 100), block(None, 10, 95, 30, 110)]
    _, reason = Recogniser(MODEL, GRAPH, "paper", ["hat", "cloud"]).explain(objects, 1, "hat")
    assert reason.text.lower().endswith("a hat and a person go well together.")
    assert (reason.neighbour, reason.effect > 0) == (0, True)


OPPOSITES = [
    (
        "go well together",
        "do not often go together|would fit better than an? {0}\\.|^(But )?an? {0} would be a surprise",
    ),
    ("good place|better place for an? {0} than", "than for an? {0}\\."),
    ("good size|size fits an? {0} better", "size fits .* than an? {0}\\."),
    ("drawn like the other", "already has an? {0},|probably not an? {0},"),
]


@every_method
@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(list(SHAPES)), st.integers(0, 4), st.integers(0, 3), st.integers(1, 4), st.booleans()
        ),
        min_size=1,
        max_size=7,
    ),
    st.sampled_from([None, None, "cup", "person", "whale"]),
)
def test_reasons_are_a_few_short_sentences_that_agree(method, drawn, asked):
    recogniser = Recogniser(MODEL, GRAPH, method)
    objects = [
        SceneObject(SHAPES[n](150 * x, 150 * y, 60 * size), n if given else None) for n, x, y, size, given in drawn
    ]
    [rankings] = recogniser.rank([objects])
    names = [own.label or best for own, best in zip(objects, firsts(rankings), strict=True)]
    label = asked or names[0]
    reasons = recogniser.explain(objects, 0, label)

    assert 1 <= len(reasons) <= 4
    assert all(re.fullmatch(r"[A-Z][^:;]+\.", text) and len(text.split()) <= 22 for text in texts(reasons))
    neighbours = [(names[reason.neighbour], reason.text) for reason in reasons if reason.neighbour is not None]
    assert len(dict(neighbours)) == len(neighbours)
    assert all(name.removeprefix("the ") in text.lower() for name, text in neighbours)
    helping = [reason.effect > 0 for reason in reasons[1:]]
    assert helping == sorted(helping, reverse=True)
    for patterns in OPPOSITES:
        pro, contra = ([r for r in reasons if re.search(words.format(label), r.text, re.I)] for words in patterns)
        assert not (pro and contra)
        assert all(reason.effect > 0 for reason in pro) and all(reason.effect < 0 for reason in contra)

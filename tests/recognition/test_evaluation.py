import csv
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import approx_fprime

from classifier.model import Model
from ink.errors import InputError
from ink.scene import Scene, SceneObject
from recognition.evaluation import tables
from recognition.evaluation.experiments import INCREMENTAL, JOINT, RANDOM_ORDER, ObjectScore
from recognition.evaluation.report import write_report
from recognition.evaluation.run import Evaluation, ScoredObject, evaluate
from recognition.evaluation.summary import as_text, notes
from recognition.fitting import cross_validate, fit_graph, nll
from recognition.recogniser import Guess, Recogniser
from relations.context import TERMS
from relations.graph import TEMPERATURE, Graph
from tests.shapes import scene

MODEL, GRAPH = Model.load(threads=1), Graph.load()


def relabelled(original, *labels):
    objects = (SceneObject(drawn.strokes, label) for drawn, label in zip(original.objects, labels, strict=True))
    return replace(original, objects=tuple(objects))


SCENES = [
    scene("house", "tree", "sun", scene_id="a", participant="1", scene_type="street"),
    scene("table", "chair", "cup", scene_id="b", participant="2", scene_type="home"),
    relabelled(scene("tree", "house", "sun", "cup", participant="2", scene_type="street"), "tree", "cow", "yurt", None),
]


@pytest.fixture(scope="module")
def evaluation():
    return evaluate(SCENES, MODEL, GRAPH)


def rows(table):
    return {row[0]: dict(zip(table.columns, row, strict=True)) for row in table.rows}


def test_table_1_gives_every_method_by_scene_type(evaluation):
    table = rows(tables.by_scene_type(evaluation))
    assert {name: row["objects"] for name, row in table.items()} == {"home": 3, "street": 5, "All": 8}
    for column in ("network", "default: incremental", "default: random order", "default: co-classification"):
        assert [table[name][column] for name in ("home", "street", "All")] == [100, 80, 87.5]
    assert len(table["All"]) == 12


@pytest.mark.parametrize("method", ["context", "paper", "paper-product"])
def test_the_figures_are_those_of_the_one_operation(evaluation, method):
    recogniser, objects = Recogniser(MODEL, GRAPH, method), SCENES[0].objects
    prefixes = [[*objects[:number], SceneObject(objects[number].strokes)] for number in range(3)]
    *one_by_one, together = recogniser.rank([*prefixes, SCENES[0].without_labels().objects])
    for setting, rankings in ((INCREMENTAL, [found[-1] for found in one_by_one]), (JOINT, together)):
        assert [o.guess for o in evaluation.scores[method, setting][:3]] == [r.guesses[0] for r in rankings]


def test_random_orders_do_not_depend_on_the_order_of_the_file(evaluation):
    backwards = evaluate(SCENES[::-1], MODEL, GRAPH)
    assert backwards.scores["context", RANDOM_ORDER][-3:] == evaluation.scores["context", RANDOM_ORDER][:3]


def test_what_is_not_scored_is_counted_and_said(evaluation):
    said = " ".join(notes(evaluation))
    assert "1 object with a label outside the vocabulary or unknown to the model: yurt (1)" in said
    assert "at 77.8%" in said
    assert "1 object with no label" in said
    assert re.search(f"{MODEL.name}.*{GRAPH.name}.*no replication.*9,040 Visual Genome images", said)


def test_scenes_that_were_learned_from_are_left_out_whatever_they_are_called():
    graph = GRAPH.with_scenes([replace(SCENES[0], scene_id="renamed")], "mine")
    result = evaluate(SCENES[:2], MODEL, graph)
    assert [scored.label for scored in result.objects] == ["table", "chair", "cup"]
    assert "Left out 1 scene that the model or the graph learned from." in notes(result)
    with pytest.raises(InputError, match="learned from all 1"):
        evaluate(SCENES[:1], MODEL, graph)


@pytest.mark.parametrize("vocabulary", [["cat"], ["yurt"]])
def test_nothing_to_score_is_an_error_that_shows_the_labels(vocabulary):
    with pytest.raises(InputError, match="Its labels include house, tree, sun"):
        evaluate(SCENES[:1], MODEL, GRAPH, vocabulary=vocabulary)


@pytest.mark.parametrize(
    ("shown", "words"), [(True, "were shown in 1 of the 1 scene"), (False, "were not shown"), (None, "do not record")]
)
def test_it_says_whether_labels_were_shown(shown, words):
    assert words in " ".join(notes(evaluate([replace(SCENES[0], labels_shown=shown)], MODEL, GRAPH)))


def test_statistics_match_a_case_worked_by_hand(evaluation):
    """Three participants with four objects each, the network sure of every answer at 0.8."""
    network, context = [1, 1, 0, 0, 1, 0, 0, 0, 1, 1, 1, 0], [1, 1, 1, 0, 1, 1, 1, 1, 0, 1, 1, 1]
    people = [replace(SCENES[0], participant=who) for who in "abc"]
    made = Evaluation(MODEL, GRAPH, [], people, 0, None, [ScoredObject(one, 0) for one in people for _ in range(4)])
    for condition in evaluation.scores:
        hits = context if condition[0] == "context" else network
        made.scores[condition] = [
            ObjectScore(float(hit), 1 if hit else 3, Guess("house" if hit else "barn", 0.8)) for hit in hits
        ]

    assert list(rows(tables.corrections(made))["default: incremental"].values())[1:] == pytest.approx(
        [5, 500 / 6, 1, 100 / 6]
    )
    assert tables.top_k(made).column("network")[:3] == [50, 50, 100]
    assert rows(tables.calibration(made))["network"]["ECE"] == pytest.approx(0.3)
    assert tables.confusions(made).rows == [["house", "barn", 2, 2, 6, 6]]
    assert rows(tables.intervals(made))["network"]["low"] == 0
    assert rows(tables.intervals(made))["default: incremental"]["low"] == pytest.approx(250 / 3 - 4.3027 * 25 / 3, 1e-4)
    tests = {(row[0], row[1]): row[3:] for row in tables.t_tests(made).rows}
    expected = stats.ttest_rel([75, 100, 75], [50, 25, 75], alternative="greater")
    assert tests["default: incremental", "network"][-2:] == pytest.approx([expected.statistic, expected.pvalue])
    assert tests["paper: incremental", "network"] == [0, None, None, None, None]


def test_the_report_stands_alone_and_its_files_hold_the_same_numbers(evaluation, tmp_path):
    write_report(evaluation, tmp_path / "report")
    page = (tmp_path / "report/index.html").read_text()
    assert len(re.findall(r'<img alt="[^"]+" src="data:image/svg', page)) == page.count("src=") == 3 + 6
    assert not re.search("<script|<link|href=", page)
    for name in ("table-1", "table-2", "participants", "top-k", "mended", "t-tests", "intervals", "confusions"):
        shown = re.findall(
            r"<t[dh][^>]*>([^<]*)</t[dh]>", re.search(f'<table id="{name}".*?</table>', page, re.DOTALL)[0]
        )
        with (tmp_path / f"report/{name}.csv").open(encoding="utf-8-sig") as file:
            assert [cell for row in csv.reader(file) for cell in row] == shown


def test_names_from_the_file_stay_text_in_the_report(tmp_path):
    odd = "=<b>$\\x$名"
    scenes = [replace(one, participant=odd + one.participant, scene_type=odd, scene_id=odd) for one in SCENES[:2]]
    write_report(evaluate([*scenes, relabelled(SCENES[2], "tree", odd, odd, odd)], MODEL, GRAPH), tmp_path)
    assert "<b>" not in (tmp_path / "index.html").read_text()
    for name in ("table-1", "participants", "outside", "objects"):
        assert f"\n'{odd}" in (tmp_path / f"{name}.csv").read_text()


def test_one_lone_object_by_nobody_still_gets_a_report(tmp_path):
    result = evaluate([scene("house")], MODEL, GRAPH)
    write_report(result, tmp_path)
    assert (tmp_path / "index.html").read_text().count("too few participants") == 3
    assert re.search(r"(?s)All +1( +100\.0){4}\n.*All( +100\.0){6}\n", as_text(result))


def test_the_gradient_of_the_fit_is_right():
    random = np.random.default_rng(0)
    terms, truth, weights = random.normal(size=(6, len(TERMS), 9)), random.integers(9, size=6), random.normal(size=11)
    numerical = approx_fprime(weights, lambda point: nll(terms, truth, point)[0])
    assert nll(terms, truth, weights)[1] == pytest.approx(numerical, abs=1e-3)


def drawn_by(participant, *labels):
    """Scenes of a house, a tree and a sun, each a little different, under any labels."""
    objects = relabelled(scene("house", "tree", "sun"), *labels).objects
    shifted = (
        [SceneObject(tuple(s + n + int(participant) / 7 for s in o.strokes), o.label) for o in objects]
        for n in range(20)
    )
    return [Scene(f"{participant}-{n}", tuple(own), participant=participant) for n, own in enumerate(shifted)]


def test_held_out_weights_never_see_their_own_participant():
    others = [*drawn_by("1", "house", "tree", "sun"), *drawn_by("2", "house", "tree", "cloud")]
    first, second = (
        {one.participant: fit for one, fit in cross_validate(others + own, MODEL, GRAPH).fits.items()}
        for own in (drawn_by("3", "house", "tree", "sun"), drawn_by("3", "sun", "house", "tree"))
    )
    assert first["3"].weights == pytest.approx(second["3"].weights, abs=0.05)
    assert first["3"].temperature == pytest.approx(second["3"].temperature, rel=0.01)
    assert first["1"].weights != pytest.approx(second["1"].weights, abs=0.05)
    assert first["1"].temperature != pytest.approx(second["1"].temperature, rel=0.01)


@pytest.mark.parametrize("names", [("", ""), ("1", "1"), ("1", "2")])
def test_scenes_are_held_out_where_participants_cannot_be(names):
    most = [*drawn_by("1", "house", "tree", "sun"), *drawn_by("2", "house", "tree", "cloud")]
    scenes = [replace(one, participant=names[one is most[0]]) for one in most]
    folds = cross_validate(scenes, MODEL, GRAPH)
    assert (folds.unit, len({id(fit) for fit in folds.fits.values()})) == ("scene", 20)


def test_the_temperature_is_stored_in_the_graph_and_a_graph_without_one_has_a_default():
    graph = fit_graph([*drawn_by("1", "house", "tree", "sun"), *drawn_by("2", "house", "cup", "sun")], MODEL, GRAPH, "")
    assert Graph.load(graph.to_bytes()).temperature == graph.weights["temperature"] != TEMPERATURE
    older = Graph.load(replace(graph, weights={term: graph.weights[term] for term in TERMS}).to_bytes())
    assert Recogniser(MODEL, older, "paper-product").scorer.temperature == TEMPERATURE


def test_scenes_that_weights_were_fitted_on_are_scored_with_a_warning():
    scenes = [*drawn_by("1", "house", "tree", "sun"), *drawn_by("2", "house", "tree", "cloud")]
    graph = fit_graph(scenes, MODEL, GRAPH, "fitted")
    assert graph.weights != GRAPH.weights
    assert "weights were fitted on 2 of these scenes" in " ".join(notes(evaluate(scenes[:2], MODEL, graph)))
    with pytest.raises(InputError, match="at least 100 objects"):
        fit_graph(scenes[:5], MODEL, GRAPH, "too few")

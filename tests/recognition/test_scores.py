"""Another classifier's probabilities, through the Python API and the commands."""

import csv
import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from django.core.management import CommandError, call_command
from hypothesis import given, settings
from hypothesis import strategies as st

import sketchweb
from ink.errors import InputError
from ink.formats.scene_json import scene_to_line
from ink.scene import Scene, SceneObject
from recognition.evaluation.run import evaluate
from recognition.scores import scores_to_evaluate
from relations.graph import Graph
from relations.scene_arrays import softmax
from tests.shapes import scene

GRAPH = Graph.load()
STREET = scene("house", "tree", scene_id="007")
WIDE = pd.DataFrame(
    [["007", 0, 0.7, 0.2, 0.1, 0], ["007", 1, 0, 0.625, 0.125, 0.25]],
    columns=["scene_id", "object", "house", "tree", "baseball bat", "zorp"],
)
LONG = WIDE.melt(["scene_id", "object"], var_name="label", value_name="probability")
HEAD = "scene_id,object,house,tree\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def ranked(folder):
    def rank(text, source=STREET, **options):
        (folder / "scores.csv").write_bytes(text.encode())
        [result] = sketchweb.classify(source, scores="scores.csv", **{"relabel": True, "method": "cnn"} | options)
        return [ranking and dict(ranking.guesses) for ranking in result.rankings]

    return rank


@pytest.mark.parametrize(
    "text",
    [
        WIDE.to_csv(index=False),
        WIDE.to_csv(),
        WIDE[::-1].assign(label=["tree", "house"], predicted="house", object=[1.0, 0.0]).to_csv(sep="\t"),
        WIDE.assign(label="house", confidence=0.7).to_csv(),
        WIDE.replace({"house": {0: None}, "zorp": {0: None}}).to_csv(na_rep="NA"),
        WIDE.rename(columns={"baseball bat": "baseball.bat"}).to_csv(quoting=csv.QUOTE_NONNUMERIC),
        WIDE.set_index(["scene_id", "object"]).add_prefix(".pred_").to_csv(),
        "\ufeffsep=;\r\n" + WIDE.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n") + ";;;;;\r\n",
        "Scene ID,Object,House,Tree,Baseball_Bat,Zorp\n007,0,70%,20%,1E-01,0%\n007,1,0%,62.5%,12.5%,25%\n",
        LONG.to_csv(),
        LONG[LONG.probability > 0].rename(columns={"label": "class", "probability": "prob"}).to_csv(index=False),
        pd.concat([WIDE, WIDE.assign(scene_id="another split")]).to_csv(),
    ],
)
def test_a_table_as_people_save_it_gives_its_probabilities_back(ranked, text):
    expected = WIDE.iloc[:, 2:].to_dict("records")
    assert ranked(text) == [pytest.approx(row, abs=1e-5) for row in expected]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "007,0,.5,.5\n007,1,-2.5,3", r'line 3: -2.5 for "house" is not a probability.*softmax'),
        (HEAD + "007,0,70,30\n", "line 2: 70 for .*percentages"),
        (HEAD + "007,0,.9,.8\n", "line 2: .* add up to 1.7"),
        (HEAD + "007,0,0,0\n", "line 2: the object has no probability above 0"),
        (HEAD + "007,0,high,0\n", 'line 2, house: "high" is not a number'),
        (HEAD + "007,0,inf,0\n", "line 2: inf for"),
        (HEAD + "007,0.5,1,0\n", "line 2, object: 0.5 is not a whole number"),
        (HEAD + "007,0,1,0\n", 'no row for object 1 of scene "007"'),
        (HEAD + "007,0,1,0\n007,0,1,0\n", "line 3: object 0 .* is repeated from scores.csv, line 2"),
        (HEAD + "007,1,1,0\n007,2,1,0\n", "line 3: object 2 .* does not exist.*count objects from 1"),
        (HEAD + "7,0,1,0\n7,1,1,0\n", 'other scenes, such as "7". A spreadsheet'),
        (HEAD, "holds no scores"),
        ("id,object,house,tree\n", "no column called scene_id"),
        ("scene_id,object,label\n007,0,house\n", "needs the columns label and probability"),
        ("scene_id,object,V1,V2\n007,0,1,0\n", "numbered. Name each"),
        ("scene_id,object,tree,Tree\n007,0,1,0\n", "tree: there must be exactly one column"),
        ("scene_id,object,label,probability\n007,0,tree,.4\n007,0,tree,.4\n", 'line 3: "tree" is repeated'),
        ("scene_id,object,strokes,house,tree\n007,0,0 9,1,0\n", "line 2: .* not 0 9. .*another grouping"),
    ],
)
def test_a_faulty_table_is_refused_with_the_row_and_the_cause(ranked, text, message):
    with pytest.raises(InputError, match=message):
        ranked(text)


def test_what_the_first_guesses_leave_is_spread_and_a_label_never_guessed_is_an_error(ranked):
    text = "scene_id,object,label,probability\n007,0,house,0.8\n007,1,bush,0.1\n"
    first, second = ranked(text, vocabulary=["house", "bush", "tree"])
    assert first == pytest.approx({"house": 0.8, "bush": 0.1, "tree": 0.1})
    assert next(iter(second)) == "bush"
    report = sketchweb.evaluate(STREET, scores="scores.csv")
    assert report.accuracy["network"] == 50
    assert 'never name 1 of the categories, such as "tree"' in " ".join(str(report).split())


def test_a_vocabulary_is_checked_against_a_full_table(ranked):
    assert list(ranked(WIDE.to_csv(), vocabulary=["zorp", "house"])[1]) == ["zorp", "house"]
    with pytest.raises(InputError, match='no category "hous"'):
        ranked(WIDE.to_csv(), vocabulary=["hous"])


def test_a_labelled_object_is_context_and_needs_no_row(ranked):
    desk = scene("table", "cup", scene_id="desk")
    desk = replace(desk, objects=(replace(desk.objects[0], label="fork"), SceneObject(desk.objects[1].strokes)))
    _, found = ranked("scene_id,object,spoon,bus\ndesk,1,.5,.5\n", desk, relabel=False, method="context")
    assert found["spoon"] > 0.6


def test_objects_with_the_same_ink_keep_their_own_rows(ranked):
    twins = Scene("t", (STREET.objects[0],) * 2)
    assert [next(iter(found)) for found in ranked(HEAD + "t,0,1,0\nt,1,0,1\n", twins)] == ["house", "tree"]


@settings(max_examples=6)
@given(
    st.lists(st.sampled_from([0, 1e-300, 1e-9, 0.01, 1]), min_size=2, max_size=2),
    st.sampled_from(["context", "paper", "paper-product"]),
)
def test_any_probabilities_from_a_function_give_finite_rankings(rest, method):
    values = np.array([4, *rest])
    answer = dict(zip(["House", "tree", "zorp"], values / values.sum(), strict=True))
    [result] = sketchweb.classify(STREET, scores=lambda strokes: answer, relabel=True, method=method)
    assert sum(guess.probability for guess in result.rankings[1].guesses) == pytest.approx(1, abs=1e-4)
    assert result.rankings[1].network.label == "house"


@pytest.mark.parametrize(
    ("answer", "message"), [(np.ones(3), "must return"), ("tree", "must return"), ({"tree": 3.5}, "Apply softmax")]
)
def test_a_functions_faults_name_the_object(answer, message):
    with pytest.raises(InputError, match=f'object 0 of scene "007".*{message}'):
        sketchweb.classify(STREET, scores=lambda strokes: answer, relabel=True)


def command(line, capsys):
    call_command(*line.split())
    return capsys.readouterr().out


def test_what_classify_writes_for_loose_strokes_is_read_back(folder, capsys):
    (folder / "in.jsonl").write_text(scene_to_line(Scene("=loose", loose=tuple(STREET.strokes))))
    command("classify in.jsonl --method cnn --top 1000 --output own.csv", capsys)
    direct, read_back = (
        pd.read_csv(io.StringIO(command(f"classify in.jsonl --top 1 {option}", capsys)))
        for option in ("", "--scores own.csv")
    )
    pd.testing.assert_frame_equal(direct, read_back, atol=0.05)
    with pytest.raises(CommandError, match="overwrite the input"):
        command("classify in.jsonl --scores own.csv --output own.csv", capsys)


def test_only_scenes_that_the_graph_learned_from_are_left_out(folder):
    other = scene("tree", "house", "house", scene_id="counted")
    (folder / "scores.csv").write_text(WIDE.to_csv())
    graph = GRAPH.with_scenes([other], "mine")
    scores = scores_to_evaluate("scores.csv", [STREET, other], graph)
    result = evaluate([STREET, other], scores, graph)
    assert (len(result.objects), result.left_out, scores.learned_from) == (2, 1, frozenset())
    assert "at least 100 objects" in result.not_refitted


PLACES = [("table", "chair", "cup", "fork"), ("house", "tree", "cloud", "car"), ("cow", "sheep", "mountain", "river")]


def simulated(folder, boldness):
    """Scenes of three kinds, and a noisy classifier whose logits are `boldness` times the honest ones."""
    random, names, scenes, rows = np.random.default_rng(0), sum(PLACES, ()), [], []
    for number in range(36):
        labels = random.permutation(PLACES[number % 3]).tolist()
        objects = tuple(SceneObject((random.uniform(0, 500, (3, 2)),), label) for label in labels)
        scenes.append(Scene(f"s{number}", objects, participant=f"p{number % 4}"))
        for place, label in enumerate(labels):
            logits = 2.5 * (2.5 * (np.array(names) == label) + random.normal(size=len(names)))
            rows.append([f"s{number}", place, *softmax(boldness * logits)])
    pd.DataFrame(rows, columns=["scene_id", "object", *names]).to_csv(folder / "scores.csv")
    (folder / "in.jsonl").write_text("".join(map(scene_to_line, scenes)))
    return [drawn.label for one in scenes for drawn in one.objects]


@pytest.mark.parametrize("boldness", [0.1, 5])
def test_context_does_not_hurt_a_timid_or_a_bold_classifier(folder, boldness):
    truth = simulated(folder, boldness)
    alone, helped = (
        np.mean(pd.DataFrame(results.rows()).label == truth)
        for method in ("cnn", "context")
        for results in [sketchweb.classify("in.jsonl", scores="scores.csv", relabel=True, method=method, top=1)]
    )
    assert helped >= alone
    report = sketchweb.evaluate("in.jsonl", scores="scores.csv")
    assert report.accuracy["network"] == pytest.approx(100 * alone)
    assert min(report.accuracy[f"default: {way}"] for way in ("incremental", "co-classification")) > 100 * alone
    assert "no participant was scored with values fitted on" in " ".join(str(report).split())


def test_weights_fitted_to_scores_are_used_as_they_are(folder, capsys):
    truth = simulated(folder, 0.1)
    command("relations fit in.jsonl --scores scores.csv --output mine.npz", capsys)
    graph = Graph.load(folder / "mine.npz")
    assert graph.temperature < GRAPH.temperature
    assert scores_to_evaluate("scores.csv", sketchweb.read("in.jsonl"), graph).suited(graph) is graph
    alone, helped = (
        np.mean(pd.read_csv(io.StringIO(command(line, capsys))).label == truth)
        for option in ("--method cnn", "--graph mine.npz")
        for line in [f"classify in.jsonl --scores scores.csv --relabel --top 1 {option}"]
    )
    assert helped > alone
    with pytest.raises(CommandError, match="needs --output"):
        command("relations fit in.jsonl --scores scores.csv", capsys)


def test_evaluate_writes_a_report_of_the_scores(folder, capsys):
    (folder / "in.jsonl").write_text(scene_to_line(STREET))
    (folder / "scores.csv").write_text(WIDE.to_csv())
    printed = " ".join(command("evaluate in.jsonl --scores scores.csv --report report", capsys).split())
    assert "Alone they name 100.0% rightly" in printed
    assert 'context says little of them: "zorp"' in printed
    assert "Network: scores.csv" in (folder / "report/index.html").read_text()
    with pytest.raises(CommandError, match="not both"):
        command("evaluate in.jsonl --scores scores.csv --model other.safetensors", capsys)

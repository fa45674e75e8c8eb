"""Downloads and the API hold the objects that the page shows, and nothing takes their guesses for truth."""

import io
import json
from dataclasses import replace

import pytest
from django.contrib.auth.models import User
from django.core.cache import cache
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

import ink.scene
from classifier.model import Model
from classifier.training.data import read_examples
from frontend.api.models import issue_token
from frontend.files import shown
from ink import limits
from ink.errors import InputError
from ink.formats.json_file import scene_from_dict
from ink.formats.scene_json import scene_to_dict
from ink.reading import read_scenes, read_upload
from recognition.evaluation.run import evaluate
from recognition.grouping.synthetic import SceneGenerator
from relations.graph import Graph
from scenes import store
from scenes.live import broker, predictions, recognisers, worker
from scenes.models import Scene, Stroke
from scenes.rules import Rules
from studies.importing import import_scenes
from studies.submissions import scenes_of
from tests import shapes

HOUSE, CLOUD, LADDER, STAR = shapes.scene("house", "cloud", "ladder", "star", labelled=False).objects
SIZES = [len(drawn.strokes) for drawn in (HOUSE, CLOUD, LADDER, STAR)]
DRAWN = ink.scene.Scene(
    "drawn",
    (replace(CLOUD, label="bush", numbers=(SIZES[0],)), replace(STAR, numbers=(sum(SIZES[:3]),))),
    (*HOUSE.strokes, *LADDER.strokes),
)
"""The cloud was labelled, the star was ended by hand, and the house and the ladder are loose."""
MARKS = [(None, True), ("bush", False), (None, True), (None, False)]


@pytest.fixture
def owner(committing_db, client, monkeypatch):
    cache.clear()
    recognisers.default_digest.cache_clear()
    monkeypatch.setattr(broker, "worker_alive", lambda: False)
    client.force_login(user := User.objects.create_user("ada"))
    return user


@pytest.fixture
def unseen(owner):
    store.create([(scene := Scene(owner=owner), DRAWN)])
    return scene


@pytest.fixture
def scene(unseen):
    predictions.request(unseen.pk)
    worker.label_waiting()
    return unseen


@pytest.fixture(params=["json", "svg"])
def file(request, client, scene, tmp_path):
    path = tmp_path / f"scene.{request.param}"
    path.write_bytes(download(client, scene, request.param).content)
    return path


def download(client, scene, kind="json"):
    return client.get(f"/scenes/{scene.pk}/download.{kind}")


def guesses(record):
    return [drawn.get("guess") for drawn in record["objects"]]


def marks(scene):
    return [(drawn.label, drawn.proposed) for drawn in scene.objects]


def test_a_download_and_the_api_hold_the_objects_as_shown(client, owner, scene):
    record = download(client, scene).json()
    assert guesses(record) == ["house", None, "ladder", "star"]
    assert [len(drawn["strokes"]) for drawn in record["objects"]] == SIZES and "strokes" not in record
    assert marks(scene_from_dict(record)) == MARKS
    assert '<g data-label="" data-guess="house" data-proposed="true">' in download(client, scene, "svg").text
    token = {"Authorization": f"Bearer {issue_token(owner, 'test')}"}
    assert client.get(f"/api/scenes/{scene.pk}", headers=token).json() == record


def test_reopening_gives_the_same_objects_which_are_still_only_guesses(client, scene, file):
    client.post("/scenes/open", {"file": SimpleUploadedFile(file.name, file.read_bytes())})
    again = Scene.objects.exclude(pk=scene.pk).get()
    assert marks(scene_from_dict(download(client, again).json())) == MARKS
    worker.label_waiting()
    assert download(client, again).json()["objects"] == download(client, scene).json()["objects"]


def test_a_download_waits_for_a_running_worker(client, unseen, monkeypatch):
    monkeypatch.setattr(broker, "worker_alive", lambda: worker.label_waiting() or True)
    assert guesses(download(client, unseen).json()) == ["house", None, "ladder", "star"]


@pytest.mark.parametrize("alive", [False, True])
def test_with_no_answer_from_a_worker_loose_strokes_stay_loose(client, unseen, monkeypatch, alive):
    monkeypatch.setattr(broker, "worker_alive", lambda: alive)
    monkeypatch.setattr(shown, "SECONDS_FOR_LABELS", 0.1 if alive else 3600)
    assert download(client, unseen).json() == scene_to_dict(replace(DRAWN, scene_id=str(unseen.pk)))


def test_a_prediction_that_lags_loses_no_stroke_and_gives_no_stale_guess(client, scene):
    first = scene.strokes.get(number=0)
    Stroke.objects.create(scene=scene, key="new", number=99, points=first.points)
    scene.strokes.filter(number=0).update(state="erased")
    scene.strokes.filter(number=SIZES[0] + 1).update(object_key="taken")
    Scene.objects.update(revision=3)
    record = download(client, scene).json()
    assert [len(drawn["strokes"]) for drawn in record["objects"]] == [SIZES[0] - 1, 1, 1, SIZES[2] - 1, 1]
    assert (guesses(record), len(record["strokes"])) == ([None] * 4 + ["star"], 1)


def test_proposals_past_the_limit_on_objects_stay_loose_so_that_the_file_opens(client, scene, monkeypatch):
    monkeypatch.setattr(limits, "OBJECTS_PER_SCENE", 3)
    [read] = read_upload("scene.json", io.BytesIO(download(client, scene).content))
    assert (len(read.objects), len(read.strokes)) == (3, sum(SIZES))


def test_without_live_labels_no_guess_leaves_the_server(client, scene):
    Scene.objects.update(rules=Rules(live_labels=False))
    assert marks(scene_from_dict(download(client, scene).json())) == MARKS
    assert all("guess" not in download(client, scene, kind).text for kind in ("json", "svg"))


def test_evaluating_and_learning_use_only_what_the_person_said(file):
    graph = Graph.load()
    result = evaluate(read_scenes(file), Model.load(threads=1), graph)
    assert [(scored.number, scored.label) for scored in result.objects] == [(1, "bush")]
    assert (result.unlabelled, result.grouping.objects) == (1, 2)
    assert [example.label for example in read_examples([file]).in_scenes] == ["bush"]
    assert [[drawn.label for drawn in objects] for objects in SceneGenerator.read([file], None, 0, 0).scenes] == [
        ["bush", None]
    ]
    learned = graph.with_scenes(read_scenes(file), "more")
    assert [learned.seen_in(name) == graph.seen_in(name) for name in ("bush", "house", "star")] == [False, True, True]


def test_there_is_no_grouping_to_learn_from_proposals_alone(client, scene, tmp_path):
    record = download(client, scene).json()
    record["objects"] = [drawn for drawn in record["objects"] if drawn.get("proposed")]
    (tmp_path / "scene.json").write_text(json.dumps(record))
    with pytest.raises(InputError, match="no grouping to learn"):
        SceneGenerator.read([tmp_path / "scene.json"], None, 0, 0)


@pytest.mark.parametrize("loose", [False, True])
def test_an_import_stays_proposed_in_the_study_and_its_export_until_it_is_reviewed(
    client, owner, scene, tmp_path, loose
):
    source = DRAWN if loose else scene_from_dict(download(client, scene).json())
    study = import_scenes([source], "Pilot", owner).study
    call_command("export", study.slug, output=tmp_path)
    for path in (tmp_path, tmp_path / "scenes.jsonl"):
        assert [marks(read) for read in read_scenes(path)] == [MARKS]
    trial = study.trials.get()
    study.trials.update(corrections={trial.scene.strokes.get(number=0).object_key: "barn"})
    assert [marks(read) for read in scenes_of(study.trials.all())] == [[("barn", False), *MARKS[1:]]]


def test_a_label_confirms_an_object_and_other_programs_fields_of_these_names_are_ignored():
    strokes = {"strokes": [[[0, 5], [0, 5]]]}
    objects = [{"label": "cat", "guess": "cat", "proposed": True}, {"guess": [1], "proposed": "by Ann", "guessed": 0.4}]
    assert marks(scene_from_dict({"objects": [own | strokes for own in objects]})) == [("cat", False), (None, False)]

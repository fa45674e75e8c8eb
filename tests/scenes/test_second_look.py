"""Live labels under the full model."""

import json
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from classifier import full
from ink.formats.scene_json import scene_to_line
from ink.scene import Scene, SceneObject
from scenes import assets
from scenes.live import predictions, second_look, worker
from tests import shapes
from tests.sockets import Pen, Visitor
from tests.stack import Stack, wait_for

NAMES = ("heart", "house", "sun")


@pytest.fixture
def full_editor(editor):
    def make(**rules):
        edit = editor(**{"vocabulary": NAMES, "grouping": False} | rules)
        edit.scene.model = assets.shipped_model("full")
        edit.scene.save()
        return edit

    second_look._logits.clear()
    second_look._requests.clear()
    return make


def shown(edit):
    groups = predictions.load([edit.scene.pk])[edit.scene.pk].groups
    return [(group["look"], group["ranking"][0]["label"]) for group in groups]


def test_the_worker_never_runs_siglip_and_labels_say_which_look_they_had(full_editor, monkeypatch):
    edit = full_editor()
    with monkeypatch.context() as forbidden:
        forbidden.setattr(full, "shared_encoder", None)
        edit.draw("a", shapes.house())
        edit.draw("b", shapes.heart(300))
        worker.label_waiting()
        assert [look for look, _ in shown(edit)] == ["first", "first"] and shown(edit)[1][1] != "heart"
        edit({"op": "label", "object": "a", "label": "house"})
        worker.label_waiting()

    monkeypatch.setattr(second_look, "_ask_process", lambda model, drawings: model.logits(drawings))
    second_look.look_once()
    worker.label_waiting()
    assert shown(edit) == [("second", "heart")]
    assert not second_look._requests

    edit.draw("c", shapes.sun(600))
    worker.label_waiting()
    assert shown(edit) == [("second", "heart"), ("first", "sun")]
    edit({"op": "label", "object": "b", "label": "heart"})
    assert dict(edit.scene.labels.values_list("name", "look")) == {"house": "first", "heart": "second"}


def test_a_ranking_that_nobody_saw_is_the_second_look(full_editor):
    edit = full_editor(live_labels=False)
    edit.draw("a", shapes.heart())
    worker.label_waiting()
    edit({"op": "label", "object": "a", "label": "heart"}, {"op": "submit"})
    worker.label_waiting()
    assert edit.scene.labels.get().ranking is None and not second_look._requests
    worker.rank_labels([edit.scene.pk])
    label = edit.scene.labels.get()
    assert (label.look, label.ranking[0]["label"], label.shown) == ("second", "heart", False)


def test_a_prompt_that_the_network_lacks_is_ranked_by_name(full_editor):
    edit = full_editor(prompt="heart", vocabulary=None, live_labels=False)
    edit.draw("a", shapes.heart())
    edit({"op": "submit"})
    worker.rank_labels([edit.scene.pk])
    assert edit.scene.labels.get().ranking[0]["label"] == "heart"


def test_hidden_labels_do_not_tell_how_sure_the_model_is(editor):
    edit = editor(live_labels=False)
    edit.draw("a", shapes.heart())
    worker.label_waiting()
    [group] = json.loads(predictions.newer_than(edit.scene.pk, -1)[1])["objects"]
    assert group == {"object": "a", "strokes": ["a-0"], "ranking": [], "network": None}


def test_a_server_with_the_full_model_sends_both_looks_and_outlives_its_looking_process(tmp_path):
    def looks(pen):
        pen.labelled()
        while any(group["look"] == "first" for group in pen.labels["objects"]):
            pen.hear("labels", timeout=120)
        found = [message for message in pen.heard if message["type"] == "labels"]
        return [message["objects"][-1]["look"] for message in found if message["revision"] == pen.revision]

    with Stack(tmp_path, SKETCHWEB_MODEL="full") as stack:
        pen = Pen(Visitor(stack.url, stack.link))
        pen.draw("a", shapes.heart())
        assert (looks(pen)[0], looks(pen)[-1]) == ("first", "second")

        [looking] = [child for child in stack.process("live worker").children() if child.nice() == 19]
        looking.kill()
        wait_for(lambda: not looking.is_running() or looking.status() == "zombie")
        pen.draw("b", shapes.heart(300, size=90))
        assert looks(pen)[-1] == "second"

        line = scene_to_line(Scene("s", (SceneObject(shapes.heart()),))).encode()
        headers = {"Authorization": f"Bearer {stack.run('token').stdout.strip()}"}
        request = Request(f"{stack.url}/api/classify?model=full&vocabulary=heart,sun", line, headers)
        with build_opener(ProxyHandler({})).open(request) as reply:
            answer = json.load(reply)
        assert (answer["scenes"][0]["objects"][0]["ranking"][0]["label"], answer["by_name"]) == ("heart", ["heart"])
        children = stack.process("live worker").children()
        pen.close()
    wait_for(lambda: all(not child.is_running() or child.status() == "zombie" for child in children))

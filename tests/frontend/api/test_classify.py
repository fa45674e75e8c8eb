"""Refusals need no worker. Answers come from the whole running product."""

import gzip
import json
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from ink import limits
from ink.formats.quickdraw import quickdraw_lines
from ink.formats.scene_json import scene_to_line
from ink.formats.svg import scene_to_svg
from ink.scene import Scene
from tests import shapes
from tests.ink.samples import export, zipped

SCENE = shapes.scene("house", "tree", "ladder", labelled=False)
LINE = scene_to_line(SCENE)
FILES = {
    "json": LINE.encode(),
    "gzip": gzip.compress(LINE.encode()),
    "svg": scene_to_svg(SCENE).encode(),
    "export": zipped(export([SCENE])),
    "quick draw": "".join(quickdraw_lines(SCENE)).encode(),
    "loose strokes": scene_to_line(Scene("loose", loose=tuple(SCENE.strokes))).encode(),
}


@pytest.fixture(scope="module")
def classify(stack):
    headers = {"Authorization": f"Bearer {stack.run('token').stdout.strip()}"}

    def post(data, query=""):
        with build_opener(ProxyHandler({})).open(Request(f"{stack.url}/api/classify?{query}", data, headers)) as reply:
            return [drawn for scene in json.load(reply)["scenes"] for drawn in scene["objects"]]

    return post


@pytest.mark.parametrize("kind", FILES)
def test_every_format_is_classified_whatever_its_content_type(classify, kind):
    assert [drawn["ranking"][0]["label"] for drawn in classify(FILES[kind])] == ["house", "tree", "ladder"]


def test_labelled_objects_are_ranked_only_on_request(classify):
    data = scene_to_line(shapes.scene("house")).encode()
    assert classify(data) == [
        {"object": 0, "strokes": [0, 1, 2], "label": "house", "ranking": [], "network": None, "unsure": False}
    ]
    [house] = classify(data, "relabel=true&method=cnn&top=2&vocabulary=Cat,house,teddy_bear")
    assert (len(house["ranking"]), house["ranking"][0], house["label"]) == (2, house["network"], None)
    assert house["ranking"][1]["label"] in ("cat", "teddy-bear")


def test_requests_do_not_leave_connections_open(classify, stack):
    before = stack.process("web server").num_fds()
    for _ in range(40):
        classify(FILES["json"])
    assert stack.process("web server").num_fds() < before + 20


def post(client, data=LINE, query=""):
    return client.post(f"/api/classify?{query}", data, "application/json")


def test_a_vocabulary_is_never_read_from_a_file(lab, tmp_path):
    (tmp_path / "words").write_text("house")
    response = post(lab.owner, query=f"vocabulary={tmp_path / 'words'}")
    assert response.status_code == 400
    assert response.json()["detail"].startswith("vocabulary: the model has no category")


def test_researchers_are_told_that_there_is_no_worker_and_others_are_not_let_in(lab):
    callers = (lab.owner, lab.other, lab.participant, lab.stranger)
    assert [post(caller).status_code for caller in callers] == [503, 503, 401, 401]


@pytest.mark.parametrize(
    ("data", "query", "detail"),
    [
        ('\n{"strokes": [[[1], [NaN]]]}', "", "upload, line 2, strokes[0][1][0]: not a finite number"),
        ("", "", "upload: holds no scenes"),
        (LINE, "vocabulary=girafe", 'vocabulary: the model has no category "girafe" (did you mean "giraffe"'),
        (LINE, "method=best", "method: Input should be 'context'"),
        (LINE, "top=0", "top: "),
    ],
    ids=range(5),
)
def test_bad_input_gets_its_location_and_cause(lab, data, query, detail):
    response = post(lab.owner, data, query)
    assert response.status_code == 400
    assert response.json()["detail"].startswith(detail)


def test_too_large_a_body_is_refused(lab):
    assert post(lab.owner, " " * (limits.UPLOAD_BYTES + 1)).status_code == 413

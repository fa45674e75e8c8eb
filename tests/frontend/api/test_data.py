import io
import zipfile

import pytest
from asgiref.sync import async_to_sync

from ink import limits
from ink.formats.scene_json import scene_to_dict
from tests.ink.samples import read

CALLERS = ("owner", "member", "other", "participant", "stranger")
ANSWERS = {
    "/api/studies": (200, 200, 200, 401, 401),
    "/api/studies/pilot/scenes": (200, 200, 404, 401, 401),
    "/api/studies/pilot/scenes/b": (200, 200, 404, 401, 401),
    "/api/studies/pilot/export": (200, 200, 404, 401, 401),
    "/api/scenes": (200, 200, 200, 401, 401),
    "/api/scenes/{scene_id}": (200, 404, 404, 401, 401),
    "/api/docs": (200,) * 5,
    "/api/openapi.json": (200,) * 5,
}


def names(response):
    return [item["scene_id"] for item in response.json()["items"]]


@async_to_sync
async def downloaded(response):
    return b"".join([chunk async for chunk in response.streaming_content])


@pytest.mark.parametrize("path", ANSWERS)
def test_each_address_answers_only_those_it_belongs_to(lab, path):
    url = path.format(scene_id=lab.scene.pk)
    assert tuple(getattr(lab, caller).get(url).status_code for caller in CALLERS) == ANSWERS[path]


def test_lists_hold_only_ones_own(lab):
    [study] = lab.member.get("/api/studies").json()
    assert (study["slug"], study["name"], study["scenes"]) == ("pilot", "Pilot", 2)
    assert lab.other.get("/api/studies").json() == []
    assert names(lab.owner.get("/api/scenes")) == [str(lab.scene.pk)]
    assert names(lab.member.get("/api/scenes")) == []


def test_a_scene_with_no_ink_left_is_not_listed(lab):
    lab.scene.strokes.update(state="undone")
    assert names(lab.owner.get("/api/scenes")) == []


def test_being_signed_in_is_not_a_token(lab, client):
    client.force_login(lab.user)
    assert client.get("/api/studies").status_code == 401


def test_a_studys_scenes_are_listed_a_page_at_a_time(lab):
    page = lab.owner.get("/api/studies/pilot/scenes?limit=1&offset=1").json()
    [item] = page["items"]
    assert page["count"] == 2
    assert (item["scene_id"], item["participant"], item["scene_type"]) == ("b", "p2", "home")
    assert (item["status"], sorted(item["labels"])) == ("unreviewed", ["cup", "table"])


def test_discarded_scenes_are_listed_only_on_request(lab):
    lab.study.trials.filter(name="b").update(status="discarded")
    assert names(lab.owner.get("/api/studies/pilot/scenes")) == ["a/1"]
    assert names(lab.owner.get("/api/studies/pilot/scenes?status=all&category=Cup")) == ["b"]


def test_a_scene_comes_with_its_ink(lab):
    assert lab.owner.get("/api/studies/pilot/scenes/a/1").json()["objects"] == scene_to_dict(lab.drawn[0])["objects"]
    assert lab.owner.get(f"/api/scenes/{lab.scene.pk}").json()["objects"][0]["label"] == "sun"


def test_an_export_honours_the_filter_and_reads_back(shared_db, lab):
    data = downloaded(lab.owner.get("/api/studies/pilot/export?group=home&pictures=svg"))
    assert [scene["objects"] for scene in read(data)] == [scene_to_dict(lab.drawn[1])["objects"]]
    assert "svg/b.svg" in zipfile.ZipFile(io.BytesIO(data)).namelist()


@pytest.mark.parametrize(
    ("rest", "field"),
    [
        ("?status=lost", "status"),
        (f"?limit={limits.SCENES_PER_PAGE + 1}", "limit"),
        ("?offset=99999999999999999999", "offset"),
        ("?group=%00", "group"),
        ("/%00", "scene_id"),
    ],
)
def test_a_bad_parameter_is_named(lab, rest, field):
    response = lab.owner.get(f"/api/studies/pilot/scenes{rest}")
    assert (response.status_code, response.json()["detail"].split(":")[0]) == (400, field)


def test_one_researchers_flood_is_refused_and_leaves_others_alone(lab, monkeypatch):
    monkeypatch.setattr("ninja.throttling.SimpleRateThrottle.timer", lambda self: 1000.0)
    for _ in range(limits.REQUESTS_PER_MINUTE):
        assert lab.other.get("/api/studies").status_code == 200
    refused = lab.other.get("/api/scenes")
    assert (refused.status_code, refused["Retry-After"]) == (429, "60")
    assert lab.owner.get("/api/scenes").status_code == 200

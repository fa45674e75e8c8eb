import pytest
from django.contrib.auth.models import User
from django.core.cache import cache
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from ink import limits
from ink.formats.scene_json import scene_to_line
from scenes import access
from scenes.models import Scene, Stroke
from tests.ink.samples import CLEAN, KITCHEN, LINES, SCENES, STREET, export, read, zipped


@pytest.fixture
def owner(db, client):
    cache.clear()
    client.force_login(User.objects.create_user("ada"))
    return client


def open_file(client, data, name="in.jsonl"):
    file = SimpleUploadedFile(name, data.encode() if isinstance(data, str) else data)
    return client.post(reverse("open_file"), {"file": file})


def download(client, kind):
    return client.get(reverse("download_scene", args=(Scene.objects.latest("created_at").pk, kind)))


def drawn(scene):
    return {field: scene.get(field) for field in ("objects", "strokes", "width", "height")}


def test_one_scene_opens_on_the_drawing_page(owner):
    response = open_file(owner, scene_to_line(KITCHEN))
    assert response.url == reverse("scene", args=[Scene.objects.get(owner__username="ada", title="7").pk])


@pytest.mark.parametrize("data", [LINES, zipped(export(SCENES))], ids=["lines", "export"])
def test_several_open_in_the_gallery(owner, data):
    assert open_file(owner, data).url == reverse("gallery")
    assert sorted(Scene.objects.values_list("title", flat=True)) == ["7", "=street"]


@pytest.mark.parametrize("kind", ["svg", "json"])
@pytest.mark.parametrize("index", [0, 1])
def test_a_download_opens_again_as_the_same_scene(owner, kind, index):
    open_file(owner, scene_to_line(SCENES[index]))
    open_file(owner, download(owner, kind).content, f"scene.{kind}")
    assert Scene.objects.count() == 2
    assert drawn(download(owner, "json").json()) == drawn(CLEAN[index])


def test_a_download_shows_moves_and_leaves_out_what_was_erased(owner):
    open_file(owner, scene_to_line(STREET))
    Stroke.objects.filter(object_key="").update(state="erased")
    Stroke.objects.update(dx=10)
    [scene] = read(download(owner, "svg").content)
    assert (scene["objects"][0]["strokes"], scene.get("strokes")) == ([[[11, 13], [2, 4]]], None)


def test_a_png_is_an_attachment_named_after_the_scene(owner):
    open_file(owner, scene_to_line(STREET))
    response = download(owner, "png")
    assert response.content.startswith(b"\x89PNG")
    assert response["Content-Disposition"] == 'attachment; filename="street.png"'
    assert download(owner, "pdf").status_code == 404


def test_a_fault_late_in_a_file_is_explained_and_nothing_is_added(owner):
    response = open_file(owner, LINES + '{"strokes": [[[1], []]]}', "<b>.jsonl")
    assert response.status_code == 400
    assert "&lt;b&gt;.jsonl, line 3, strokes[0]: x and y are of unequal length" in response.text
    assert not Scene.objects.exists()


def test_no_file_or_too_large_a_file_is_refused(owner):
    assert owner.post(reverse("open_file"), {"other": "x"}).status_code == 400
    assert open_file(owner, b" " * (limits.UPLOAD_BYTES + 1)).status_code == 413


def test_opening_too_often_is_refused(owner, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS_PER_MINUTE", 1)
    assert [open_file(owner, LINES).status_code for _ in range(2)] == [302, 429]


def test_nobody_else_downloads_a_scene_and_only_researchers_open_files(owner):
    open_file(owner, scene_to_line(KITCHEN))
    other, participant, stranger = Client(), Client(), Client()
    other.force_login(User.objects.create_superuser("ben"))
    session = participant.session
    access.hold(session, "a study", "a participant's key")
    session.save()
    assert download(other, "json").status_code == 404
    for outsider in (participant, stranger):
        assert "login" in download(outsider, "json").url
        assert "login" in open_file(outsider, LINES).url
    assert Scene.objects.count() == 1

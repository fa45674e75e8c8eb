from xml.etree import ElementTree

import numpy as np
import pytest
from django.contrib.auth.models import User
from django.test import Client

from frontend.drawing.views import SCENES_A_PAGE
from ink.render import thumbnail_svg
from scenes import store
from scenes.models import Scene, Stroke
from tests import shapes


@pytest.fixture
def owner(db, client):
    user = User.objects.create_user("owner")
    client.force_login(user)
    return user


def scene_of(user, *labels, **fields):
    scene = Scene(owner=user, **fields)
    store.create([(scene, shapes.scene(*labels))])
    return scene


def test_home_reuses_the_empty_scene_and_never_one_with_ink(client, owner):
    drawn = scene_of(owner, "house")
    first = client.get("/").url
    assert client.get("/").url == first != f"/scenes/{drawn.pk}"
    assert client.get(first).status_code == 200


def test_a_new_scene_is_made_only_by_post(client, owner):
    assert client.get("/scenes/new").status_code == 405
    assert client.post("/scenes/new").url == f"/scenes/{owner.scenes.get().pk}"


@pytest.mark.parametrize(("method", "path"), [("get", ""), ("get", "/thumbnail"), ("post", "/delete")])
def test_nobody_else_reaches_a_scene(client, owner, method, path):
    scene = scene_of(owner, "house")
    address, other = f"/scenes/{scene.pk}{path}", Client()
    assert getattr(other, method)(address).url.startswith("/accounts/login/")
    other.force_login(User.objects.create_superuser("other"))
    assert getattr(other, method)(address).status_code == 404
    assert str(scene.pk) not in other.get("/scenes/").text
    assert getattr(client, method)(address).status_code in (200, 302)


def test_the_page_holds_the_scene_as_text_and_is_not_cached(client, owner):
    scene = scene_of(owner, "house", title="</script><b>")
    response = client.get(f"/scenes/{scene.pk}")
    assert '"labels":{"o0":"house"}' in response.text
    assert "</script><b>" not in response.text
    assert "no-store" in response["Cache-Control"]


def test_the_gallery_is_paged_newest_first_in_a_fixed_number_of_queries(client, owner, django_assert_max_num_queries):
    oldest, *_, newest = (scene_of(owner, "star") for _ in range(SCENES_A_PAGE + 1))
    Scene.objects.create(owner=owner)
    with django_assert_max_num_queries(6):
        first = client.get("/scenes/").context["page"]
    assert (first[0], len(first)) == (newest, SCENES_A_PAGE)
    assert list(client.get("/scenes/?page=99").context["page"]) == [oldest]


def test_the_gallery_names_a_scene_by_the_objects_still_in_it(client, owner):
    scene = scene_of(owner, "house", "tree", "sun", "tree")
    scene.strokes.filter(object_key="o2").update(state=Stroke.State.ERASED)
    assert ">house, tree<" in client.get("/scenes/").text


def test_deleting_needs_a_post_and_removes_the_strokes(client, owner):
    address = f"/scenes/{scene_of(owner, 'house').pk}/delete"
    assert client.get(address).status_code == 405
    assert client.post(address, {"page": "2"}).url == "/scenes/?page=2"
    assert not Stroke.objects.exists()


def test_a_thumbnail_is_the_same_at_any_scale_and_place():
    assert thumbnail_svg(shapes.house(0, 0, 0.001)) == thumbnail_svg(shapes.house(-1e9, 1e9, 1e6))


@pytest.mark.parametrize(("strokes", "path"), [([], ""), ([np.array([[5.0, 7.0]])], "M0 0h0")])
def test_a_thumbnail_can_be_of_nothing_or_of_a_dot(strokes, path):
    assert ElementTree.fromstring(thumbnail_svg(strokes))[0].get("d") == path

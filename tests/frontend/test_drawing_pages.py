from xml.etree import ElementTree

import numpy as np
import pytest
from django.contrib.auth.models import User
from django.test import Client

from frontend.drawing.views import SCENES_A_PAGE
from ink.render import thumbnail_svg
from scenes import store
from scenes.live import predictions, recognisers, worker
from scenes.models import Scene, Stroke
from scenes.rules import Rules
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


@pytest.mark.parametrize(
    ("method", "path"), [("get", ""), ("get", "/thumbnail"), ("post", "/rename"), ("post", "/delete")]
)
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


def found(client, query=""):
    return list(client.get("/scenes/", {"q": query}).context["page"])


@pytest.mark.parametrize("state", [Stroke.State.UNDONE, Stroke.State.ERASED])
def test_a_scene_with_no_ink_left_is_not_in_the_gallery_and_new_scene_still_makes_one(client, owner, state):
    scene_of(owner, "house").strokes.update(state=state)
    assert found(client) == []
    assert len({client.post("/scenes/new").url for _ in range(2)}) == 2
    assert owner.scenes.count() == 3


def test_search_needs_every_word_in_a_title_or_a_label(client, owner):
    garden, street = scene_of(owner, "tree", "sun", title="Émile's <garden>"), scene_of(owner, "tree", "house")
    scene_of(User.objects.create_user("other"), "tree")
    assert found(client, " TREE ") == [street, garden]
    assert found(client, "émile, tre") == [garden]
    assert found(client, "sun house") == found(client, "%") == found(client, "\0") == []
    assert "<garden>" not in client.get("/scenes/", {"q": "<garden>"}).text


def test_search_knows_synonyms_and_plurals(client, owner):
    lounge, street = scene_of(owner, "house", "tree"), scene_of(owner, "house")
    for scene, name in ((lounge, "couch"), (street, "cell phone")):
        scene.labels.filter(name="house").update(name=name)
    assert found(client, "Sofa trees") == [lounge]
    assert found(client, "mobile phone") == [street]


@pytest.mark.parametrize("live_labels", [True, False])
def test_guesses_name_a_scene_and_are_searched_only_with_live_labels(committing_db, client, owner, live_labels):
    recognisers.default_digest.cache_clear()
    scene = Scene(owner=owner, rules=Rules(live_labels=live_labels))
    store.create([(scene, shapes.scene("house", "cloud", labelled=False))])
    predictions.request(scene.pk)
    worker.label_waiting()
    assert (">house, cloud<" in client.get("/scenes/").text) == live_labels
    assert found(client, "cloud") == [scene] * live_labels


def test_a_search_is_paged_in_a_fixed_number_of_queries(client, owner, django_assert_max_num_queries):
    for _ in range(SCENES_A_PAGE + 1):
        scene_of(owner, "star")
    with django_assert_max_num_queries(8):
        assert 'href="?q=star&amp;page=2"' in client.get("/scenes/?q=star").text


def test_renaming_keeps_a_scenes_place_and_an_empty_name_brings_its_labels_back(client, owner):
    older, newer = scene_of(owner, "house"), scene_of(owner, "tree")
    address = f"/scenes/{older.pk}/rename"
    assert client.get(address).status_code == 405
    assert client.post(address, {"title": " My\n<i>home ", "q": "a b", "page": "1"}).url == "/scenes/?q=a+b&page=1"
    assert found(client) == [newer, older]
    for bad, cause in (("x" * 201, "the limit is 200"), ("a\0", "control character")):
        text = client.post(address, {"title": bad}, follow=True).text
        assert cause in text and ">My &lt;i&gt;home<" in text
    assert ">house<" in client.post(address, {"title": ""}, follow=True).text


def test_several_scenes_are_deleted_at_once_but_only_ones_own(client, owner):
    kept, *doomed = (scene_of(owner, "star") for _ in range(3))
    theirs = scene_of(User.objects.create_user("other"), "star")
    assert client.get("/scenes/delete").status_code == 405
    assert client.post("/scenes/delete", {"scene": [kept.pk, "nonsense"]}).status_code == 400
    response = client.post("/scenes/delete", {"scene": [scene.pk for scene in (*doomed, theirs)]}, follow=True)
    assert "2 scenes were deleted." in response.text
    assert set(Scene.objects.all()) == {kept, theirs}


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

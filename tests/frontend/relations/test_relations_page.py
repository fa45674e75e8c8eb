import re
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from frontend.relations import picture
from ink.scene import Scene, SceneObject
from relations.graph import Graph, Neighbour
from relations.spatial import ATTRIBUTES
from scenes import assets
from tests.shapes import house

ODD = '<b>"kite" & co</b>'


@pytest.fixture
def reader(db, client, django_user_model):
    client.force_login(django_user_model.objects.create_user("reader"))
    return client


@pytest.fixture
def own_graph(db):
    """Activates a graph that saw a small ODD far above a yurt three times, and a lone geyser."""
    scenes = [
        Scene("", (SceneObject(house(0, 900 + i, 200), "yurt"), SceneObject(house(0, 0, 50), ODD))) for i in range(3)
    ]
    scenes.append(Scene("", (SceneObject(house(), "geyser"),)))
    graph = Graph.load().with_scenes(scenes, "steppe")
    assets.store("graph", graph.to_bytes(), activate=True)
    return graph


def show(reader, category):
    return reader.get("/relations/", {"category": category})


def test_it_needs_a_sign_in(db, client):
    assert client.get("/relations/").url.startswith("/accounts/login/")


def test_it_opens_on_a_category_with_neighbours(reader):
    assert 'href="?category=mouse"' in reader.get("/relations/").text


def test_it_shows_the_active_graphs_counts_and_attributes(reader, own_graph):
    text = show(reader, "yurt").text
    assert "Seen in 0 photos and 3 sketched scenes" in text
    assert re.findall(r'<td class="number">(.*?)<', text) == [
        "0",
        "3",
        f"{own_graph.neighbours('yurt')[0].strength:.2f}",
    ]
    usual = ["above", "far", "narrower", "shorter", "no overlap"]
    assert re.findall(r'class="badge">(.*?) 100%<', text) == usual
    assert "steppe" in text


def test_names_stay_text_and_their_links_work(reader, own_graph):
    text = show(reader, "yurt").text
    assert "<b>" not in text
    [link] = set(re.findall(r'href="(\?category=.*?)"', text))
    assert reader.get(f"/relations/{link}").context["category"] == ODD


def test_a_name_may_be_typed_loosely(reader):
    assert show(reader, "  Cell_Phone ").context["category"] == "cell phone"


def test_a_synonym_or_a_plural_leads_to_its_category(reader):
    assert [show(reader, word).url for word in ("Sofa", "trees")] == [
        f"/relations/?category={name}" for name in ("couch", "tree")
    ]


def test_an_unknown_name_gets_the_nearest_ones(reader):
    response = show(reader, "keybord")
    assert response.status_code == 404
    assert 'Did you mean <a href="?category=keyboard">' in response.text


def test_a_category_without_neighbours_says_so(reader, own_graph):
    assert "No neighbours yet" in show(reader, "geyser").text


def place_of(card, drawn):
    [band] = [band for band in drawn.bands if band.y <= card.y <= band.y + band.height - picture.CARD_HEIGHT]
    return band.place


def test_plates_are_not_put_below_a_table_on_a_bare_majority(reader):
    response = show(reader, "table")
    drawn = response.context["picture"]
    places = {card.row.neighbour.category: place_of(card, drawn) for card in drawn.cards}
    assert (places["plate"], places["cup"]) == ("", "above")
    assert "Usually above" in response.text and "Usually below" not in response.text


def neighbour(name, above):
    shares = dict.fromkeys(ATTRIBUTES, 0.5) | {"above": above, "below": 1 - above}
    return Neighbour(name, 5, 0, 0, 0.5, shares, tuple(name for name in shares if shares[name] >= 0.7))


@given(st.lists(st.floats(0, 1), min_size=1, max_size=14))
def test_cards_lie_in_the_band_that_the_list_supports_within_the_picture_and_clear_of_each_other(shares):
    drawn = picture.lay_out("table", picture.rows_for(neighbour(str(i), above=share) for i, share in enumerate(shares)))
    assert len(drawn.cards) == len(shares)
    for card in drawn.cards:
        assert [place_of(card, drawn)] == (list(card.row.neighbour.attributes) or [""])
        higher, lower = card.y < drawn.hub.y, card.y + picture.CARD_HEIGHT > drawn.hub.y + drawn.hub.height
        assert place_of(card, drawn) == "above" * higher + "below" * lower
        assert 0 <= card.x <= drawn.width - picture.CARD_WIDTH
        assert 0 <= card.y <= drawn.height - picture.CARD_HEIGHT
    for a, b in combinations(drawn.cards, 2):
        assert abs(a.x - b.x) >= picture.CARD_WIDTH or abs(a.y - b.y) >= picture.CARD_HEIGHT

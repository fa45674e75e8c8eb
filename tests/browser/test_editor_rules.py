"""The editor as a study's participant has it."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser import drawing
from tests.browser.drawing import drag, draw, names, saved, stored, stored_labels
from tests.browser.studies import plain_study


@pytest.fixture
def guest(new_page):
    return new_page()


@pytest.fixture
def network(guest):
    return drawing.Network(guest)


@pytest.fixture
def scene(page, guest, network, stack):
    """Two objects at least and at most, from three labels, with no help from the model."""
    guest.goto(plain_study(page)[1])
    guest.get_by_role("button", name="I agree").click()
    scene = drawing.ready(guest)
    drawing.set_rules(stack, scene, vocabulary=["star", "cloud", "apple"], min_objects=2, max_objects=2)
    guest.reload()
    return scene


@pytest.fixture
def prompted(guest, stack, scene):
    """The same scene, asking for a star."""
    drawing.set_rules(stack, scene, prompt="star", min_objects=1, max_objects=1)
    guest.reload()
    return scene


def test_without_live_labels_the_picker_is_alphabetical_and_the_model_is_not_heard(guest, scene):
    draw(guest, "star")
    saved(guest)
    expect(names(guest)).to_have_text(["No label"])
    guest.get_by_role("button", name="More").click()
    for text in ("What belongs here?", "Why?", "Group strokes automatically"):
        expect(guest.get_by_text(text).filter(visible=True)).to_have_count(0)
    guest.get_by_role("button", name="Choose a label").click()
    expect(guest.get_by_role("option")).to_have_text(["apple", "cloud", "star"])
    expect(guest.get_by_role("option", selected=True)).to_have_count(0)


def test_submit_says_what_is_missing_and_waits_behind_unsent_edits(guest, network, stack, scene):
    draw(guest, "star")
    guest.locator("[data-part=submit]").click()
    expect(guest.get_by_role("alert")).to_have_text("To finish, label 1 object.")
    drawing.label(guest, "star")
    network.cut()
    draw(guest, "cloud", 400)
    drawing.label(guest, "cloud")
    drag(guest, [(100, 400), (200, 400)])
    expect(guest.get_by_role("alert")).to_contain_text("at most 2 objects")

    posts = []
    guest.on("request", lambda request: request.method == "POST" and posts.append(request))
    guest.locator("[data-part=submit]").dblclick()
    expect(guest.locator("[data-part=submit]")).to_have_text("Submitting…")
    assert posts == []
    with guest.expect_navigation():
        network.mend()
    assert len(posts) == 1
    assert len(stored(stack, scene)) == 2
    assert stack.sql("SELECT submitted_at IS NOT NULL FROM scenes_scene WHERE id = %s", scene) == [(True,)]


def test_a_refused_submission_leaves_the_scene_open(guest, stack, scene):
    drawing.draw_labelled(guest, "star", "cloud")
    drawing.set_rules(stack, scene, min_objects=3, max_objects=3)
    guest.locator("[data-part=submit]").click()
    expect(guest.get_by_role("alert")).to_contain_text("at least 3")
    expect(guest.locator("[data-part=missing]")).to_have_text("To finish, draw 1 more object.")
    draw(guest, "star", 500, 300)
    expect(names(guest)).to_have_count(3)


def test_a_submitted_scene_is_read_only(page, stack):
    scene = drawing.new_scene(page)
    drawing.draw_labelled(page, "star")
    saved(page)
    stack.sql("UPDATE scenes_scene SET submitted_at = now() WHERE id = %s", scene)
    page.reload()
    drag(page, [(100, 120), (400, 400)])
    page.keyboard.press("Delete")
    expect(page.locator("[data-part=save-status]")).to_have_text("Submitted")
    expect(names(page)).to_have_text(["star"])
    expect(page.get_by_role("alert")).to_be_empty()
    assert [(stroke.state, stroke.dx) for stroke in stored(stack, scene)] == [("drawn", 0)]


def test_a_prompted_drawing_begun_in_two_tabs_is_labelled_as_one_object_when_submitted(guest, network, stack, prompted):
    network.cut()
    tab = guest.context.new_page()
    tab.goto(guest.url)
    drag(tab, [(100, 400), (300, 400)])
    draw(guest, "star")
    network.mend()
    saved(guest)
    drawing.wait_for_ink(guest, 200, 400)
    assert len({stroke.object_key for stroke in stored(stack, prompted)}) == 2
    assert stored_labels(stack, prompted) == []
    drawing.submit(guest)
    assert len({stroke.object_key for stroke in stored(stack, prompted)}) == 1
    assert stored_labels(stack, prompted) == [("star", "prompt")]


def test_a_prompted_drawing_shows_guesses_only_with_live_labels_and_they_cannot_be_picked(guest, stack, prompted, axe):
    draw(guest, "cloud")
    drawing.labelled(guest)
    expect(guest.locator(".guess")).to_have_count(0)
    expect(guest.locator("[data-part=announcement]")).to_be_empty()

    drawing.set_rules(stack, prompted, live_labels=True)
    guest.reload()
    guest.locator("[data-part=stage]").press("ArrowDown")
    guesses = guest.get_by_role("list", name="The model's guesses").get_by_role("listitem")
    expect(guesses).to_have_count(3)
    expect(guesses.first).to_contain_text("cloud")
    assert axe(guest) == []
    guest.keyboard.press("1")
    saved(guest)
    expect(guest.get_by_role("alert")).to_be_empty()
    assert stored_labels(stack, prompted) == []


def expect_closed(page):
    expect(page.get_by_role("heading", name=re.compile("This scene (is closed|was deleted)"))).to_be_visible()
    expect(page.locator("[data-part=submit]")).to_be_disabled()
    expect(page.locator(".editor")).not_to_contain_text(re.compile("Saved|[Ff]inished"), use_inner_text=True)


def test_a_closed_scene_reloads_its_page_in_mid_stroke_and_only_once(guest, network, prompted):
    saved(guest)
    guest.mouse.move(400, 400)
    guest.mouse.down()
    guest.mouse.move(500, 400)
    with guest.expect_event("load"):
        network.forbid("deleted")
    expect_closed(guest)
    assert guest.evaluate("[history.state.reloads, localStorage.length]") == [1, 0]


def test_a_page_whose_socket_opens_and_closes_each_time_stops_reloading(guest, network, scene):
    for _ in range(3):
        saved(guest)
        with guest.expect_event("load"):
            network.forbid(lasting=False)
    saved(guest)
    network.forbid(lasting=False)
    expect_closed(guest)
    assert guest.evaluate("history.state.reloads") == 3


def test_a_closed_scene_does_not_reload_over_a_form_that_is_on_its_way(guest, network, prompted):
    draw(guest, "star")
    # No Content leaves the page on show, as a slow server does.
    action = guest.locator("[data-part=submit-form]").get_attribute("action")
    guest.route(f"**{action}", lambda route: route.fulfill(status=204))
    with guest.expect_response(f"**{action}"):
        guest.locator("[data-part=submit]").click()
    network.forbid()
    expect_closed(guest)
    assert guest.evaluate("history.state") is None

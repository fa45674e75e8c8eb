"""Drawing, labelling and editing a scene against the whole stack."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from ink.formats.scene_json import scene_to_dict
from tests import shapes
from tests.browser import drawing
from tests.browser.drawing import (
    choose,
    drag,
    draw,
    labelled,
    manual,
    names,
    saved,
    stored,
    stored_labels,
    wait_for_ink,
)


@pytest.fixture
def scene(page):
    return drawing.new_scene(page)


def groups(stack, scene):
    """For each stroke, the number of its object, or None while it is loose."""
    keys = [stroke.object_key for stroke in stored(stack, scene)]
    order = list(dict.fromkeys(filter(None, keys)))
    return [order.index(key) if key else None for key in keys]


def open_file(page, name, text):
    with page.expect_navigation(), page.expect_file_chooser() as chooser:
        choose(page, "Open file")
        chooser.value.set_files({"name": name, "mimeType": "application/json", "buffer": text.encode()})


def test_objects_are_grouped_and_labelled_as_they_are_drawn_and_are_there_after_a_reload(page, stack, scene):
    draw(page, "house", 80, 300, 220)
    draw(page, "cloud", 400, 60, 180)
    draw(page, "person", 680, 340, 180)
    labelled(page)
    expect(names(page)).to_have_text(["house", "cloud", "person"])
    expect(page.locator("[data-part=guesses] button")).to_have_count(5)
    expect(page.locator("[data-part=guesses] button").first).to_have_text(re.compile(r"1\s*person\s*>?\d+%"))
    page.keyboard.press("1")
    saved(page)

    page.reload()
    expect(names(page)).to_have_text(["house", "cloud", "person"])
    expect(page.locator("[data-part=tags] .ink b")).to_have_text(["person"])
    expect(page.locator("[data-part=guesses] [aria-pressed=true] .name")).to_have_text("person")
    drawn = [*shapes.house(80, 300, 220), *shapes.cloud(400, 60, 180), *shapes.person(680, 340, 180)]
    for stroke in drawn:
        wait_for_ink(page, *stroke[0])
    strokes = stored(stack, scene)
    assert [len(stroke.points) for stroke in strokes] == [len(stroke) for stroke in drawn]
    times = np.concatenate([stroke.points[:, 2] for stroke in strokes])
    assert (np.diff(times) >= 0).all() and 0 < times[0] < times[-1]


def test_a_label_is_confirmed_by_click_key_or_search_and_can_be_changed(page, stack, scene):
    manual(page)
    draw(page, "house")
    labelled(page)
    page.locator("[data-part=guesses]").get_by_role("button", name=re.compile("^house")).click()
    draw(page, "star", 350)
    labelled(page)
    second = page.locator("[data-part=guesses] .name").nth(1).inner_text()
    page.keyboard.press("2")
    draw(page, "cloud", 640)
    page.keyboard.press("/")
    page.keyboard.type("Hot_Air")
    page.keyboard.press("Enter")
    saved(page)
    assert stored_labels(stack, scene) == [("house", "click"), (second, "key"), ("hot air balloon", "search")]

    page.locator("[data-part=tags]").get_by_role("button", name="house").click()
    drawing.label(page, "barn")
    expect(names(page)).to_have_text(["barn", second, "hot air balloon"])
    choose(page, "Clear label", menu="This object")
    expect(names(page).first).to_have_text("house")
    saved(page)
    assert len(stored_labels(stack, scene)) == 2
    assert groups(stack, scene) == [0, 0, 0, 1, 2]  # tapping a tag made no dot


def test_a_tag_shows_the_networks_own_guess_where_context_changed_it(page, scene):
    def overrule_the_network(socket):
        def pass_on(text):
            message = json.loads(text)
            for ranked in message.get("objects", [])[:1]:
                ranked["network"]["label"] = "bush"
            socket.send(json.dumps(message))

        socket.connect_to_server().on_message(pass_on)

    page.route_web_socket("**/ws/**", overrule_the_network)
    page.reload()
    draw(page, "cloud")
    expect(page.locator(".tag")).to_have_attribute("title", "By its shape alone: bush")
    draw(page, "star", 600, 400)
    labelled(page)
    expect(names(page)).to_have_text(["cloud", "star"])
    expect(page.locator("[data-part=tags] s")).to_have_text(["bush", ""])


def test_erasing_moving_and_deleting_are_undone_and_redone_without_touching_raw_points(page, stack, scene):
    manual(page)
    drag(page, [(100, 100), (300, 100)])
    drag(page, [(100, 200), (300, 200)])
    saved(page)
    raw = [stroke.points for stroke in stored(stack, scene)]

    page.keyboard.press("e")
    drag(page, [(200, 60), (200, 140)])  # a quick swipe, with no point on the stroke
    wait_for_ink(page, 200, 100, present=False)
    page.keyboard.press("v")
    drag(page, [(200, 200), (220, 260), (250, 350)])
    wait_for_ink(page, 340, 350)
    wait_for_ink(page, 200, 200, present=False)
    page.keyboard.press("Delete")
    wait_for_ink(page, 340, 350, present=False)
    saved(page)
    assert [(stroke.state, stroke.dy > 0) for stroke in stored(stack, scene)] == [("erased", False), ("erased", True)]

    for _ in range(4):
        page.keyboard.press("Control+z")
    saved(page)
    assert [(stroke.state, stroke.dy) for stroke in stored(stack, scene)] == [("drawn", 0), ("undone", 0)]
    page.get_by_role("button", name="Redo").click()
    wait_for_ink(page, 200, 200)
    wait_for_ink(page, 200, 100)
    saved(page)
    assert all((stroke.points == points).all() for stroke, points in zip(stored(stack, scene), raw, strict=True))


def test_manual_objects_end_when_told_and_an_earlier_one_takes_more_strokes(page, stack, scene):
    manual(page)
    drag(page, [(100, 100), (200, 120)])
    page.reload()  # neither the mode nor the object ends here
    drag(page, [(700, 500), (800, 520)])
    page.keyboard.press("Enter")
    drag(page, [(400, 300), (420, 380)])
    page.keyboard.press("Control+z")  # a false start does not reopen the object before
    drag(page, [(400, 300), (450, 380)])
    page.keyboard.press("[")
    choose(page, "Add strokes", menu="This object")
    drag(page, [(100, 500), (200, 520)])
    saved(page)
    assert groups(stack, scene) == [0, 0, 1, 2, 0]


def test_one_loop_merges_and_one_loop_splits_and_the_result_stays(page, stack, scene):
    draw(page, "cloud", 60, 60)
    drawing.label(page, "cloud")
    draw(page, "star", 400, 80)
    labelled(page)
    drawing.loop(page, 20, 30, 620, 300, button="right")
    expect(names(page)).to_have_text(["cloud"])
    saved(page)
    assert groups(stack, scene) == [0, 0]

    draw(page, "person", 400, 400, 200)
    labelled(page)
    choose(page, "Split or merge")
    drawing.loop(page, 460, 380, 540, 462)  # the head
    draw(page, "star", 720, 80)  # the pen is back
    labelled(page)
    assert groups(stack, scene) == [0, 0, 1, 2, 2, 2, 2, 2, None]
    expect(names(page)).to_have_count(4)


def test_objects_are_split_joined_and_moved_from_the_keyboard(page, stack, scene):
    manual(page)
    for y in (100, 150, 200):
        drag(page, [(100, y), (300, y)])
    page.keyboard.press("s")
    page.evaluate("addEventListener('keydown', event => (window.swallowed ||= event.defaultPrevented))")
    page.keyboard.press("Alt+ArrowRight")
    assert page.evaluate("swallowed") is False
    page.keyboard.press("ArrowDown")
    wait_for_ink(page, 200, 208)
    saved(page)
    assert groups(stack, scene) == [0, 0, 1]
    page.keyboard.press("m")
    saved(page)
    assert groups(stack, scene) == [0, 0, 0]


def test_the_page_says_why_a_label_fits_and_what_belongs_in_a_place(page, scene):
    manual(page)
    draw(page, "table", 300, 300, 300)
    drawing.label(page, "table")
    draw(page, "chair", 580, 300, 240)
    drawing.label(page, "chair")
    page.get_by_role("button", name="Why this label?").click()
    reason = page.locator("[data-part=reasons] li").filter(has_text="table").first
    expect(reason).not_to_contain_text("×")
    reason.hover()
    expect(page.locator("[data-part=neighbour]")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Why this label?")).to_have_attribute("aria-pressed", "false")

    choose(page, "What belongs here?")
    drag(page, [(400, 300), (470, 372)])
    expect(page.get_by_role("list", name="Suggestions").get_by_role("listitem")).to_have_count(5)
    expect(names(page)).to_have_count(2)
    draw(page, "cup", 400, 300, 70)
    expect(page.locator("[data-part=suggestion-box]")).to_be_hidden()
    expect(names(page)).to_have_count(3)


@pytest.mark.parametrize(("scale", "offset"), [(0.001, 0), (1000, 1e10)])
def test_an_opened_file_fills_the_view_at_any_scale_and_can_be_drawn_on(page, scene, scale, offset):
    house = [stroke.T.tolist() for stroke in shapes.house(offset, -offset, 200 * scale)]
    open_file(page, "house.json", json.dumps({"scene_id": "far", "objects": [{"strokes": house}]}))
    expect(names(page)).to_have_text(["house"])
    box, stage = page.locator("[data-part=selection]").bounding_box(), page.locator("[data-part=stage]").bounding_box()
    assert 0.7 < box["height"] / stage["height"] < 1
    wait_for_ink(page, box["x"] - stage["x"] + box["width"] / 2, box["y"] - stage["y"] + 10)
    draw(page, "star", 15, 30, 110)
    labelled(page)
    expect(names(page)).to_have_text(["house", "star"])


def test_a_downloaded_scene_opens_again(page, scene):
    open_file(page, "two.json", json.dumps(scene_to_dict(shapes.scene("house", "tree"))))
    draw(page, "star", 200, 20, 90)
    drawing.label(page, "star")
    with page.expect_download() as download:
        choose(page, "SVG", "link")
    open_file(page, "again.svg", download.value.path().read_text())
    expect(names(page)).to_have_text(["house", "tree", "star"])


def test_the_gallery_reopens_and_deletes_a_scene(page, stack, scene, axe):
    drawing.draw_labelled(page, "umbrella")
    saved(page)
    page.get_by_role("link", name="My scenes").click()
    card = page.locator(".gallery li").first
    page.wait_for_function("() => document.querySelector('.thumb').naturalWidth > 0")
    assert axe(page) == []
    card.get_by_role("link", name="umbrella").click()
    assert drawing.ready(page) == scene
    page.go_back()
    card.get_by_role("button", name="Delete").click()
    card.get_by_role("button", name="Delete scene").click()
    expect(page.get_by_text("The scene was deleted.")).to_be_visible()
    assert stored(stack, scene) == []


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_the_editor_and_its_dialogs_are_accessible(page, scene, axe, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    drawing.draw_labelled(page, "cloud", size=80)
    draw(page, "star", 200, 200, 100)
    labelled(page)
    page.keyboard.press("w")
    assert axe(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") == width
    for key, name in (("?", "Help and shortcuts"), ("/", "Choose a label")):
        page.keyboard.press(key)
        expect(page.get_by_role("dialog", name=name)).to_be_visible()
        assert axe(page) == []
        page.keyboard.press("Escape")
    for menu in ("More", "This object"):
        page.get_by_role("button", name=menu, exact=True).click()
        assert axe(page) == []
        page.keyboard.press("Escape")

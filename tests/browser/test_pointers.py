"""Mice, fingers and pens, on screens of every kind."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from tests import shapes
from tests.browser import drawing
from tests.browser.drawing import corner, drag, draw, labelled, names, saved, stored, wait_for_ink

PHONE = {"viewport": {"width": 390, "height": 640}, "has_touch": True, "is_mobile": True, "device_scale_factor": 2}


class Hands:
    """Real touch and pen input, which the browser may also take for scrolling."""

    def __init__(self, page):
        self.page = page
        self.session = page.context.new_cdp_session(page)

    def touch(self, phase, *places, radius=8):
        points = [
            {"x": x, "y": y, "id": index, "radiusX": radius, "radiusY": radius}
            for index, (x, y) in enumerate((corner(self.page) + place).tolist() for place in places)
        ]
        self.session.send("Input.dispatchTouchEvent", {"type": f"touch{phase}", "touchPoints": points})

    def swipe(self, points, **options):
        self.touch("Start", points[0], **options)
        for point in points[1:]:
            self.touch("Move", point, **options)
        self.touch("End")

    def pen(self, phase, place, force=0.5):
        x, y = (corner(self.page) + place).tolist()
        event = {"x": x, "y": y, "button": "left", "buttons": int(phase != "Released"), "force": force}
        self.session.send("Input.dispatchMouseEvent", event | {"type": f"mouse{phase}", "pointerType": "pen"})


@pytest.fixture
def phone(new_page, stack):
    page = new_page(**PHONE)
    page.goto(stack.link)
    return page


def on_stage(page, stroke):
    """A stored stroke's points in CSS pixels, while the view has not been moved."""
    return stroke.points[:, :2] * page.locator("[data-part=stage]").bounding_box()["width"] / 1200


@pytest.mark.parametrize(
    ("width", "height", "ratio", "scroll"), [(1280, 800, 1, 0), (853, 533, 1.5, 0), (390, 500, 3, 50)]
)
def test_ink_lands_under_the_pointer_and_coordinates_do_not_depend_on_the_screen(
    new_page, stack, width, height, ratio, scroll
):
    page = new_page(viewport={"width": width, "height": height}, device_scale_factor=ratio)
    page.goto(stack.link)
    scene = drawing.new_scene(page)
    page.evaluate("document.documentElement.style.cssText = 'height: 200vh; overflow: auto'")  # as a longer page is
    assert page.evaluate("y => (scrollTo(0, y), scrollY)", scroll) == scroll
    points = np.array([(0.25, 0.2), (0.75, 0.4)]) * page.locator("[data-part=stage]").bounding_box()["width"]
    drag(page, points)
    wait_for_ink(page, *points.mean(0))
    wait_for_ink(page, *points.mean(0) + np.array([0, 8]), present=False)
    ink = page.locator("[data-part=ink]")
    assert ink.evaluate("ink => Math.round(100 * ink.width / ink.clientWidth)") == 100 * ratio
    saved(page)
    assert stored(stack, scene)[0].points[:, :2] == pytest.approx(np.array([[300, 240], [900, 480]]), abs=0.5)


def test_the_drawing_stays_when_the_address_bar_goes_and_the_phone_turns_and_turns_back(phone):
    drawing.new_scene(phone)
    Hands(phone).swipe([(40, 100), (180, 240), (320, 380)])
    phone.set_viewport_size({"width": 390, "height": 700})
    wait_for_ink(phone, 300, 360)
    selection = phone.locator("[data-part=selection]")
    upright = selection.bounding_box()
    phone.set_viewport_size({"width": 844, "height": 390})
    ink = phone.locator("[data-part=ink]").element_handle()
    phone.wait_for_function("ink => ink.width > 900 && !ink.style.transform", arg=ink)
    box, stage = selection.bounding_box(), phone.locator("[data-part=stage]").bounding_box()
    assert stage["y"] < box["y"] < box["y"] + box["height"] < stage["y"] + stage["height"] <= 390
    wait_for_ink(phone, box["x"] - stage["x"] + box["width"] / 2, box["y"] - stage["y"] + box["height"] / 2)
    phone.set_viewport_size({"width": 390, "height": 700})
    wait_for_ink(phone, 300, 360)
    assert selection.bounding_box() == upright


def test_a_finger_draws_without_panning_the_page_and_other_pages_still_scroll(phone, stack):
    scene, hands = drawing.new_scene(phone), Hands(phone)
    hands.swipe([(200, y) for y in range(300, 50, -50)])
    wait_for_ink(phone, 200, 120)
    assert phone.evaluate("scrollY") == 0
    saved(phone)
    assert [stroke.pointer for stroke in stored(stack, scene)] == ["touch"]
    phone.goto("/studies/new/?preset=blank")
    hands.session.send("Input.synthesizeScrollGesture", {"x": 8, "y": 450, "yDistance": -200})
    phone.wait_for_function("() => scrollY > 0")


def test_a_tap_that_slides_on_a_tag_or_closes_a_menu_changes_nothing(phone, stack):
    scene, hands = drawing.new_scene(phone), Hands(phone)
    hands.swipe([(100, 250), (200, 250), (300, 300)])
    labelled(phone)
    tag = phone.locator(".tag")
    for tool, slide in (("p", 6), ("p", 10), ("v", 10)):
        phone.keyboard.press("Escape")
        phone.keyboard.press(tool)
        expect(tag).to_have_attribute("aria-pressed", "false")
        box = tag.bounding_box()
        place = np.array([box["x"] + 20, box["y"] + 20]) - corner(phone)
        hands.swipe([place, place + np.array([slide, 0])])
        expect(tag).to_have_attribute("aria-pressed", "true")
    phone.keyboard.press("p")
    phone.get_by_role("button", name="This object", exact=True).click()
    hands.swipe([(30, 120)])
    expect(phone.get_by_role("button", name="Delete")).to_be_hidden()
    saved(phone)
    assert [stroke.dx for stroke in stored(stack, scene)] == [0]


def test_two_fingers_zoom_and_draw_nothing(phone, stack):
    scene, hands = drawing.new_scene(phone), Hands(phone)
    hands.swipe([(100, 150), (200, 150), (300, 150)])
    hands.touch("Start", (160, 200), (240, 200))
    hands.touch("Move", (120, 200), (280, 200))
    hands.touch("End")
    wait_for_ink(phone, 30, 100)
    saved(phone)
    assert len(stored(stack, scene)) == 1


def test_letting_go_outside_the_canvas_ends_the_stroke_there(page, stack):
    scene = drawing.new_scene(page)
    drag(page, [(300, 200), (300, 20), (300, -70)])
    page.mouse.move(*(corner(page) + np.array([500, 300])).tolist(), steps=3)
    saved(page)
    (stroke,) = stored(stack, scene)
    assert on_stage(page, stroke) == pytest.approx(np.array([(300, 200), (300, 20), (300, -70)]), abs=0.5)


def test_a_cancelled_touch_ends_its_stroke_and_the_next_starts_another(phone, stack):
    scene, hands = drawing.new_scene(phone), Hands(phone)
    hands.touch("Start", (100, 100))
    hands.touch("Move", (200, 100))
    hands.touch("Cancel")
    hands.swipe([(100, 250), (200, 250)])
    saved(phone)
    lines = np.array([on_stage(phone, stroke) for stroke in stored(stack, scene)])
    assert lines == pytest.approx(np.array([[(100, 100), (200, 100)], [(100, 250), (200, 250)]]), abs=0.5)


def test_a_palm_draws_nothing_before_during_or_after_the_pen(phone, stack):
    scene, hands = drawing.new_scene(phone), Hands(phone)
    hands.swipe([(300, 300), (320, 320)], radius=60)
    hands.touch("Start", (250, 250))
    hands.touch("Move", (280, 280))
    hands.pen("Pressed", (50, 90), force=0.25)
    hands.touch("Move", (300, 250))
    hands.pen("Moved", (150, 80), force=0.75)
    hands.pen("Released", (150, 80))
    hands.touch("End")
    hands.swipe([(250, 250), (300, 300)])
    saved(phone)
    (stroke,) = stored(stack, scene)
    assert (stroke.pointer, stroke.points[:, 3].tolist()) == ("pen", [0.25, 0.75])

    drawing.switch_off(phone, "Pen only")
    hands.swipe([(250, 250), (300, 300)])
    saved(phone)
    assert [stroke.pointer for stroke in stored(stack, scene)] == ["pen", "touch"]


def test_quick_pen_strokes_are_all_kept_and_touches_are_claimed_from_the_system(phone, stack):
    scene, hands = drawing.new_scene(phone), Hands(phone)
    for x in range(100, 160, 10):
        hands.pen("Pressed", (x, 100))
        hands.pen("Released", (x + 3, 115))
    phone.evaluate("""() => {
        window.claimed = {};
        for (const type of ["touchstart", "touchmove"]) addEventListener(type, e => claimed[type] = e.defaultPrevented);
    }""")
    hands.swipe([(200, 200), (260, 260)])
    saved(phone)
    assert len(stored(stack, scene)) == 6
    assert phone.evaluate("claimed") == {"touchstart": True, "touchmove": True}  # what keeps iPadOS's Scribble away


def test_a_tap_makes_a_dot_that_survives_reload_recognition_and_download(page):
    scene = drawing.new_scene(page)
    drag(page, [(235, 235)])
    saved(page)
    page.reload()
    wait_for_ink(page, 235, 235)
    expect(page.locator("[data-part=guesses] button")).to_have_count(5)
    page.keyboard.press("1")
    with page.expect_download() as download:
        drawing.choose(page, "JSON", "link")
    ((x, y, _),) = json.loads(download.value.path().read_text())["objects"][0]["strokes"]
    assert len(x) == len(y) == 1
    assert "h0" in page.request.get(f"/scenes/{scene}/thumbnail").text()


def test_a_shape_gets_the_same_label_small_large_in_a_corner_or_densely_sampled(page):
    def label_of(strokes):
        drawing.new_scene(page)
        for stroke in strokes:
            drag(page, stroke)
        labelled(page)
        return names(page).all_inner_texts()

    (star,) = shapes.star(300, 200, 200)
    dense = np.column_stack([np.interp(np.linspace(0, 5, 61), range(6), axis) for axis in star.T])
    for strokes in (shapes.star(400, 300, 30), shapes.star(150, 20, 620), shapes.star(830, 570, 100), [dense]):
        assert label_of(strokes) == ["star"]


def test_ink_lands_under_the_pointer_after_zooming_and_panning(page):
    drawing.new_scene(page)
    draw(page, "star", 370, 240, 200)
    drawing.choose(page, "Zoom in")
    page.keyboard.press("Escape")  # the menu stays open for further zooming
    page.keyboard.down("Space")
    drag(page, [(100, 100), (150, 130), (200, 160)])
    page.keyboard.up("Space")
    drag(page, [(50, 500), (150, 600)])
    wait_for_ink(page, 100, 550)
    centre = np.array([page.locator("[data-part=stage]").bounding_box()[side] / 2 for side in ("width", "height")])
    wait_for_ink(page, *(shapes.star(370, 240, 200)[0][1] - centre) * 1.25 + centre + (100, 60))
    wait_for_ink(page, 150, 130, present=False)

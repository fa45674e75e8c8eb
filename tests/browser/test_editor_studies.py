"""What timed, prompted and children's studies ask of the editor."""

import re

import pytest
from playwright.sync_api import expect

from scenes.points import TIME
from tests.browser import drawing
from tests.browser.drawing import drag, draw, names, saved, stored, stored_labels
from tests.browser.studies import plain_study
from tests.stack import wait_for

HIDE_EDITOR = """new MutationObserver((_, observer) => {
    const box = document.querySelector(".whole-window");
    if (box) (box.hidden = true), observer.disconnect();
}).observe(document, { childList: true, subtree: true })"""


@pytest.fixture
def guest(new_page):
    return new_page(has_touch=True)


@pytest.fixture
def network(guest):
    return drawing.Network(guest)


@pytest.fixture
def trial(page, guest, network, stack):
    """Gives a participant's scene these rules, and returns its id. The page stays on show when it is finished."""
    guest.goto(plain_study(page)[1])
    guest.get_by_role("button", name="I agree").click()
    scene = drawing.ready(guest)
    guest.posts = []
    action = guest.locator("[data-part=submit-form]").get_attribute("action")
    guest.route(f"**{action}", lambda route: (guest.posts.append(route.request), route.fulfill(status=204)))

    def with_rules(**rules):
        drawing.set_rules(stack, scene, **rules)
        guest.reload()
        return scene

    return with_rules


def clock(page, state):
    expect(page.locator(".editor")).to_have_attribute("data-clock", state)


def finished(page):
    wait_for(lambda: page.wait_for_timeout(50) or page.posts, 30)


def outcome(stack, scene):
    """Whether it timed out, and its deadline on the strokes' clock."""
    columns = "timed_out AND submitted_at = deadline, extract(epoch FROM deadline - created_at)::float * 1000"
    return stack.sql(f"SELECT {columns} FROM scenes_scene WHERE id = %s", scene)[0]


def test_running_out_cuts_the_stroke_and_submits_it_unlabelled(guest, stack, trial):
    scene = trial(seconds=4, min_objects=3)
    clock(guest, "running")
    guest.mouse.move(300, 300)
    guest.mouse.down()
    guest.mouse.move(400, 300)
    clock(guest, "up")
    guest.mouse.move(500, 300)
    guest.mouse.up()
    expect(guest.get_by_text("Time is up.")).to_be_visible()
    finished(guest)
    timed_out, deadline = outcome(stack, scene)
    [stroke] = stored(stack, scene)
    assert timed_out and len(stroke.points) == 2 and stroke.points[-1, TIME] <= deadline
    assert len(guest.posts) == 1


def test_neither_a_reload_nor_the_devices_clock_gives_time_and_ink_drawn_offline_is_kept(guest, network, stack, trial):
    scene = trial(seconds=600, one_object=True)
    clock(guest, "running")
    saved(guest)
    earlier = ", ".join(f"{column} = {column} - '5 min'::interval" for column in ("created_at", "deadline"))
    stack.sql(f"UPDATE scenes_scene SET {earlier} WHERE id = %s", scene)
    guest.add_init_script("{ const now = Date.now; Date.now = () => now() - 3600_000; }")
    guest.reload()
    expect(guest.get_by_role("timer")).to_have_text(re.compile(r"^(5:00|4:\d\d)$"))
    saved(guest)
    network.cut()
    drag(guest, [(100, 200), (300, 200)])
    closed = "deadline = now(), submitted_at = now(), awaits_page = true, revision = revision + 1"
    stack.sql(f"UPDATE scenes_scene SET {closed} WHERE id = %s", scene)
    network.mend()
    finished(guest)
    assert stack.sql("SELECT late FROM scenes_stroke WHERE scene_id = %s", scene) == [(True,)]
    assert stack.sql("SELECT timed_out, awaits_page FROM scenes_scene WHERE id = %s", scene) == [(True, False)]


def test_the_clock_waits_until_the_canvas_and_its_underlay_are_on_show(guest, stack, trial):
    held = []
    guest.route("**/icon.svg?underlay", lambda route: held.append(route))
    guest.add_init_script(HIDE_EDITOR)
    drawing.set_rules(stack, scene := drawing.ready(guest), seconds=600, underlay="/static/images/icon.svg?underlay")
    guest.reload(wait_until="domcontentloaded")
    saved(guest)
    guest.locator(".whole-window").evaluate("box => box.hidden = false")
    expect(guest.get_by_text("Get ready…")).to_be_visible()
    drag(guest, [(100, 200), (300, 200)])
    assert (outcome(stack, scene)[1], stored(stack, scene)) == (None, [])
    held[0].continue_()
    clock(guest, "running")

    for zoom in ("Shift", "-"):
        guest.keyboard.press(zoom)
        guest.evaluate("new Promise(requestAnimationFrame)")
        box = guest.locator("[data-part=underlay]").bounding_box()
        left, top = (box["x"], box["y"]) - drawing.corner(guest)
        drag(guest, [(left + box["width"] * share, top + box["height"] * share) for share in (0.25, 0.5)])
    saved(guest)
    assert [stroke.points[:, :2].ravel().tolist() for stroke in stored(stack, scene)] == [
        pytest.approx([300, 200, 600, 400], abs=2)
    ] * 2


def test_tools_that_are_not_allowed_are_neither_shown_nor_reached_by_keys(guest, stack, trial):
    scene = trial(tools=[], labelling="off", min_objects=3)
    draw(guest, "star")
    for key in ("Control+z", "Delete", "ArrowLeft", "/", "e"):
        guest.keyboard.press(key)
    drag(guest, [(60, 160), (260, 160)])
    expect(guest.locator(".toolbar button")).to_have_count(2)
    expect(names(guest)).to_have_count(0)
    guest.locator("[data-part=submit]").click()
    finished(guest)
    assert [(stroke.state, stroke.dx) for stroke in stored(stack, scene)] == [("drawn", 0)] * 2


def test_a_child_has_pen_undo_and_done_and_a_dot_is_not_enough(guest, stack, trial, axe):
    scene = trial(children=True, prompt="house", min_ink=100, seconds=600)
    clock(guest, "running")
    guest.touchscreen.tap(400, 400)
    buttons = guest.locator(".editor :is(button, a):visible")
    assert [min(each.bounding_box()["width"], each.bounding_box()["height"]) >= 64 for each in buttons.all()] == [
        True
    ] * 3
    guest.locator("[data-part=submit]").tap()
    expect(guest.get_by_role("alert")).to_contain_text("a little more")
    guest.get_by_role("button", name="Undo").tap()
    guest.keyboard.press("?")
    draw(guest, "house")
    assert axe(guest) == []
    guest.locator("[data-part=submit]").tap()
    finished(guest)
    assert stored(stack, scene)[0].state == "undone"
    assert stored_labels(stack, scene) == [("house", "prompt")]


def test_display_names_show_on_tags_guesses_reasons_and_in_the_search(guest, stack, trial):
    shown = {"star": "Stern", "cloud": "云", "apple": "<b>Äpfel"}
    scene = trial(vocabulary=list(shown), display_names=shown, live_labels=True, own_labels=False, seconds=600)
    clock(guest, "running")
    draw(guest, "star")
    expect(names(guest)).to_have_text(["Stern"])
    expect(guest.locator("[data-part=guesses] .name").first).to_have_text("Stern")
    guest.keyboard.press("w")
    expect(guest.locator("[data-part=reasons] li").first).to_have_text("Its shape speaks for “Stern”.")
    guest.keyboard.press("/")
    expect(guest.get_by_role("option")).to_have_text(["<b>Äpfel", "Stern", "云"])
    guest.get_by_role("combobox").fill("Wolke")
    expect(guest.get_by_role("option")).to_have_count(0)
    guest.get_by_role("combobox").fill("云")
    guest.keyboard.press("Enter")
    expect(names(guest)).to_have_text(["云"])
    saved(guest)
    assert stored_labels(stack, scene) == [("cloud", "search")]


def test_enter_takes_the_category_that_a_word_means_and_ones_own_word_is_offered_beside_it(page, stack, axe):
    scene = drawing.new_scene(page)
    draw(page, "star")
    meant = {
        "man": "person",
        "bike": "bicycle",
        "tv": "television",
        "sofa": "couch",
        "trees": "tree",
        "Grumpy Gnu": "grumpy gnu",
    }
    for typed, label in meant.items():
        page.keyboard.press("/")
        page.get_by_role("combobox").fill(typed)
        page.keyboard.press("Enter")
        expect(names(page)).to_have_text([label])
    page.keyboard.press("/")
    page.get_by_role("combobox").fill("man")
    assert axe(page) == []
    page.get_by_role("option", name="Use my own word: “man”").click()
    saved(page)
    drawing.labelled(page)
    assert stored_labels(stack, scene) == [("man", "own")]

"""Nothing drawn is lost, whatever happens to the link, the page or the server."""

import socket

import numpy as np
import pytest
from playwright.sync_api import expect

from ink import limits
from tests.browser import drawing
from tests.browser.drawing import Network, drag, draw, names, saved, stored, wait_for_ink
from tests.stack import Stack, wait_for


@pytest.fixture
def network(page):
    return Network(page)


@pytest.fixture
def scene(page, network):
    return drawing.new_scene(page)


def line(page, y):
    drag(page, [(100, y), (300, y)])


def heights(stack, scene):
    """The drawn strokes of `line`, as their ranks from the top, in stored order."""
    tops = [stroke.points[0, 1] for stroke in stored(stack, scene) if stroke.state == "drawn"]
    return [sorted(tops).index(top) for top in tops]


def test_work_done_offline_shows_as_unsaved_survives_a_reload_and_is_saved_once(page, stack, network, scene):
    line(page, 100)
    saved(page)
    network.cut()
    line(page, 200)
    line(page, 300)
    drawing.label(page, "fence")
    expect(page.locator("[data-part=save-status]")).to_have_text("Offline: 3 changes unsaved")

    page.reload()
    wait_for_ink(page, 200, 300)
    expect(names(page).last).to_have_text("fence")
    line(page, 400)
    expect(page.locator("[data-part=save-status]")).to_have_text("Offline: 4 changes unsaved")
    assert heights(stack, scene) == [0]

    network.mend()
    saved(page)
    assert heights(stack, scene) == [0, 1, 2, 3]
    assert drawing.stored_labels(stack, scene) == [("fence", "search")]
    assert page.evaluate("localStorage.length") == 0


def test_a_silent_link_is_noticed_and_an_edit_whose_answer_was_lost_is_applied_once(page, stack, network, scene):
    line(page, 100)
    saved(page)
    network.answers = False
    page.keyboard.press("ArrowDown")
    expect(page.locator("[data-part=save-status]")).to_have_text("Offline: 1 change unsaved")
    (moved,) = stored(stack, scene)
    network.cut()
    network.mend()
    saved(page)
    wait_for_ink(page, 200, 108)
    assert stored(stack, scene)[0].dy == moved.dy > 0


def test_any_later_page_saves_what_an_earlier_one_left(page, stack, network, scene):
    network.cut()
    line(page, 100)
    page.goto("/scenes/")
    assert stored(stack, scene) == []
    network.mend()
    page.wait_for_function("() => localStorage.length === 0")
    assert heights(stack, scene) == [0]


def test_an_old_tab_that_wakes_overwrites_nothing(page, stack, new_page, network, scene):
    line(page, 100)
    saved(page)
    network.cut()
    other = new_page()
    other.goto(stack.link)
    other.goto(page.url)
    line(other, 200)
    saved(other)
    line(page, 300)
    network.mend()
    for tab in (page, other):
        for y in (100, 200, 300):
            wait_for_ink(tab, 200, y)
    assert heights(stack, scene) == [0, 1, 2]


def test_two_offline_tabs_of_one_browser_keep_each_others_edits(page, stack, network, scene):
    network.cut()
    line(page, 100)
    tab = page.context.new_page()
    tab.goto(page.url)
    line(tab, 200)
    line(page, 300)
    page.close()
    tab.reload()
    network.mend()
    saved(tab)
    assert sorted(heights(stack, scene)) == [0, 1, 2]


def test_drawing_goes_on_while_labels_are_paused_and_they_return_by_themselves(page, stack, scene):
    workers = [stack.process("live worker")]
    workers += workers[0].children(recursive=True)
    try:
        for worker in workers:
            worker.suspend()
        draw(page, "star")
        saved(page)
        expect(page.get_by_text("Labels are paused")).to_be_visible()
        expect(names(page)).to_have_text(["No label"])
        assert len(stored(stack, scene)) == 1
    finally:
        for worker in workers:
            worker.resume()
    expect(names(page)).to_have_text(["star"])
    expect(page.get_by_text("Labels are paused")).to_be_hidden()


@pytest.fixture
def lab(tmp_path):
    """A server that goes by a name, with no TLS."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    with Stack(tmp_path, "--port", port, SKETCHWEB_PUBLIC_URL=f"http://lab.test:{port}") as running:
        yield running


def test_everything_works_on_plain_http(new_page, lab):
    page = new_page(base_url=lab.url)
    page.goto(lab.link)
    scene = drawing.new_scene(page)
    assert page.evaluate("[isSecureContext, 'randomUUID' in crypto]") == [False, False]
    draw(page, "star")
    expect(names(page)).to_have_text(["star"])
    page.keyboard.press("1")
    saved(page)
    assert drawing.stored_labels(lab, scene) == [("star", "key")]


def test_a_refused_edit_is_taken_back_with_its_reason_and_later_ones_go_on(page, stack, scene):
    line(page, 100)
    saved(page)
    drawing.set_rules(stack, scene, vocabulary=["cat"])
    drawing.label(page, "dog")
    expect(page.get_by_role("alert")).to_contain_text("That is not one of this scene's labels")
    expect(page.locator("[data-part=tags] .ink")).to_have_count(0)
    line(page, 200)
    saved(page)
    assert heights(stack, scene) == [0, 1]


def test_saving_goes_on_after_the_server_returns_to_an_earlier_state(page, stack, network, scene):
    line(page, 100)
    saved(page)
    network.cut()
    line(page, 200)
    stack.sql("DELETE FROM scenes_stroke WHERE scene_id = %s", scene)
    stack.sql("UPDATE scenes_scene SET clients = '{}', revision = 0, stroke_count = 0 WHERE id = %s", scene)
    network.mend()
    saved(page)
    line(page, 300)
    saved(page)
    assert heights(stack, scene) == [0, 1]
    wait_for_ink(page, 200, 100, present=False)


def test_with_no_room_in_storage_the_page_asks_to_stay_open_and_still_saves(page, stack, network, scene):
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') } }")
    network.cut()
    line(page, 100)
    expect(page.locator("[data-part=save-status]")).to_contain_text("Keep this page open")
    network.mend()
    saved(page)
    assert heights(stack, scene) == [0]


def test_a_stroke_past_the_limit_goes_on_as_another(page, stack, scene):
    points = limits.POINTS_PER_STROKE + 100
    page.locator("[data-part=stage]").evaluate(
        """(stage, points) => {
            const fire = (type, i) => stage.dispatchEvent(new PointerEvent(type, {
                bubbles: true, pointerType: "pen", clientX: 100 + i % 500, clientY: 200 + i / 100}));
            fire("pointerdown", 0);
            for (let i = 1; i < points; i++) fire("pointermove", i);
            fire("pointerup", points - 1);
        }""",
        points,
    )
    saved(page)
    first, second = (stroke.points for stroke in stored(stack, scene))
    assert (len(first), len(second)) == (limits.POINTS_PER_STROKE, 101)
    assert (first[-1, :2] == second[0, :2]).all()


def test_a_full_scene_says_so_before_a_stroke_is_drawn(page, stack, scene):
    line(page, 100)
    saved(page)
    erased_copies = """
        INSERT INTO scenes_stroke (scene_id, key, number, object_key, points, pointer, dx, dy, state)
        SELECT scene_id, n, n, '', points, pointer, 0, 0, 'erased' FROM scenes_stroke, generate_series(1, %s) AS n
        WHERE scene_id = %s"""
    stack.sql(erased_copies, limits.STROKES_PER_SCENE - 2, scene)
    stack.sql("UPDATE scenes_scene SET stroke_count = %s WHERE id = %s", limits.STROKES_PER_SCENE - 1, scene)
    page.reload()
    line(page, 200)
    line(page, 300)
    expect(page.get_by_role("alert")).to_contain_text("This scene is full")
    saved(page)
    assert heights(stack, scene) == [0, 1]


def test_leaving_by_a_form_waits_until_everything_is_saved(page, stack, network, scene):
    network.cut()
    line(page, 100)
    page.get_by_role("button", name="New scene").click()
    expect(page.get_by_text("Waiting until the drawing is saved")).to_be_visible()
    with page.expect_navigation():
        network.mend()
    assert drawing.ready(page) != scene
    assert heights(stack, scene) == [0]


def test_leaving_while_offline_keeps_the_drawing_on_screen(page, network, scene):
    drawing.saved(page)
    network.cut()
    page.context.set_offline(True)
    expect(page.locator("[data-part=save-status]")).to_contain_text("offline")
    page.get_by_role("button", name="New scene").click()
    expect(page.get_by_text("You are offline")).to_be_visible()
    assert drawing.ready(page) == scene


def test_drawing_again_calls_off_a_form_that_was_waiting(page, stack, network, scene):
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    network.cut()
    line(page, 100)
    page.get_by_role("button", name="New scene").click()
    page.mouse.move(400, 400)
    page.mouse.down()
    expect(page.get_by_text("Waiting until the drawing is saved")).to_be_hidden()
    network.mend()
    saved(page)
    page.mouse.move(500, 400)
    page.mouse.up()
    saved(page)
    assert (posts, heights(stack, scene)) == ([], [0, 1])


def test_after_signing_out_the_page_says_so_and_leads_back(page, network, scene):
    line(page, 100)
    network.forbid()
    expect(page.get_by_role("heading", name="You were signed out")).to_be_visible()
    expect(page.locator(".editor")).not_to_contain_text("Finished", use_inner_text=True)
    page.get_by_role("link", name="Sign in and return here").click()
    expect(page.locator("[name=next]")).to_have_value(f"/scenes/{scene}")


def test_a_scene_deleted_elsewhere_stops_taking_strokes(page, stack, scene):
    line(page, 100)
    saved(page)
    gallery = page.context.new_page()
    gallery.goto("/scenes/")
    gallery.get_by_role("button", name="Delete").first.click()
    gallery.get_by_role("button", name="Delete scene").click()
    wait_for(lambda: not stored(stack, scene))
    line(page, 200)
    expect(page.locator("[data-part=save-status]")).to_contain_text("the scene is gone")
    expect(page.get_by_role("button", name="Pen", exact=True)).to_be_disabled()
    expect(page.get_by_role("heading", name="This scene was deleted")).to_be_visible()
    page.get_by_role("link", name="Start a new scene").click()
    saved(page)
    assert drawing.ready(page) != scene


def test_unsent_edits_outlast_a_closed_socket_unless_the_scene_was_deleted(page, network, scene):
    drawing.manual(page)
    network.cut()
    line(page, 100)
    network.forbid()
    expect(page.locator("[data-part=save-status]")).to_contain_text("1 change unsaved: you were signed out")
    assert page.evaluate("localStorage.length") == 2
    network.forbid("deleted")
    page.goto("/scenes/")
    page.wait_for_function("() => localStorage.length === 0")


def test_after_random_edits_and_breaks_the_page_shows_what_a_fresh_one_does(page, stack, network, scene):
    random = np.random.default_rng(4)
    drawing.manual(page)
    for _ in range(70):
        key = random.choice([*"ppppevg", *"nsm[a", "Control+z", "Control+z", "Control+y", "Delete", "cut", "mend"])
        if key in ("cut", "mend"):
            getattr(network, key)()
            continue
        page.locator("[data-part=stage]").press(key)
        if key in "pevg":
            drag(page, random.uniform(60, 420, (4, 2)))
    network.mend()
    saved(page)
    drawing.labelled(page)
    fresh = page.context.new_page()
    fresh.goto(page.url)
    drawing.labelled(fresh)

    assert len(heights(stack, scene)) > 3
    assert names(fresh).all_text_contents() == names(page).all_text_contents()
    opacity = "ink => [...ink.getContext('2d').getImageData(0, 0, 500, 500).data.filter((_, i) => i % 4 === 3)].join()"
    shown, expected = (
        np.array(tab.locator("[data-part=ink]").evaluate(opacity).split(","), int) for tab in (page, fresh)
    )
    assert expected.any() and np.abs(shown - expected).max() < 128

"""The main paths in Firefox: drawing, labelling, undo, saving, and taking part in a study."""

import numpy as np
import pytest

from tests.browser.drawing import stored, stored_labels
from tests.browser.firefox import Firefox, Link
from tests.browser.studies import plain_study


@pytest.fixture(scope="module")
def running():
    with Firefox() as browser:
        yield browser


@pytest.fixture
def firefox(running):
    """Signed out. An uncaught error fails the test."""
    running.faults.clear()
    yield running
    running.delete_all_cookies()
    running.get("about:blank")
    assert running.faults == []


@pytest.fixture
def link(stack):
    with Link(stack.url) as relay:
        yield relay
        relay.shutdown()
        relay.cut()


@pytest.fixture
def scene(firefox, stack, link):
    firefox.get(stack.link.replace(stack.url, link.url))
    return firefox.scene()


def line(firefox, y):
    firefox.drag((200, y), (300, y), (400, y))


def states(firefox, stack, scene):
    firefox.editor_is(save="saved")
    return [stroke.state for stroke in stored(stack, scene)]


def test_objects_are_grouped_and_labelled_as_they_are_drawn_and_are_there_after_a_reload(firefox, stack, scene):
    firefox.draw("house", 120, 320, 220)
    firefox.draw("cloud", 440, 120)
    firefox.shows("house", "cloud")
    assert states(firefox, stack, scene) == ["drawn"] * 4
    times = np.concatenate([stroke.points[:, 2] for stroke in stored(stack, scene)])
    assert (np.diff(times) >= 0).all() and times[0] < times[-1]
    firefox.refresh()
    firefox.shows("house", "cloud")


def test_a_label_is_confirmed_by_key_or_search(firefox, stack, scene):
    firefox.draw("star", 150, 150)
    firefox.editor_is(labels="current")
    firefox.shows("star")
    firefox.type("1")
    firefox.draw("cloud", 500, 150)
    firefox.label("hot air")
    firefox.shows("star", "hot air balloon")
    firefox.editor_is(save="saved")
    assert stored_labels(stack, scene) == [("star", "key"), ("hot air balloon", "search")]


def test_drawing_and_erasing_are_undone_and_redone(firefox, stack, scene):
    line(firefox, 200)
    line(firefox, 300)
    firefox.type("e")
    firefox.drag((300, 160), (300, 240))
    firefox.has_ink(300, 200, present=False)
    assert states(firefox, stack, scene) == ["erased", "drawn"]
    firefox.control("z")
    firefox.control("z")
    firefox.has_ink(300, 200)
    firefox.has_ink(300, 300, present=False)
    assert states(firefox, stack, scene) == ["drawn", "undone"]
    firefox.control("y")
    firefox.has_ink(300, 300)
    assert states(firefox, stack, scene) == ["drawn", "drawn"]


def test_what_is_drawn_while_the_link_is_down_is_saved_when_it_returns(firefox, stack, link, scene):
    line(firefox, 200)
    firefox.editor_is(save="saved")
    link.cut()
    line(firefox, 300)
    firefox.editor_is(save="unsaved")
    assert len(stored(stack, scene)) == 1
    link.mend()
    assert states(firefox, stack, scene) == ["drawn"] * 2


def test_unsaved_work_survives_a_reload_and_is_saved_once(firefox, stack, link, scene):
    link.cut(pages_load=True)
    line(firefox, 200)
    firefox.label("fence")
    firefox.editor_is(save="unsaved")
    firefox.refresh()
    firefox.shows("fence")
    assert stored(stack, scene) == []
    link.mend()
    assert states(firefox, stack, scene) == ["drawn"]
    assert stored_labels(stack, scene) == [("fence", "search")]


def test_a_participant_goes_from_consent_to_completion(firefox, page, stack):
    firefox.get(plain_study(page)[1])
    firefox.button("I agree").click()
    scene = firefox.scene()
    firefox.draw("house", 150, 120)
    firefox.label("house")
    firefox.shows("house")
    firefox.find("[data-part=submit]").click()
    assert firefox.find("#completion-code").text.startswith("C")
    assert stored_labels(stack, scene) == [("house", "search")]

"""The layout on phones and tablets, upright and on their sides."""

import pytest
from playwright.sync_api import expect

from tests.browser import drawing
from tests.browser.studies import click, new_study, plain_study

SIZES = [(320, 568), (568, 320), (390, 720), (720, 390), (820, 1180)]
SMALL_TARGETS = """() => [...document.querySelectorAll("a:not(.skip), button, label, [role=option]")]
    .filter(target => target.checkVisibility())
    .filter(target => Math.min(target.offsetWidth, target.offsetHeight) < 44)
    .map(target => target.outerHTML)"""
SMALL_INPUTS = """() => [...document.querySelectorAll("input, select, textarea")]
    .filter(input => parseFloat(getComputedStyle(input).fontSize) < 16).map(input => input.outerHTML)"""
OVERFLOW = "[document.body.scrollWidth - innerWidth, document.body.scrollHeight - innerHeight]"


@pytest.fixture
def tablet(new_page, stack):
    page = new_page(viewport={"width": 820, "height": 1180}, has_touch=True, is_mobile=True)
    page.goto(stack.link)
    return page


@pytest.mark.parametrize(
    ("rules", "actions"),
    [
        (None, ["Search all labels"]),
        ({"live_labels": True, "grouping": False}, ["Search all labels", "Next object", "Submit", "Study"]),
        ({"live_labels": True, "prompt": "star"}, ["Submit", "Study"]),
    ],
    ids=["free", "scene trial", "prompted trial"],
)
def test_the_canvas_fills_every_screen_with_the_main_actions_in_reach(tablet, stack, axe, rules, actions):
    def with_a_long_heading():
        tablet.locator("[name=groups-0-name]").fill("outdoor-activity")
        tablet.get_by_label("Start with a short practice").uncheck()

    if rules:
        tablet.goto(new_study(tablet, "blank", with_a_long_heading)[1])
        click(tablet, "I agree")
        drawing.set_rules(stack, drawing.ready(tablet), vocabulary=["star", "hot air balloon", "sun"], **rules)
        tablet.reload()
    else:
        drawing.new_scene(tablet)
    drawing.draw(tablet, "star", 300, 300)
    drawing.labelled(tablet)
    for width, height in SIZES:
        tablet.set_viewport_size({"width": width, "height": height})
        for name in [*actions, "Pen", "More"]:
            button = tablet.get_by_role("button", name=name, exact=True)
            expect(button).to_be_in_viewport(ratio=1)
            button.click(trial=True)  # nothing covers it
        expect(tablet.locator(".guess").first).to_be_in_viewport(ratio=0.9)
        stage = tablet.locator("[data-part=stage]").bounding_box()
        assert (stage["width"], stage["y"] + stage["height"]) == pytest.approx((width, height), abs=1)
        assert stage["height"] > 0.8 * height
        assert tablet.evaluate(OVERFLOW) == [0, 0]
        click(tablet, "More")
        expect(tablet.get_by_role("button", name="Help")).to_be_in_viewport(ratio=1)
        assert tablet.evaluate(SMALL_TARGETS) == []
        tablet.keyboard.press("Escape")
    if rules:
        click(tablet, "Study")
        expect(tablet.get_by_role("link", name="Withdraw")).to_be_in_viewport(ratio=1)
    assert (tablet.evaluate(SMALL_TARGETS), axe(tablet)) == ([], [])


def test_no_input_is_small_enough_for_ios_to_zoom_in_on(tablet):
    home, _ = plain_study(tablet)
    for url in ("/", f"{home}links/", f"{home}edit/", f"{home}review/", "/relations/", "/accounts/", "/api/tokens"):
        assert tablet.goto(url).ok
        assert tablet.evaluate(SMALL_INPUTS) == [], url

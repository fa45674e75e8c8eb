"""A study in another language, and the museum's tablet."""

import math
import re

from playwright.sync_api import expect

from tests.browser import drawing
from tests.browser.studies import click, new_study

TABLET = {"viewport": {"width": 1024, "height": 768}, "has_touch": True}


def answer_as_adult(page):
    question = page.locator("[for=product]").text_content()
    page.locator("#product").fill(str(math.prod(map(int, re.findall(r"\d+", question)))))


def begin(tablet):
    answer_as_adult(tablet)
    click(tablet, "Ich stimme zu")
    tablet.get_by_label("5", exact=True).check()
    click(tablet, "Weiter")
    return drawing.ready(tablet)


def test_children_at_a_museum_tablet(page, new_page, stack, axe):
    def in_german():
        page.get_by_label("Language").select_option("de")
        page.locator("#id_order").select_option("fixed")

    tablet = new_page(**TABLET)
    tablet.clock.install()
    tablet.goto(new_study(page, "museum", in_german)[1])
    expect(tablet.get_by_text("Wir laden Ihr Kind ein")).to_be_visible()
    first, earlier = begin(tablet), tablet.url
    expect(tablet.locator(".cue img")).to_be_visible()
    expect(tablet.locator("[data-part=blank]")).to_be_hidden()
    expect(tablet.locator("a:visible, button:visible")).to_have_count(5)  # skip link, adults, pen, undo and done
    assert axe(tablet) == []
    click(tablet, "Für Erwachsene", "link")
    click(tablet, "Teilnahme widerrufen")
    expect(tablet.get_by_text("Diese Antwort stimmt nicht")).to_be_visible()
    click(tablet, "Zurück", "link")
    for cue in ("fish", "house", "tree", "bird"):
        if cue == "bird":
            click(tablet, "Ton abspielen")
        drawing.drag(tablet, [(100, 100), (300, 200)])
        expect(tablet.locator("#not-loaded")).to_be_hidden()
        drawing.submit(tablet)
    assert drawing.stored_labels(stack, first) == [("fish", "prompt")]
    click(tablet, "Nächstes Kind")
    second = begin(tablet)
    assert second != first

    drawing.drag(tablet, [(100, 100), (300, 200)])
    drawing.saved(tablet)
    tablet.clock.fast_forward(91_000)
    expect(tablet.get_by_role("heading")).to_have_text("Ist noch dasselbe Kind da?")
    answer_as_adult(tablet)
    click(tablet, "Weitermachen")
    assert drawing.ready(tablet) == second
    assert tablet.goto(earlier).status == 403


def test_labels_are_found_by_their_display_names_and_stored_by_their_own(page, new_page, stack, axe):
    def change():
        page.get_by_label("Start with a short practice").uncheck()
        page.get_by_label("People may type labels of their own").check()
        page.get_by_label("Language").select_option("zh-Hans")
        page.locator("#id_groups-0-categories").fill("sun, house")

    home, link = new_study(page, "blank", change)
    page.goto(f"{home}wording/")
    page.get_by_label("Display names").fill("sun = 日头")
    page.get_by_label("Find a text").fill("我同意")
    page.get_by_label("I agree", exact=True).fill("好的")
    assert axe(page) == []
    click(page, "Save")
    expect(page.get_by_text("Saved as version 2")).to_be_visible()

    guest = new_page(viewport={"width": 360, "height": 700}, locale="de-DE")
    guest.goto(link)
    click(guest, "好的")
    scene = drawing.ready(guest)
    for top, typed in ((100, "日头"), (260, "猫")):
        drawing.draw(guest, "sun", y=top, size=100)
        guest.locator("[data-command=search]").click()
        guest.get_by_role("combobox").fill(typed)
        guest.keyboard.press("Enter")
    expect(guest.locator(".tag")).to_contain_text(["日头", "猫"])
    drawing.submit(guest)
    assert sorted(drawing.stored_labels(stack, scene)) == [("cat", "own"), ("sun", "search")]

"""My scenes: searching, renaming and deleting several, on a phone and on a desktop."""

import secrets

import pytest
from playwright.sync_api import expect

from ink.formats.scene_json import scene_to_line
from tests import shapes
from tests.browser.studies import click

TOO_SMALL = """() => [...document.querySelectorAll(".my-scenes :is(button, .pick, li a, input:not([type=checkbox]))")]
    .filter(part => part.checkVisibility() && Math.min(part.offsetWidth, part.offsetHeight) < 44)
    .map(part => part.outerHTML)"""


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (320, "dark")])
def test_scenes_are_found_renamed_and_deleted_together(new_page, stack, axe, width, scheme):
    def check():
        assert (axe(page), page.evaluate(TOO_SMALL)) == ([], [])
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    page, word = new_page(viewport={"width": width, "height": 640}, color_scheme=scheme), secrets.token_hex(4)
    page.goto(stack.link)
    page.goto("/scenes/")
    lines = "".join(scene_to_line(shapes.scene(name, scene_id=f"{word} {name}")) for name in ("sun", "cup", "tree"))
    file = {"name": "three.jsonl", "mimeType": "text/plain", "buffer": lines.encode()}
    token = page.locator("[name=csrfmiddlewaretoken]").first.input_value()
    assert page.request.post("/scenes/open", multipart={"csrfmiddlewaretoken": token, "file": file}).ok
    page.reload()
    page.get_by_role("searchbox").fill(word)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    cards = page.locator(".gallery li")
    expect(cards).to_have_count(3)

    cards.filter(has_text=f"{word} sun").get_by_role("button", name="Rename").click()
    check()
    expect(page.get_by_role("textbox", name="Name")).to_be_focused()
    page.keyboard.press("Control+a")
    page.keyboard.type(f"<b>{word}")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    kept = cards.filter(has_text=f"<b>{word}")

    bar = page.get_by_role("form", name="Selected scenes")
    kept.get_by_role("checkbox").check()
    expect(bar.get_by_role("status")).to_have_text("1 scene")
    check()
    click(page, "Select none")
    expect(bar).to_be_hidden()
    kept.get_by_role("checkbox").check()
    click(page, "Select all")
    kept.get_by_role("checkbox").uncheck()
    bar.get_by_role("button", name="Delete").click()
    click(page, "Delete 2 scenes")
    expect(page.get_by_text("2 scenes were deleted.")).to_be_visible()
    expect(cards.locator("b")).to_have_text([f"<b>{word}"])

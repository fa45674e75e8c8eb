"""A study that lists a name which the network lacks, from the form to the participant's canvas."""

from playwright.sync_api import expect

from tests.browser.drawing import drag
from tests.shapes import heart


def test_a_heart_is_named_by_the_second_look(page, new_page):
    page.goto("/studies/new/?preset=blank")
    page.locator("[name=name]").fill("Hearts")
    page.get_by_role("switch", name="Show live labels").check()
    page.locator("[name=groups-0-categories]").fill("apple, house, heart")
    create = page.locator("#setup .save button")
    create.click()
    page.get_by_role("checkbox", name="Use the full model").check()
    create.click()

    guest = new_page()
    guest.goto(page.locator("input[value*='/join/']").first.input_value())
    guest.get_by_role("button", name="I agree").click()
    drag(guest, heart(80, 120, 160)[0])
    tag = guest.locator(".tag")
    expect(tag).to_contain_text("heart", timeout=120_000)
    expect(tag).to_contain_text("%")

"""A lesson, from the form to the wall."""

from playwright.sync_api import expect

from tests.browser import drawing
from tests.browser.studies import click, new_study

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True}


def test_a_class_draws_for_the_wall_and_the_teacher_hides_a_drawing(page, new_page, stack, axe):
    home, link = new_study(page, "classroom", lambda: expect(page.get_by_label("Consent text")).to_be_hidden())
    expect(page.get_by_text("No consent is asked.")).to_be_visible()
    click(page, "Open the wall", "link")
    expect(page.get_by_text(link)).to_be_visible()
    expect(page.get_by_alt_text("QR code of the link")).to_be_visible()
    phone = new_page(storage_state=page.context.storage_state(), **PHONE)
    phone.goto(f"{home}wall/")
    on_wall, on_phone = page.locator("#tiles button"), phone.locator("#tiles button")

    pupil = new_page()
    pupil.goto(link)
    click(pupil, "Start drawing")
    drawing.draw(pupil, "sun")
    drawing.submit(pupil)
    expect(on_wall).to_contain_text(["?"])
    click(pupil, "Draw one more")
    drawing.draw(pupil, "house")
    drawing.labelled(pupil)
    drawing.label(pupil, "house")
    drawing.submit(pupil)
    expect(on_wall).to_contain_text(["house", "?"])
    expect(on_phone).to_have_count(2)
    assert axe(page) == []

    on_wall.first.dblclick()
    expect(on_phone).to_have_count(1)
    click(page, "Put back the last one")
    expect(on_phone).to_have_count(2)

    phone.route("**/hide/", lambda route: route.abort())
    on_phone.first.tap()
    expect(phone.get_by_text("The server does not answer")).to_be_visible()
    phone.unroute("**/hide/")
    expect(on_wall).to_have_count(1)
    click(phone, "Hidden: 1", "link")
    phone.get_by_role("button", name="Put back house").tap()
    expect(on_wall).to_have_count(2)

    click(pupil, "Withdraw", "link")
    click(pupil, "Withdraw and delete my data")
    expect(page.get_by_text("Your drawings will appear here.")).to_be_visible()
    page.context.clear_cookies()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()

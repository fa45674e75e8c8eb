"""A study that screens people, from the form to the printed protocol."""

from playwright.sync_api import expect

from tests.browser import drawing
from tests.browser.studies import click, new_study


def test_one_person_is_screened_out_and_another_is_flagged_after_drawing(page, new_page):
    def add_question(text, kind, right):
        click(page, "Add a question")
        row = page.get_by_role("group", name="Question", exact=True).last
        row.get_by_label("Question", exact=True).fill(text)
        row.get_by_label("Type", exact=True).select_option(label=kind)
        row.locator("summary").click()
        row.get_by_label("Right answers").fill(right)
        return row

    def change():
        page.get_by_label("Start with a short practice").uncheck()
        add_question("Your age", "Number", "18+").get_by_label("Any other answer").select_option(
            label="Screens them out"
        )
        row = add_question("How carefully did you draw?", "Scale", "3 to 5")
        row.get_by_label("Labels of its ends").fill("Not at all; Very")
        row.get_by_label("Ask after the drawing").check()

    home, link = new_study(page, "blank", change)
    child, adult = new_page(), new_page()
    for person in (child, adult):
        person.goto(link)
        click(person, "I agree")
    old_tab = child.context.new_page()
    old_tab.goto(child.url)
    for tab, age in ((child, "17"), (old_tab, "18")):
        tab.get_by_label("Your age").fill(age)
        click(tab, "Continue")
        expect(tab.get_by_role("heading", level=1)).to_contain_text("not a match")
    child.go_back()
    expect(child.get_by_role("heading", level=1)).to_contain_text("not a match")

    adult.get_by_label("Your age").fill("thirty")
    click(adult, "Continue")
    expect(adult.get_by_text("Please type one number")).to_be_visible()
    adult.get_by_label("Your age").fill("30,5")
    click(adult, "Continue")
    drawing.ready(adult)
    drawing.draw(adult, "house")
    drawing.label(adult, "house")
    drawing.submit(adult)
    adult.get_by_label("Not at all").check()
    click(adult, "Continue")
    expect(adult.locator("#completion-code")).to_be_visible()

    page.goto(f"{home}participants/")
    expect(page.get_by_role("row").filter(has_text="Screened out")).to_have_count(1)
    page.get_by_role("row").filter(has_text="Flagged").get_by_role("link").click()
    expect(page.get_by_text("Right: 3 to 5")).to_be_visible()
    click(page, "Settings", "link")
    page.get_by_role("link", name="for an ethics board").click()
    page.emulate_media(media="print")
    expect(page.get_by_text("Any other screens the person out")).to_be_visible()
    expect(page.get_by_role("button", name="Print")).to_be_hidden()

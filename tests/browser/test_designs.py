"""The presets that have a prompt list, from the form to the stored drawing."""

from playwright.sync_api import expect

from tests.browser import drawing
from tests.browser.studies import click, new_study
from tests.lab import picture, sound


def prepare(page, preset, fields=None):
    def change():
        page.get_by_label("Start with a short practice").uncheck()
        for name, value in (fields or {}).items():
            page.locator(f"#id_{name}").fill(value)

    return new_study(page, preset, change)


def enter(guest, link):
    guest.goto(link)
    click(guest, "I agree")
    click(guest, "Continue")
    return guest


def test_from_captions_with_a_list_of_ones_own_and_a_word_of_ones_own(page, new_page, stack, axe):
    home, link = prepare(page, "captions")
    page.goto(f"{home}prompts/")
    expect(page.get_by_text("A woman is walking her dog")).to_be_visible()
    files = {"list.csv": "text;image;sound\nEin Bär, müde;a.png;a.wav".encode("utf-8-sig"), "a.png": picture()}
    page.locator("[type=file]").set_input_files(
        [{"name": name, "mimeType": "", "buffer": data} for name, data in (files | {"a.wav": sound()}).items()]
    )
    click(page, "Upload")
    expect(page.get_by_text("Ein Bär, müde")).to_be_visible()
    assert axe(page) == []
    click(page, "Use this list")
    expect(page.get_by_text("New participants get this list")).to_be_visible()

    guest = enter(new_page(), link)
    expect(guest.get_by_role("heading", level=1)).to_have_text("Ein Bär, müde")
    expect(guest.get_by_alt_text("The picture to draw")).to_be_visible()
    scene = drawing.ready(guest)
    click(guest, "Play the sound")
    drawing.draw(guest, "sun")
    guest.locator("[data-command=search]").click()
    guest.get_by_role("combobox", name="Search the labels").fill("murmeltier")
    guest.get_by_role("option").filter(has_text="murmeltier").click()
    expect(guest.locator("#not-loaded")).to_be_hidden()
    drawing.submit(guest)
    assert drawing.stored_labels(stack, scene) == [("murmeltier", "own")]


def test_from_memory_the_picture_loads_first_then_vanishes_for_good(page, new_page, stack, axe):
    guest, link = new_page(), prepare(page, "memory", {"view_seconds": "3"})[1]
    guest.route("**/media/**", lambda route: route.abort())
    enter(guest, link)
    expect(guest.get_by_text("The picture or sound did not load")).to_be_visible()
    expect(guest.get_by_role("button", name="Loading…")).to_be_disabled()
    guest.unroute("**/media/**")
    click(guest, "Try again", "link")
    image = guest.get_by_alt_text("The picture to draw")
    expect(guest.get_by_role("button", name="Start")).to_be_enabled()
    expect(image).to_be_hidden()
    assert axe(guest) == []
    click(guest, "Start")
    expect(image).to_be_visible()
    expect(guest.locator(".editor")).to_have_attribute("data-clock", "running")
    expect(image).to_have_count(0)
    expect(guest.get_by_role("heading", name="Draw the picture from memory", exact=True)).to_be_visible()
    scene = drawing.ready(guest)
    drawing.draw(guest, "house")
    drawing.saved(guest)
    deadline = stack.sql("SELECT deadline FROM scenes_scene WHERE id = %s", scene)
    guest.reload()
    expect(guest.locator(".editor")).to_have_attribute("data-clock", "running")
    expect(image).to_have_count(0)
    drawing.submit(guest)
    expect(guest.locator(".so-far")).to_contain_text("Drawing 2 of 3")
    assert stack.sql("SELECT deadline FROM scenes_scene WHERE id = %s AND NOT timed_out", scene) == deadline


def test_under_time_pressure_running_out_submits_what_is_there(page, new_page, stack):
    home, link = prepare(page, "timed", {f"conditions-{row}-draw_seconds": "5" for row in range(4)})
    guest = enter(new_page(), link)
    expect(guest.get_by_text("You will have 5 seconds to draw")).to_be_visible()
    expect(guest.locator(".task")).to_be_hidden()
    scene, prompt = drawing.ready(guest), guest.locator(".task strong").text_content()
    click(guest, "Start")
    expect(guest.locator(".editor")).to_have_attribute("data-clock", "running")
    drawing.drag(guest, [(200, 200), (400, 300)])
    expect(guest.get_by_role("button", name="Undo")).to_be_hidden()
    expect(guest.locator(".so-far")).to_contain_text("Drawing 2 of 8")
    assert drawing.stored_labels(stack, scene) == [(prompt, "prompt")]
    page.goto(f"{home}review/?flag=timed_out")
    expect(page.locator(".tile")).to_contain_text(prompt)

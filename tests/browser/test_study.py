"""Studies in a real browser, against the whole product."""

import json
import re
import secrets
from urllib.parse import urlencode
from urllib.request import Request

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed

from tests.browser import drawing
from tests.browser.studies import click, new_study, plain_study, press
from tests.lab import table, unzipped
from tests.sockets import Pen, Visitor, stroke

ADMIN = ("/admin/", "/admin/studies/trial/", "/admin/studies/study/1/change/")


def test_a_study_from_creation_to_evaluation(page, new_page, stack, axe, tmp_path):
    def check(shown):
        shown.wait_for_load_state()
        assert axe(shown) == [], shown.url

    def shorten():
        expect(page.locator("#estimate")).to_have_text("21 to 28 scenes a person: about 45 to 59 minutes.")
        for row in (1, 3, 4, 5, 6):
            page.locator(f"[name=groups-{row}-DELETE]").check()
        for name, value in {"0-fewest": 1, "0-most": 2, "2-fewest": 1, "2-most": 1}.items():
            page.locator(f"[name=groups-{name}]").fill(str(value))
        click(page, "Add a question")
        page.keyboard.type("Favourite pen")
        expect(page.locator("#estimate")).to_contain_text("2 to 3 scenes")
        check(page)

    home, link = new_study(page, "scenes", shorten)
    check(page)
    page.goto(home)

    heard = []

    def overhear(socket):
        socket.on("framereceived", lambda text: heard.append(text))

    for number in range(2):
        guest = new_page()
        guest.on("websocket", overhear)
        look = check if number == 0 else lambda shown: None
        guest.goto(f"{link}?PROLIFIC_PID=prolific{number}")
        look(guest)
        click(guest, "I agree")
        guest.get_by_label("Left", exact=True).check()
        guest.get_by_label("Favourite pen").fill("=Füller")
        look(guest)
        click(guest, "Continue")
        expect(guest.locator("h1")).to_contain_text("Practice")
        if number == 0:
            drawing.draw_labelled(guest, "cup")
            drawing.submit(guest)
        else:
            click(guest, "Skip the practice")
        for part in (1, 2):
            expect(guest.locator(".so-far")).to_contain_text(f"Part {part} of 2")
            free = "any scene" in guest.locator("h1").inner_text()
            assert free == (part == number + 1)  # the order is balanced
            things = ("house", "tree", "cloud") if free else ("table", "chair", "cup")
            drawing.draw_labelled(guest, *things, size=140 - 40 * number)
            if part == 1:
                expect(page.get_by_role("region", name="Who is drawing")).to_contain_text("free" if free else "home")
                look(guest)
            drawing.submit(guest)
            if free:
                look(guest)
                click(guest, "Go to the next part" if part == 1 else "Finish")
        expect(guest.locator("#completion-code")).to_have_text(re.compile(r"C\w{8}"))
        look(guest)
        assert heard and not any("probability" in text for text in heard)

    expect(page.locator(".figures")).to_contain_text("4 scenes kept")
    check(page)
    click(page, "Review", "link")
    check(page)
    click(page, "Review one by one", "link")
    check(page)
    page.keyboard.press("r")
    expect(page.locator("#replayed path").first).to_be_attached()
    press(page, "a")
    press(page, "u")
    expect(page.locator(".reviewing")).to_contain_text("4 left to review")
    press(page, "1", *"barn", "Enter")
    expect(page.locator(".reviewing")).to_contain_text("The participant said")
    press(page, "a")
    page.keyboard.press("d")
    check(page)
    press(page, "1")
    press(page, "a")
    press(page, "a")
    expect(page.get_by_text("Nothing here is left to review.")).to_be_visible()

    click(page, "Export these", "link")
    expect(page.get_by_text("1 left out: 1 discarded.")).to_be_visible()
    with page.expect_download() as download:
        click(page, "Download the export")
    files = unzipped(download.value.path().read_bytes())
    objects = table(files, "objects.csv")
    assert (len(objects), list(objects.label).count("barn"), objects.model_label.count()) == (9, 1, 9)
    assert set(table(files, "participants.csv").answer_favourite_pen) == {"'=Füller"}
    assert stack.run("export", home.split("/")[-2], "--output", tmp_path).returncode == 0
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files
    split = table(files, "scenes.csv").split[0]
    assert "Live labels were not shown" in stack.run("evaluate", tmp_path, "--split", split).stdout

    click(page, "Evaluate", "link")
    click(page, "Run evaluation")
    page.get_by_role("link", name="Open the report").wait_for(timeout=180_000)
    check(page)
    click(page, "Open the report", "link")
    expect(page.locator("body")).to_contain_text("9 objects in 3 scenes")
    check(page)

    page.goto(f"{home}learn/")
    page.get_by_label("Learn from the test split too").check()
    click(page, "Learn from this study")
    page.get_by_role("button", name="Activate for this study").click(timeout=180_000)
    expect(page.get_by_text("Active", exact=True)).to_be_visible()
    check(page)
    page.get_by_role("button", name="Go back to").click()
    expect(page.get_by_role("button", name="Activate for this study")).to_be_visible()

    for tab in ("decisions", "averages", "export", "edit", "team", "participants"):
        page.goto(f"{home}{tab}/")
        check(page)
    expect(page.get_by_label("IDs of those who completed")).to_have_value("prolific0,prolific1")
    page.get_by_role("rowheader").get_by_role("link").first.click()
    click(page, "Issue a resume link")
    check(page)
    resume = page.get_by_role("textbox", name="Their link").input_value()
    for url in (resume, f"{guest.url.split('?')[0]}pause/", "../withdraw/", "/accounts/login/"):
        guest.goto(guest.evaluate("url => new URL(url, location).href", url))
        check(guest)
    for url in ("/studies/", "/studies/new/?preset=objects", "/accounts/", "/accounts/colleagues/", *ADMIN):
        page.goto(url)
        check(page)


def test_a_reload_brings_the_scene_back_and_a_double_click_submits_once(page, new_page, stack):
    def two_prompts():
        page.get_by_label("Categories", exact=True).fill("sun, tree")
        page.get_by_label("Start with a short practice").uncheck()

    guest = new_page()
    guest.goto(new_study(page, "objects", two_prompts)[1])
    click(guest, "I agree")
    click(guest, "Continue")
    scene, prompt = drawing.ready(guest), guest.locator("h1 strong").inner_text()
    drawing.draw(guest, prompt)
    drawing.drag(guest, [(300, 300), (400, 300)])
    guest.reload()
    assert drawing.ready(guest) == scene
    drawing.wait_for_ink(guest, 350, 300)
    guest.locator("[data-part=submit]").dblclick()
    expect(guest.locator(".so-far")).to_contain_text("Drawing 2 of 2")
    assert drawing.stored_labels(stack, scene) == [(prompt, "prompt")]
    both = "SELECT count(*), count(b.submitted_at) FROM scenes_scene a JOIN scenes_scene b USING (access_key)"
    assert stack.sql(f"{both} WHERE a.id = %s", scene) == [(2, 1)]


def test_a_study_scenes_socket_answers_only_its_participant(page, stack):
    link = plain_study(page)[1]

    def post(visitor, url, **form):
        form["csrfmiddlewaretoken"] = visitor.cookies["sketchweb_csrf"]
        return visitor.opener.open(Request(url, urlencode(form).encode())).read().decode()

    def participant():
        visitor = Visitor(stack.url, link)
        return visitor, re.search(r'data-scene="(.+?)"', post(visitor, link, agree=""))[1]

    owner, colleague = Visitor(stack.url, stack.link), Visitor(stack.url)
    invited = post(owner, f"{stack.url}/accounts/colleagues/", username=secrets.token_hex(4))
    form = colleague.opener.open(re.search(r'value="(\S+/accounts/password/\S+)"', invited)[1]).url
    assert "New study" in post(colleague, form, new_password1="pencil-and-paper", new_password2="pencil-and-paper")

    author, scene = participant()
    messages = [
        {"type": "edit", "client": "c", "seq": 1, "changes": [stroke("s1")]},
        {"type": "sync"},
        {"type": "ping"},
        {"type": "suggest", "id": "q", "box": [0, 0, 1, 1]},
        {"type": "explain", "id": "q", "stroke": "s1", "label": "cat"},
    ]
    for other in (owner, colleague, participant()[0], Visitor(stack.url)):
        for message in messages:
            with pytest.raises(ConnectionClosed) as closed:
                socket = other.socket(scene)
                socket.send(json.dumps(message))
                socket.recv(30)
            assert closed.value.rcvd.code == 4403
    pen = Pen(author, scene)
    assert pen.scene["strokes"] == []
    for message, answer in zip(messages, ("ack", "scene", "pong", "error", "error"), strict=True):
        pen.send(**message)
        assert pen.hear("ack", "refused", "scene", "pong", "error", "suggestions", "explanation")["type"] == answer
    pen.close()


def test_a_preview_with_live_labels_and_automatic_grouping_stores_what_was_confirmed(new_page, stack, axe):
    def switch_on():
        page.get_by_role("switch", name="Show live labels").check()
        page.get_by_label("Start with a short practice").uncheck()

    page = new_page(color_scheme="dark")
    page.goto(stack.link)
    home, _ = new_study(page, "blank", switch_on)
    click(page, "Preview as a participant", "link")
    click(page, "I agree")
    scene = drawing.ready(page)
    drawing.draw(page, "star")
    drawing.labelled(page)
    assert {stroke.object_key for stroke in drawing.stored(stack, scene)} == {""}
    assert axe(page) == []
    page.keyboard.press("1")
    drawing.submit(page)
    assert stack.sql("SELECT name, how, shown FROM scenes_label WHERE scene_id = %s", scene) == [("star", "key", True)]
    assert "" not in {stroke.object_key for stroke in drawing.stored(stack, scene)}
    click(page, "End preview")
    expect(page).to_have_url(home)
    expect(page.locator(".figures")).to_contain_text("0 scenes kept")
    assert (drawing.stored(stack, scene), axe(page)) == ([], [])


def test_declining_leads_on_to_the_studys_own_exit(page, new_page, stack):
    back = f"{stack.url}/accounts/login/?declined"
    guest = new_page()

    def change():
        page.get_by_text("Parameters, other exits").click()
        page.get_by_label("Redirect after declining").fill(back)

    guest.goto(new_study(page, "blank", change)[1])
    click(guest, "I do not agree")
    expect(guest).to_have_url(back)

"""Participants who share a device, go idle, or lose their study while they draw."""

import pytest
from playwright.sync_api import expect

from tests.browser import drawing
from tests.browser.studies import click, new_study, plain_study
from tests.lab import table, unzipped

NOT_HELD = "This page belongs to another participant"


def heading(page, text):
    expect(page.get_by_role("heading", level=1)).to_contain_text(text)


def join(page, link):
    """Returns the scene that they are given."""
    page.goto(link)
    click(page, "I agree")
    return drawing.ready(page)


def one_prompt_study(page, prompt, *, cap="", live_labels=False):
    def change():
        page.get_by_label("Categories", exact=True).fill(prompt)
        page.get_by_label("Drawings wanted of each category").fill("1")
        page.get_by_label("Most participants").fill(cap)
        page.get_by_label("Start with a short practice").uncheck()
        page.get_by_role("switch", name="Show live labels").set_checked(live_labels)
        for row in range(3):
            page.locator(f"[name=questions-{row}-DELETE]").check()

    return new_study(page, "objects", change)


def personal_links(page, count):
    page.get_by_label("How many").fill(str(count))
    click(page, "Make links")
    boxes = page.get_by_role("textbox", name="Personal link")
    expect(boxes).to_have_count(count)
    return [box.input_value() for box in boxes.all()]


def go_idle(stack, page, scene):
    drawing.saved(page)
    stack.sql("UPDATE scenes_scene SET updated_at = now() - interval '1 day' WHERE id = %s", scene)
    named = page.url.split("/")[5]
    stack.sql("UPDATE studies_participant SET seen_at = now() - interval '1 day' WHERE pseudonym = %s", named)


def exported(page, home, name):
    return table(unzipped(page.request.get(f"{home}export.zip").body()), name)


def test_an_old_tab_neither_draws_nor_withdraws_for_anyone_once_another_person_has_consented(page, new_page, stack):
    plain_study(page)
    first, second = personal_links(page, 2)
    drawing_tab = new_page()
    scenes = [join(drawing_tab, first)]
    drawing.draw(drawing_tab, "house")
    drawing.saved(drawing_tab)
    withdrawing_tab, new_tab = drawing_tab.context.new_page(), drawing_tab.context.new_page()
    withdrawing_tab.goto(drawing_tab.url)
    click(withdrawing_tab, "Withdraw", "link")
    scenes.append(join(new_tab, second))
    heading(drawing_tab, NOT_HELD)
    drawing.draw(new_tab, "star")
    drawing.saved(new_tab)
    click(withdrawing_tab, "Withdraw and delete my data")
    heading(withdrawing_tab, NOT_HELD)
    assert [len(drawing.stored(stack, scene)) for scene in scenes] == [3, 1]


def test_the_shared_link_asks_who_it_is_and_back_leads_nowhere(page, new_page, axe):
    link, tablet = plain_study(page)[1], new_page()
    first = join(tablet, link)
    click(tablet, "Stop for now", "link")
    tablet.goto(link)
    assert axe(tablet) == []
    click(tablet, "Carry on", "link")
    assert drawing.ready(tablet) == first
    tablet.goto(link)
    click(tablet, "I am someone new", "link")
    click(tablet, "I agree")
    assert drawing.ready(tablet) != first
    headings = []
    while tablet.go_back() and tablet.url.startswith("http"):
        headings.append(tablet.get_by_role("heading", level=1).inner_text())
    assert set(headings) == {NOT_HELD, "Carry on, or someone new?"}


def test_next_participant_waits_for_what_is_unsent_asks_first_and_leaves_nothing(page, new_page, stack, axe):
    plain_study(page)
    tablet, phone = new_page(), new_page()
    network = drawing.Network(tablet)
    tablet.goto(page.get_by_role("textbox", name="Address for a shared device").input_value())
    assert axe(tablet) == []
    click(tablet, "Share this device")
    click(tablet, "I agree")
    scene = drawing.ready(tablet)
    click(tablet, "Stop for now", "link")
    click(tablet, "Get a link for another device")
    link = tablet.get_by_role("textbox", name="Your link").input_value()
    click(tablet, "Carry on now", "link")
    drawing.saved(tablet)
    network.cut()
    drawing.draw(tablet, "house")
    click(tablet, "Next participant", "link")
    expect(tablet.get_by_text("Waiting until the drawing is saved")).to_be_visible()
    network.mend()
    heading(tablet, "Hand this device")
    assert axe(tablet) == []
    click(tablet, "Hand it over")
    expect(tablet.get_by_role("button", name="I agree")).to_be_visible()
    assert scene not in tablet.evaluate("JSON.stringify([localStorage, sessionStorage])")
    tablet.go_back()
    heading(tablet, NOT_HELD)
    click(tablet, "Go to the study's start", "link")
    click(tablet, "I agree")
    assert drawing.ready(tablet) != scene

    phone.goto(link)
    click(phone, "Continue")
    assert (drawing.ready(phone), len(drawing.stored(stack, scene))) == (scene, 3)
    expect(phone.get_by_text("Next participant")).to_have_count(0)


def test_two_studies_work_side_by_side_in_one_browser(page, new_page):
    tabs = [new_page()]
    tabs.append(tabs[0].context.new_page())
    for tab in tabs:
        join(tab, plain_study(page)[1])
    for tab in tabs:
        tab.bring_to_front()
        drawing.draw_labelled(tab, "house")
        drawing.submit(tab)
        heading(tab, "Thank you")


@pytest.mark.parametrize("live_labels", [False, True])
def test_a_prompted_house_is_exported_with_the_ranking_of_the_whole_house(page, new_page, stack, live_labels):
    (home, link), guest = one_prompt_study(page, "house", live_labels=live_labels), new_page()
    scene = join(guest, link)
    drawing.set_rules(stack, scene, vocabulary=None)
    guest.reload()
    drawing.draw(guest, "house")
    drawing.labelled(guest)
    expect(guest.locator(".guess").filter(has_text="house", visible=True).first).to_have_count(int(live_labels))
    drawing.submit(guest)
    assert list(exported(page, home, "objects.csv").model_label) == ["house"]
    assert list(exported(page, home, "scenes.csv").labels_shown) == [live_labels]


@pytest.mark.parametrize(("cap", "reloads"), [("1", False), ("", False), ("", True)])
def test_going_idle_costs_no_ink_and_overfills_nothing(page, new_page, stack, cap, reloads):
    (home, link), idle, other = one_prompt_study(page, "tree", cap=cap), new_page(), new_page()
    scene = join(idle, link)
    drawing.draw(idle, "tree")
    go_idle(stack, idle, scene)
    join(other, link)
    drawing.draw(other, "tree", size=220)
    drawing.submit(other)
    if reloads:
        idle.reload()
        click(idle, "Continue")
        assert drawing.ready(idle) == scene
    drawing.submit(idle)
    heading(idle, "This study is full" if cap else "Thank you")
    page.goto(home)
    expect(page.locator(".figures")).to_contain_text("1 / 1 completed" if cap else "2 completed")
    expect(page.locator(".bars.many")).to_have_text("tree1 / 1 · 1 surplus")
    assert list(exported(page, home, "scenes.csv").surplus) == [1, 0]


@pytest.mark.parametrize("doomed", ["study", "participant"])
def test_a_deletion_in_mid_stroke_works_and_the_page_says_what_happened(page, new_page, stack, doomed):
    (home, link), guest = plain_study(page), new_page()
    scene = join(guest, link)
    drawing.draw(guest, "house")
    guest.mouse.move(*(drawing.corner(guest) + 300))
    guest.mouse.down()
    guest.mouse.move(*(drawing.corner(guest) + 350))
    if doomed == "study":
        page.goto(f"{home}team/")
        page.get_by_text("Delete this study").click()
        page.get_by_label("Type the study's name").fill(page.get_by_role("heading", level=1).inner_text())
        click(page, "Delete everything")
    else:
        page.goto(f"{home}participants/")
        page.get_by_role("rowheader").get_by_role("link").click()
        page.get_by_text("They asked to withdraw").click()
        click(page, "Delete their drawings and answers")
    heading(guest, "This study has been deleted" if doomed == "study" else "You have withdrawn")
    guest.wait_for_function("() => !Object.keys(localStorage).length")
    assert drawing.stored(stack, scene) == []


def test_someone_discarded_while_drawing_is_told_at_once_and_can_go_on_if_that_is_undone(page, new_page):
    (home, link), guest = plain_study(page), new_page()
    join(guest, link)
    drawing.draw_labelled(guest, "house")
    drawing.saved(guest)
    page.goto(f"{home}participants/")
    page.get_by_role("rowheader").get_by_role("link").click()
    page.get_by_label("Reason").fill("Not eligible")
    click(page, "Discard participant")
    heading(guest, "The researcher has ended your part")
    with page.expect_navigation():
        page.get_by_role("button", name="Undo").click()
    guest.reload()
    drawing.submit(guest)
    heading(guest, "Thank you")


def test_a_personal_link_can_be_revoked_from_the_list(page, new_page):
    plain_study(page)
    revoked, kept = personal_links(page, 2)
    page.get_by_role("button", name="Revoke").first.click()
    expect(page.get_by_role("textbox", name="Personal link")).to_have_value(kept)
    guest = new_page()
    guest.goto(revoked)
    heading(guest, "This link does not work any more")

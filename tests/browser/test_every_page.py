"""What every page has: the navigation, and forms that a double click posts once."""

import secrets

import pytest
from playwright.sync_api import expect

from tests.browser import drawing


@pytest.mark.parametrize("width", [1280, 360])
def test_the_navigation_leads_to_the_account_and_a_way_out(new_page, stack, width):
    page = new_page(viewport={"width": width, "height": 700})
    page.goto(stack.link)
    account = page.get_by_role("navigation", name="Main").get_by_role("link", name="Account")
    expect(account).to_be_in_viewport(ratio=1)
    account.click()
    page.get_by_role("main").get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_form_that_is_sent_twice_makes_one_study(page, stack):
    name = secrets.token_hex(4)
    page.goto("/studies/new/?preset=blank")
    page.locator("#id_name").fill(name)
    # No Content leaves the form on show, as a slow server does.
    page.route("**/studies/new/*", lambda route: (route.fetch(max_redirects=0), route.fulfill(status=204)))
    for _ in range(2):
        page.locator("#id_name").press("Enter")
    page.goto("/studies/")
    expect(page.get_by_role("link", name=name)).to_have_count(1)


def test_the_second_click_of_a_double_click_does_not_act_on_the_next_page(page, stack):
    scene = drawing.new_scene(page)
    drawing.drag(page, [(100, 100), (200, 200)])
    drawing.saved(page)
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    page.get_by_role("button", name="New scene").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    drawing.drag(page, [(100, 200), (200, 100)])
    drawing.saved(page)
    assert (posts, len(drawing.stored(stack, scene))) == ([], 2)

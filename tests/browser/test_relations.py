import pytest
from playwright.sync_api import expect


def test_choosing_a_category_and_following_the_picture(page):
    page.get_by_role("link", name="Relations").click()
    page.get_by_label("Category", exact=True).fill("computer")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("computer")
    page.get_by_role("group", name="The strongest neighbours").get_by_role("link", name="mouse:").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("mouse")


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_the_page_is_accessible_and_fits(page, axe, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    page.goto("/relations/?category=octopus")
    assert axe(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width

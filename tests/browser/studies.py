"""Sets studies up as a researcher would."""

import secrets


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def press(page, *keys):
    """The last key leads to another page."""
    page.wait_for_load_state()
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press(key)


def new_study(page, preset, change=lambda: None):
    """Returns the study's address and its shared link."""
    page.goto(f"/studies/new/?preset={preset}")
    page.locator("#id_name").fill(f"Study {secrets.token_hex(3)}")
    change()
    click(page, "Create study")
    link = page.get_by_role("textbox", name="Shared link").input_value()
    return page.url.removesuffix("links/"), link


def plain_study(page):
    """One scene of any objects, with no questions or practice."""
    return new_study(page, "blank", page.get_by_label("Start with a short practice").uncheck)

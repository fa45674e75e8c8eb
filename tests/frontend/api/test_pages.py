from playwright.sync_api import expect


def test_a_token_from_the_page_classifies_on_the_reference_page(page, stack, axe):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto("/api/tokens")
    page.get_by_label("Name").fill("notebook")
    page.get_by_role("button", name="Make a token").click()
    secret = page.locator("#secret").inner_text()
    assert axe(page) == []

    page.get_by_role("link", name="API reference").click()
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(secret)
    page.locator(".modal-btn.authorize").click()
    page.locator(".modal-ux .btn-done").click()
    assert axe(page) == []
    page.get_by_text("Label the objects in a file").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"label": "house"')
    assert axe(page) == []
    assert all(url.startswith((stack.url, "data:", "blob:")) for url in requested)

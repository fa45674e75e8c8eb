"""The editor as a component: two on one page."""

import pytest
from playwright.sync_api import expect

from tests.browser import drawing

MOUNT_IN_MEMORY = """async url => {
    const other = new DOMParser().parseFromString(await (await fetch(url)).text(), "text/html");
    const root = other.querySelector(".editor");
    const { snapshot, limits } = JSON.parse(root.querySelector("[data-part=options]").textContent);
    snapshot.rules.vocabulary = ["kite", "yacht"];
    document.querySelector("main").append(root);

    window.edits = [];
    let listener;
    const transport = {
        open(given) {
            listener = given;
            queueMicrotask(() => listener.message(snapshot));
        },
        send(edit) {
            const revision = edits.push(edit);
            queueMicrotask(() => listener.message({ type: "ack", client: edit.client, seq: edit.seq, revision }));
        },
        close() {},
    };
    const { mountEditor } = await import("/static/js/drawing/component.js");
    mountEditor(root, { snapshot, limits, transport });
}"""


@pytest.fixture
def scenes(page):
    """The ids of the page's own scene, and of the one whose editor is added below it on an in-memory transport."""
    page.set_viewport_size({"width": 1280, "height": 1400})
    in_memory, own = drawing.new_scene(page), drawing.new_scene(page)
    page.locator("main").evaluate("main => main.style.setProperty('--editor-height', '600px')")
    page.evaluate(MOUNT_IN_MEMORY, f"/scenes/{in_memory}")
    return own, in_memory


def line(editor, y):
    box, mouse = editor.locator("[data-part=stage]").bounding_box(), editor.page.mouse
    mouse.move(box["x"] + 100, box["y"] + y)
    mouse.down()
    mouse.move(box["x"] + 300, box["y"] + y)
    mouse.up()


def test_two_editors_on_a_page_keep_their_own_scenes_rules_and_history(page, stack, scenes, axe):
    first, second = page.locator(".editor").all()
    line(first, 100)
    line(second, 100)
    line(second, 300)
    page.keyboard.press("Control+z")
    page.keyboard.press("/")
    expect(second.get_by_role("option")).to_have_text(["kite", "yacht"])
    second.get_by_role("option", name="yacht").click()
    drawing.label(first, "fence")

    for editor, name in ((first, "fence"), (second, "yacht")):
        expect(drawing.names(editor)).to_have_text([name])
        expect(editor).to_have_attribute("data-save", "saved")
    assert [[stroke.state for stroke in drawing.stored(stack, scene)] for scene in scenes] == [["drawn"], []]
    sent = page.evaluate("edits.map(edit => edit.changes.map(change => change.op).join())")
    assert sent == ["stroke", "stroke", "state", "group,label"]
    ids = page.locator("[id]").evaluate_all("elements => elements.map(element => element.id)")
    assert len(ids) == len(set(ids))
    assert axe(page) == []


def test_keys_go_to_the_focused_editor_or_else_to_the_one_with_global_keys(page, scenes):
    tools = page.locator(".tools [aria-pressed=true]")
    page.get_by_role("link", name="My scenes").focus()
    page.keyboard.press("e")
    expect(tools.first).to_have_accessible_name("Erase")
    expect(tools.last).to_have_accessible_name("Pen")
    page.locator("[data-part=stage]").last.press("v")
    expect(tools.last).to_have_accessible_name("Select")
    expect(tools.first).to_have_accessible_name("Erase")

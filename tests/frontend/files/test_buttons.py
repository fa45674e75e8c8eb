from playwright.sync_api import expect

from ink.formats.scene_json import scene_to_dict
from ink.formats.svg import scene_to_svg
from tests import shapes
from tests.browser import drawing
from tests.ink.samples import read

SCENE = shapes.scene("house", "tree")


def test_a_bad_file_is_explained_and_a_good_one_opens_and_downloads_unchanged(page, axe, tmp_path):
    (tmp_path / "cut.svg").write_text(scene_to_svg(SCENE)[:-20])
    (tmp_path / "whole.svg").write_text(scene_to_svg(SCENE))
    page.locator("input[type=file]").set_input_files(tmp_path / "cut.svg")
    expect(page.locator(".notice.error")).to_contain_text("the SVG is cut off")
    assert axe(page) == []

    page.get_by_label("Try another file").set_input_files(tmp_path / "whole.svg")
    page.get_by_role("button", name="Open").click()
    expect(page.get_by_text("tree", exact=True).first).to_be_visible()
    with page.expect_download() as saved:
        drawing.choose(page, "SVG", "link")
    assert read(saved.value.path().read_bytes())[0]["objects"] == scene_to_dict(SCENE)["objects"]

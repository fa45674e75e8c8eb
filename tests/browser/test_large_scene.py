"""A scene that is larger than any message a client may send."""

from tests.browser.drawing import drag, saved
from tests.sockets import Pen, Visitor, long_strokes
from tests.stack import wait_for


def test_the_page_opens_it_and_saves_into_it(page, stack):
    pen = Pen(Visitor(stack.url, stack.link))
    for changes in long_strokes(12, 10_000):
        assert pen.edit(*changes)["type"] == "ack"
    pen.close()
    page.goto(f"/scenes/{pen.scene_id}")
    saved(page)
    drag(page, [(100, 300), (300, 300)])
    wait_for(lambda: stack.sql("SELECT 1 FROM scenes_scene WHERE id = %s AND stroke_count = 13", pen.scene_id))

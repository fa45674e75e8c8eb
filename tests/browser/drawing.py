"""Drives the editor as a person would. Positions are CSS pixels from the stage's top left corner."""

import json
from types import SimpleNamespace

import numpy as np
from playwright.sync_api import expect

from scenes.points import unpack
from tests.shapes import SHAPES


def new_scene(page):
    """Open a scene that no other test has drawn on, and return its id."""
    button = page.get_by_role("button", name="New scene")
    if not button.count():
        page.goto("/scenes/")
    with page.expect_navigation():
        button.click()
    return ready(page)


def ready(page):
    """Wait for the editor, and return its scene's id."""
    return page.locator(".editor[data-save]").get_attribute("data-scene")


def corner(page):
    ready(page)
    box = page.locator("[data-part=stage]").bounding_box()
    return np.array([box["x"], box["y"]])


def drag(page, points, *, button="left"):
    first, *rest = (corner(page) + points).tolist()
    page.mouse.move(*first)
    page.mouse.down(button=button)
    for point in rest:
        page.mouse.move(*point)
    page.mouse.up(button=button)


def draw(page, name, x=60, y=80, size=160):
    """Draw one of `tests.shapes` with the mouse."""
    ready(page)
    page.locator("[data-part=stage]").scroll_into_view_if_needed()
    for stroke in SHAPES[name](x, y, size):
        drag(page, stroke)


def label(page, name):
    """Give the object just drawn, or selected, a label from the picker."""
    page.locator("[data-command=search]").click()
    page.get_by_role("combobox", name="Search the labels").fill(name)
    page.get_by_role("option", name=name, exact=True).click()


def manual(page):
    """Switch automatic grouping off, where the scene allows it at all."""
    ready(page)
    if page.locator("[data-part=auto-grouping]").is_checked():
        switch_off(page, "Group strokes automatically")


def switch_off(page, name):
    page.get_by_role("button", name="More").click()
    page.get_by_role("switch", name=name).uncheck()
    page.keyboard.press("Escape")


def choose(page, name, role="button", menu="More"):
    """Press something in the toolbar's menu, or in the one called "This object"."""
    page.get_by_role("button", name=menu, exact=True).click()
    page.get_by_role(role, name=name, exact=True).click()


def draw_labelled(page, *names, size=140):
    """Draw and label objects in rows of three. A pair is a shape and the label to give it."""
    manual(page)
    for index, name in enumerate(names):
        shape, called = (name, name) if isinstance(name, str) else name
        draw(page, shape, 30 + (size + 70) * (index % 3), 50 + (size + 50) * (index // 3), size)
        label(page, called)


def loop(page, left, top, right, bottom, **options):
    drag(page, [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], **options)


def saved(page):
    expect(page.locator(".editor")).to_have_attribute("data-save", "saved")


def labelled(page):
    """Wait until the labels on show cover every edit."""
    expect(page.locator(".editor")).to_have_attribute("data-labels", "current")


def submit(page):
    """Press Submit and wait for the next page."""
    with page.expect_navigation():
        page.locator("[data-part=submit]").click()


def names(page):
    """The names on the tags by the objects, in drawing order."""
    return page.locator("[data-part=tags] b")


def wait_for_ink(page, x, y, present=True):
    """Wait until the screen shows ink within two pixels of a point, or none."""
    check = """([x, y, present]) => {
        const canvas = document.querySelector("[data-part=ink]"), ratio = canvas.width / canvas.clientWidth;
        const near = canvas.getContext("2d").getImageData((x - 2) * ratio, (y - 2) * ratio, 5 * ratio, 5 * ratio);
        return !canvas.style.transform && near.data.some((value, i) => i % 4 === 3 && value > 127) === present;
    }"""
    page.wait_for_function(check, arg=[float(x), float(y), present])


def stored(stack, scene_id):
    """The scene's strokes in PostgreSQL, in order."""
    columns = ("object_key", "state", "pointer", "dx", "dy", "points")
    rows = stack.sql(f"SELECT {', '.join(columns)} FROM scenes_stroke WHERE scene_id = %s ORDER BY number", scene_id)
    return [SimpleNamespace(**dict(zip(columns, (*row[:-1], unpack(row[-1])), strict=True))) for row in rows]


def set_rules(stack, scene_id, **rules):
    stack.sql("UPDATE scenes_scene SET rules = rules || %s WHERE id = %s", json.dumps(rules), scene_id)


def stored_labels(stack, scene_id):
    """The current labels, each with how it was chosen."""
    return stack.sql("SELECT name, how FROM scenes_label WHERE scene_id = %s AND current ORDER BY id", scene_id)


class Network:
    """Relays a browser's sockets, so that a test can cut the connection. Make it before opening the scene."""

    def __init__(self, page):
        self.up = True
        self.answers = True
        self.sockets = []
        self.refusal = None
        page.context.route_web_socket("**/ws/**", self._route)

    def _route(self, socket):
        if self.refusal:
            socket.on_message(lambda _: socket.close(**self.refusal))
            return
        if not self.up:
            socket.close()
            return
        server = socket.connect_to_server()
        server.on_message(lambda message: self.answers and socket.send(message))
        self.sockets.append((socket, server))

    def cut(self):
        self.up = False
        while self.sockets:
            for end in self.sockets.pop():
                end.close()

    def forbid(self, reason="", *, lasting=True):
        """Close the open sockets with 4403, and later ones too if it is `lasting`."""
        refusal = {"code": 4403, "reason": reason}
        self.refusal = refusal if lasting else None
        while self.sockets:
            socket, server = self.sockets.pop()
            socket.close(**refusal)
            server.close()

    def mend(self):
        self.up = self.answers = True

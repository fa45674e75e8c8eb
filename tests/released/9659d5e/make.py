"""Makes the files in this folder: what people stored with release 9659d5e, through its pages in a real browser.

It runs against that release, not today's code, and takes a few minutes:

    mkdir /tmp/9659d5e && git archive 9659d5e | tar -x -C /tmp/9659d5e
    PYTHONPATH=/tmp/9659d5e .venv/bin/python tests/released/9659d5e/make.py

Every drawing is model-drawn, and the secret, cookies and tokens open nothing but this backup. The shipped model and
graph are too large to keep, so their bytes are blanked. The scenes study uses a small graph, which is kept.
"""

import hashlib
import json
import re
import shutil
import tempfile
import time
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.stack import Stack
from ink.writing import scene_to_line
from playwright.sync_api import expect, sync_playwright

import relations.graph
from classifier.model import chosen_file
from tests import shapes
from tests.browser import drawing
from tests.sockets import Pen, Visitor

HERE = Path(__file__).resolve().parent
THINGS = ("house", "tree", "sun", "cloud", "ladder", "cup")
PASSWORD = "only for this fixture"


def click(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def cookies(page):
    return {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}


def post(page, address, **fields):
    reply = page.request.post(address, form=fields, headers={"X-CSRFToken": cookies(page)["sketchweb_csrf"]})
    assert reply.ok, (address, reply.status)


def link_in(page, name):
    return urlsplit(page.get_by_role("textbox", name=name).input_value()).path


class Installation:
    def __init__(self, stack, browser):
        self.stack, self.browser, self.drawn = stack, browser, 0
        self.owner = self.new_page()
        self.owner.goto(stack.link)
        self.studies = {}

    def new_page(self):
        return self.browser.new_page(base_url=self.stack.url, viewport={"width": 1280, "height": 800})

    def run(self, *arguments):
        done = self.stack.run(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def scene_message(self, jar, scene_id):
        """The scene as its socket gives it to the browser that has these cookies."""
        pen = Pen(type("Browser", (Visitor,), {"cookies": jar})(self.stack.url), scene_id)
        pen.close()
        return {name: pen.scene[name] for name in ("id", "revision", "submitted", "clients", "strokes", "labels")}

    def size(self):
        """Another each time, so that no two scenes hold the same points."""
        self.drawn += 1
        return 100 + self.drawn


class Study:
    """Its first version calls people idle after a minute."""

    def __init__(self, site, preset, fields, change=lambda page: None):
        self.site, self.slug, self.home, self.people, self.links = site, preset, f"/studies/{preset}/", {}, {}
        page = site.owner
        page.goto(f"/studies/new/?preset={preset}")
        for name, value in {"name": preset.title(), "idle_minutes": 1, **fields}.items():
            page.locator(f"form [name={name}]").fill(str(value))
        page.get_by_role("switch", name="Show live labels").check()
        change(page)
        click(page, "Create study")
        self.join_link = link_in(page, "Shared link")
        site.studies[preset] = self

    def revise(self):
        page = self.site.owner
        page.goto(f"{self.home}edit/")
        page.locator("[name=idle_minutes]").fill("30")
        page.locator("[name=instructions]").fill("Draw quickly, in outline.")
        with page.expect_navigation():
            page.locator("#setup .save button").click()
        expect(page.get_by_text("Saved as version 2.")).to_be_visible()

    def consent(self, role, link=None):
        page = self.site.new_page()
        page.goto(link or self.join_link)
        click(page, "I agree")
        self.people[role] = {"page": page} | self.newest(link)
        return page

    def newest(self, link=None):
        """Whoever consented last, or with no link was added last."""
        order = "consented_at DESC NULLS LAST" if link else "id DESC"
        [(key, pseudonym), *_] = self.site.stack.sql(f"SELECT id, pseudonym FROM studies_participant ORDER BY {order}")
        return {"key": key, "pseudonym": pseudonym}

    def start(self, role, link=None, *, practise=False):
        page = self.consent(role, link)
        page.get_by_label("Left", exact=True).check()
        click(page, "Continue")
        if practise:
            self.draw(page)
            drawing.submit(page)
        else:
            drawing.ready(page)
            click(page, "Skip the practice")
        return page

    def draw(self, page, count=2):
        size = self.site.size()
        if self.slug == "scenes":
            drawing.draw_labelled(page, *("house", THINGS[1 + size % 3])[:count], size=size)
        else:
            for stroke in shapes.SHAPES[page.locator("h1 strong").inner_text()](60, 80, size):
                drawing.drag(page, stroke)
                drawing.saved(page)
                drawing.labelled(page)  # as with a person's pauses: the prompt's label is ranked on the first stroke
        drawing.saved(page)

    def submit(self, page, count=1):
        for _ in range(count):
            self.draw(page)
            drawing.submit(page)

    def next_part(self, page):
        """Through the first task, to the start of the second."""
        self.submit(page)
        if self.slug == "scenes":
            click(page, "Go to the next part")

    def complete(self, page):
        self.next_part(page)
        self.submit(page)
        if self.slug == "scenes":
            click(page, "Finish")
        expect(page.locator("#completion-code")).to_be_visible()
        self.completion_code = page.locator("#completion-code").inner_text()

    def halfway(self, role):
        page = self.start(role)
        self.next_part(page)
        self.draw(page, 1)
        self.leave(role)

    def leave(self, role):
        """They close the tab."""
        person = self.people[role]
        page = person.pop("page")
        person["cookies"] = cookies(page)
        if page.locator("#editor").count():
            person["scene"] = self.site.scene_message(person["cookies"], drawing.ready(page))
        page.close()

    def invite(self, role):
        post(self.site.owner, f"{self.home}links/", notes=role)
        self.people[role] = self.newest()
        return self.link_of(role)

    def address_of(self, role):
        return f"{self.home}participants/{self.people[role]['key']}/"

    def link_of(self, role):
        self.site.owner.goto(self.address_of(role))
        self.links[role] = link_in(self.site.owner, "Their link")
        return self.links[role]

    def fill(self):
        self.complete(self.start("completed", practise=True))
        self.leave("completed")
        self.halfway("halfway")
        page = self.start("withdrew")
        self.submit(page)
        page.get_by_role("link", name="Withdraw").click()
        click(page, "Withdraw and delete my data")
        self.leave("withdrew")
        self.consent("questions")
        self.leave("questions")
        page = self.consent("practice")
        click(page, "Continue")
        self.draw(page, 1)
        self.leave("practice")
        self.complete(self.start("prolific", f"{self.join_link}?PROLIFIC_PID=pid-1&STUDY_ID=study-1&SESSION_ID=007"))
        self.leave("prolific")
        post(self.site.owner, f"{self.address_of('prolific')}approve/", approved="1")
        self.submit(self.start("used link", self.invite("used link")))
        self.leave("used link")
        self.submit(self.start("discarded"))
        self.leave("discarded")
        post(self.site.owner, f"{self.address_of('discarded')}discard/", reason="Did not follow the instructions")
        self.halfway("resume link")
        post(self.site.owner, f"{self.address_of('resume link')}link/")
        self.link_of("resume link")
        self.invite("unused link")
        self.invite("invited and discarded")
        post(self.site.owner, f"{self.address_of('invited and discarded')}discard/", reason="Invited by mistake")
        if self.slug == "scenes":
            page = self.start("enough")
            self.next_part(page)
            self.submit(page)
            expect(page.get_by_role("heading", name="That is enough for this part")).to_be_visible()
            self.leave("enough")

    def entries(self, role):
        query = "SELECT id, scene_id FROM studies_entry WHERE participant_id = %s ORDER BY id"
        return self.site.stack.sql(query, self.people[role]["key"])

    def review(self, colleague):
        owner, stack = self.site.owner, self.site.stack
        (first, scene_id), (second, _) = self.entries("completed")
        (third, _), (fourth, _) = self.entries("prolific")
        [(drawn,), *_] = stack.sql("SELECT object_key FROM scenes_label WHERE scene_id = %s ORDER BY id", scene_id)
        post(owner, f"{self.home}review/{first}/decide/", action="relabel", object=drawn, text="barn")
        post(owner, f"{self.home}review/{first}/decide/", action="accept")
        post(colleague, f"{self.home}review/{second}/decide/", action="accept")
        post(owner, f"{self.home}review/{third}/decide/", action="discard", text="Unfinished")
        post(owner, f"{self.home}review/{fourth}/decide/", action="discard", text="A slip of the finger")
        post(owner, f"{self.home}decisions/{stack.sql('SELECT max(id) FROM studies_decision')[0][0]}/undo/")

    def preview(self):
        page = self.site.owner
        page.goto(f"{self.home}preview/")
        click(page, "I agree")
        click(page, "Continue")
        drawing.ready(page)
        click(page, "Skip the practice")
        self.submit(page)
        self.preview_link = urlsplit(page.url).path

    def evaluate(self):
        page = self.site.owner
        page.goto(f"{self.home}evaluate/")
        click(page, "Run evaluation")
        return page.get_by_role("link", name="Open the report").get_attribute("href", timeout=600_000)

    def submit_without_posting(self):
        """The last scene's `submit` is stored, but the link fails before the page can post on."""
        page = self.start("never posted on")
        self.next_part(page)
        if self.slug == "scenes":
            self.submit(page)
            click(page, "Draw one more")
        self.draw(page)
        page.route("**/next/", lambda route: route.abort())
        with page.expect_event("requestfailed", lambda request: request.url.endswith("/next/")):
            page.locator("#submit").click()
        self.people["never posted on"]["cookies"] = cookies(self.people["never posted on"].pop("page"))
        page.close()

    def facts(self):
        links = {"join_link": self.join_link, "preview_link": self.preview_link, "links": self.links}
        return links | {"completion_code": self.completion_code, "people": self.people}


def import_scenes(site, folder):
    """A study from a file, and a small graph of the same scenes."""
    picked = [THINGS[start : start + 3] for start in range(4)]
    scenes = [
        shapes.scene(*labels, scene_id=f"s{number}", participant=f"drawer-{number % 2}", scene_type="free")
        for number, labels in enumerate(picked)
    ]
    (folder / "pilot.jsonl").write_text("".join(map(scene_to_line, scenes)))
    (folder / "things.txt").write_text("\n".join(THINGS))
    site.run("import", folder / "pilot.jsonl", "--study", "Imported", "--accept")
    inputs = ["--scenes", folder / "pilot.jsonl", "--vocabulary", folder / "things.txt"]
    site.run("relations", "build", *inputs, "--name", "small", "--no-activate")


def create_studies(site):
    def two_groups(page):
        for row in range(2, 7):
            page.locator(f"[name=groups-{row}-DELETE]").check()
        graphs = page.locator("[name=graph]")
        graphs.select_option(graphs.locator("option", has_text="small").get_attribute("value"))

    fields = {"min_objects": 2, "groups-1-name": "garden"}
    for row, categories in enumerate([THINGS, THINGS[:4]]):
        fields |= {f"groups-{row}-{end}": count for end, count in (("fewest", 1), ("most", 2))}
        fields[f"groups-{row}-categories"] = ", ".join(categories)
    objects = {"groups-0-categories": "house, cup, tree", "groups-0-most": 2}
    return Study(site, "scenes", fields, two_groups), Study(site, "objects", objects)


def free_scenes(site):
    """One has labels, and erased, undone and moved strokes. The other has only loose strokes."""
    page = site.owner
    loose = drawing.new_scene(page)
    drawing.draw(page, "house")
    drawing.draw(page, "cloud", 400, 60)
    drawing.saved(page)
    drawing.labelled(page)
    edited = drawing.new_scene(page)
    drawing.draw_labelled(page, "house", "tree")
    drawing.drag(page, [(100, 400), (200, 400)])
    page.keyboard.press("Control+z")
    drawing.drag(page, [(300, 400), (400, 400)])
    page.keyboard.press("e")
    drawing.drag(page, [(350, 380), (350, 420)])
    page.keyboard.press("v")
    drawing.drag(page, [(47, 150), (67, 170), (87, 190)])
    page.keyboard.press("p")
    page.locator("#automatic").check()
    drawing.draw(page, "sun", 500, 40, 120)
    drawing.saved(page)
    drawing.labelled(page)
    for kind in ("json", "svg"):
        (HERE / f"scene.{kind}").write_bytes(page.request.get(f"/scenes/{edited}/download.{kind}").body())
    scenes = {name: site.scene_message(cookies(page), key) for name, key in (("edited", edited), ("loose", loose))}
    strokes = scenes["edited"]["strokes"]
    assert {stroke["state"] for stroke in strokes} == {"drawn", "erased", "undone"}
    assert any(stroke["dx"] for stroke in strokes) and any(stroke["object"] is None for stroke in strokes)
    return scenes


def add_colleague(site):
    site.owner.goto("/accounts/colleagues/")
    site.owner.get_by_label("Username").fill("colleague")
    click(site.owner, "Add colleague")
    page = site.new_page()
    page.goto(link_in(site.owner, "Link that sets the password"))
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    click(page, "Save and sign in")
    for study in site.studies.values():
        post(site.owner, f"{study.home}team/", username="colleague")
    return page


def keep_backup(backup):
    """Returns the digests of the assets that it blanks."""
    files = {"model": chosen_file(), "graph": relations.graph.SHIPPED}
    with zipfile.ZipFile(backup) as whole, zipfile.ZipFile(HERE / "backup.zip", "w", zipfile.ZIP_DEFLATED) as kept:
        dump = whole.read("database.sql").decode()
        for kind, path in files.items():
            dump = dump.replace(path.read_bytes().hex(), f"<the shipped {kind}>")
        kept.writestr("backup.json", whole.read("backup.json"))
        kept.writestr("database.sql", dump, compresslevel=9)
    return {kind: hashlib.sha256(path.read_bytes()).hexdigest() for kind, path in files.items()}


def make(site, folder):
    import_scenes(site, folder)
    studies = create_studies(site)
    for study in studies:
        study.halfway("idle")
    quiet_since = time.monotonic()
    facts = {"free_scenes": free_scenes(site), "token": site.run("token", "--name", "notebook")}
    colleague = add_colleague(site)
    time.sleep(max(0, quiet_since + 62 - time.monotonic()))
    for study in studies:
        study.consent("version 1")  # whoever joins makes the quiet ones idle
        study.leave("version 1")
        study.revise()
    for study in studies:
        study.fill()
        study.review(colleague)
        study.preview()
    facts["report"] = studies[0].evaluate()
    facts["report_says"] = re.search(r"\d+ objects in \d+ scenes", site.owner.request.get(facts["report"]).text())[0]
    site.owner.goto("about:blank")  # a study's page would measure the next submissions
    for study in studies:
        study.submit_without_posting()
    unmeasured = "SELECT 1 FROM studies_entry e JOIN scenes_scene s ON s.id = e.scene_id WHERE study_id IS NOT NULL"
    assert len(site.stack.sql(f"{unmeasured} AND e.submitted_at IS NULL AND s.submitted_at IS NOT NULL")) >= 2
    site.run("backup", folder / "backup.zip")
    facts |= {"made_at": int(time.time()), "blanked": keep_backup(folder / "backup.zip")}

    # What the release makes of that backup. These come after it, since they measure the last submissions.
    def api(address):
        return site.owner.request.get(f"/api/{address}", headers={"Authorization": f"Bearer {facts['token']}"}).json()

    addresses = ["studies", "scenes", *(f"scenes/{scene['id']}" for scene in facts["free_scenes"].values())]
    for slug in ("scenes", "objects", "imported"):
        addresses.append(f"studies/{slug}/scenes?status=all")
        (HERE / f"{slug}.zip").write_bytes(site.owner.request.get(f"/studies/{slug}/export.zip?status=all").body())
    for study in studies:
        recruitment = site.owner.request.get(f"{study.home}recruitment.csv").body()
        (HERE / f"{study.slug}-recruitment.csv").write_bytes(recruitment)
    facts |= {
        "api": {address: api(address) for address in addresses},
        "owner": {"cookies": cookies(site.owner)},
        "colleague": {"cookies": cookies(colleague), "username": "colleague", "password": PASSWORD},
        "studies": {study.slug: study.facts() for study in studies},
    }
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in facts.items())
    (HERE / "facts.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    assert not HERE.is_relative_to(Path(relations.graph.__file__).parents[1]), "Put the release on PYTHONPATH."
    expect.set_options(timeout=30_000)
    with tempfile.TemporaryDirectory() as scratch, Stack(Path(scratch)) as running, sync_playwright() as playwright:
        flags = ["--disable-quic", "--no-proxy-server"]
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        make(Installation(running, chromium), Path(scratch))

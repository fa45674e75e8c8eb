"""What people stored with a release opens whole in today's code.

`9659d5e/make.py` made the files. These tests use only pages, the HTTP API, commands and the socket.
"""

import csv
import hashlib
import html
import io
import json
import re
import time
import zipfile
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pytest
from playwright.sync_api import expect

import classifier.model
import relations.graph
import sketchweb
from tests.browser import drawing
from tests.sockets import Pen, Visitor
from tests.stack import Stack, wait_for

RELEASE = Path(__file__).with_name("9659d5e")
FACTS = json.loads((RELEASE / "facts.json").read_text())
STUDIES = FACTS["studies"]
SHIPPED = {"model": classifier.model.SHIPPED, "graph": relations.graph.SHIPPED}
DIGESTS = {FACTS["blanked"][kind]: hashlib.sha256(path.read_bytes()).hexdigest() for kind, path in SHIPPED.items()}
AGE = timedelta(seconds=int(time.time()) - FACTS["made_at"])

# What differs from the release on purpose, by study, as "objects.csv/model_label" or "scenes.jsonl/labels_shown".
# An added column, field or file needs no entry.
RANKING = ("model_label", "model_probability", "ranking", "label_rank", "ranking_shown", "model", "graph")
CHANGED = {
    "scenes": set(),
    "objects": {  # rankings were of the first stroke, and no guess had been shown
        *(f"{table}/{column}" for table in ("objects.csv", "labels.csv") for column in RANKING),
        *("scenes.csv/labels_shown", "scenes.jsonl/labels_shown"),
    },
    "imported": {"manifest.json/protocols"},  # nobody had seen it
}


def renewed(text):
    """As if it had been made just now with today's model and graph, so no session has expired and nobody gone idle."""
    for old, new in DIGESTS.items():
        text = text.replace(old, new)
    moment = r"\d{4}-\d\d-\d\d([ T])\d\d:\d\d:\d\d"
    return re.sub(moment, lambda found: (datetime.fromisoformat(found[0]) + AGE).isoformat(found[1]), text)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with zipfile.ZipFile(RELEASE / "backup.zip") as kept, zipfile.ZipFile(folder / "backup.zip", "w") as whole:
        dump = renewed(kept.read("database.sql").decode())
        for kind, path in SHIPPED.items():
            dump = dump.replace(f"<the shipped {kind}>", path.read_bytes().hex())
        whole.writestr("database.sql", dump)
        whole.writestr("backup.json", kept.read("backup.json"))
    restored = Stack(folder, SKETCHWEB_SECRET_KEY="")
    run(restored, "restore", folder / "backup.zip")
    with restored:
        yield restored


@pytest.fixture(scope="module", autouse=True)
def untouched(stack, tmp_path_factory):
    """The exports and the API's answers, taken before any test carries on with a study."""
    folder = tmp_path_factory.mktemp("untouched")
    for slug in CHANGED:
        private = ["--recruitment", folder / f"{slug}-recruitment.csv"]
        run(stack, "export", slug, "--status", "all", "--output", folder / slug, *private)
    (folder / "api.json").write_text(json.dumps({address: api(stack, address) for address in FACTS["api"]}))
    return folder


@pytest.fixture
def browser_of(new_page, stack):
    def with_cookies(person):
        page = new_page()
        page.context.add_cookies([{"name": n, "value": v, "url": stack.url} for n, v in person["cookies"].items()])
        return page

    return with_cookies


def run(stack, *arguments):
    done = stack.run(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def api(stack, address):
    opener = Visitor(stack.url).opener
    opener.addheaders = [("Authorization", f"Bearer {FACTS['token']}")]
    with opener.open(f"{stack.url}/api/{address}") as reply:
        return json.load(reply)


def lost(old, new, place=""):
    """The places where `new` does not hold what `old` did, each with an example. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        parts = [(value, new.get(key, "(absent)"), f"{place}/{key}".lstrip("/")) for key, value in old.items()]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        parts = [(*pair, place) for pair in zip(old, new, strict=True)]
    else:
        return {} if old == new else {place: (old, new)}
    return {where: example for part in parts for where, example in lost(*part).items()}


def parsed(name, text):
    if name.endswith(".json"):
        return json.loads(text)
    if not name.endswith(".csv"):
        return [json.loads(line) for line in text.splitlines()]
    rows = list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))
    return {f"{row['file']}/{row['column']}": row["type"] for row in rows} if name == "dictionary.csv" else rows


def scenes_in(path):
    """As the Python API reads them."""
    return [
        [(drawn.label, [stroke.tolist() for stroke in drawn.strokes]) for drawn in scene.objects]
        + [(None, [stroke.tolist()]) for stroke in scene.loose]
        for scene in sketchweb.read(path)
    ]


def pen_on(stack, page, scene):
    """A socket with this browser's cookies, which finds the scene as it was left."""
    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
    pen = Pen(type("Browser", (Visitor,), {"cookies": cookies})(stack.url), scene["id"])
    assert lost(scene, pen.scene) == {}
    return pen


def button(page, *names):
    name = re.compile(f"^({'|'.join(names)})$")
    return page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name))


def press_while_there(page, *names):
    for _ in range(6):
        page.wait_for_load_state()
        if not button(page, *names).count():
            return
        with page.expect_navigation():
            button(page, *names).first.click()
    pytest.fail(f"{page.url} does not lead on")


def come_back(browser_of, slug, role):
    page = browser_of(STUDIES[slug]["people"][role])
    page.goto(STUDIES[slug]["join_link"].replace("/join/", "/take/"))
    return page


def finish(stack, page, slug, role):
    """Draws what is still asked for. Returns the participant's scenes."""
    for _ in range(3):
        press_while_there(page, "I agree", "Carry on", "Continue", "Skip the practice", "Go to the next part", "Finish")
        if not page.get_by_role("application", name="Drawing surface").count():
            break
        for x in (300, 500) if slug == "scenes" else (300,):
            drawing.draw(page, "house", x, 100)
            if slug == "scenes":
                drawing.label(page, "house")
        drawing.submit(page)
    expect(page.get_by_text(STUDIES[slug]["completion_code"])).to_be_visible()
    pseudonym = STUDIES[slug]["people"][role]["pseudonym"]
    listed = api(stack, f"studies/{slug}/scenes?participant={pseudonym}")["items"]
    return [api(stack, f"studies/{slug}/scenes/{scene['scene_id']}") for scene in listed]


@pytest.mark.parametrize("slug", CHANGED)
def test_a_new_export_holds_all_that_the_old_one_did(untouched, slug):
    with zipfile.ZipFile(RELEASE / f"{slug}.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist() if name != "SHA256SUMS"}
    pairs = {name: (data, untouched / slug / name) for name, data in files.items()}
    if slug in STUDIES:
        name = f"{slug}-recruitment.csv"
        pairs["recruitment.csv"] = (RELEASE / name).read_bytes(), untouched / name
    old = {name: parsed(name, renewed(data.decode())) for name, (data, _) in pairs.items()}
    new = {name: parsed(name, path.read_bytes().decode()) for name, (_, path) in pairs.items()}
    if slug in STUDIES:  # this person had submitted all that was required, which now completes the study
        done = STUDIES[slug]["people"]["never posted on"]["pseudonym"]
        for row in (*new["participants.csv"], *new["recruitment.csv"]):
            if row["participant"] == done:
                assert row["status"] == "completed"
                row |= {"status": "active", "completed_at": ""}
    assert {place: example for place, example in lost(old, new).items() if place not in CHANGED[slug]} == {}


@pytest.mark.parametrize("slug", CHANGED)
def test_an_old_export_reads_as_the_same_scenes(untouched, slug, tmp_path):
    with zipfile.ZipFile(RELEASE / f"{slug}.zip") as archive:
        archive.extractall(tmp_path)
    assert len(scenes_in(tmp_path)) == FACTS["api"][f"studies/{slug}/scenes?status=all"]["count"]
    for name in ("", "scenes.jsonl", "quickdraw.ndjson"):
        assert scenes_in(tmp_path / name) == scenes_in(untouched / slug / name)


def test_prompted_drawings_are_ranked_again_whole_and_their_labels_were_not_shown(stack, tmp_path):
    def exported(name):
        return parsed(name, (tmp_path / name).read_text())

    def ranked():
        run(stack, "export", "objects", "--status", "all", "--output", tmp_path)
        return all(row["model_label"] for row in exported("objects.csv"))

    wait_for(ranked)
    with zipfile.ZipFile(RELEASE / "objects.zip") as archive:
        old = {row["scene_id"]: row for row in parsed("objects.csv", archive.read("objects.csv").decode())}
    rows = [row for row in exported("objects.csv") if row["scene_id"] in old]
    assert any(row["model_label"] != row["participant_label"] for row in old.values())
    assert [row["model_label"] for row in rows] == [row["participant_label"] for row in old.values()]
    assert {(row["model"], row["ranking_shown"]) for row in rows} == {(DIGESTS[FACTS["blanked"]["model"]], "0")}
    assert {row["labels_shown"] for row in exported("scenes.csv") if row["scene_id"] in old} == {"0"}


def test_the_old_token_gets_the_same_answers_but_the_imported_study_is_closed(untouched):
    old, new = json.loads(renewed(json.dumps(FACTS["api"]))), json.loads((untouched / "api.json").read_text())
    for scene in (new[address] for address in new if address.startswith("scenes/")):  # these were loose strokes
        proposed = [drawn for drawn in scene["objects"] if drawn.get("proposed")]
        scene["objects"] = [drawn for drawn in scene["objects"] if drawn not in proposed]
        scene["strokes"] = [stroke for drawn in proposed for stroke in drawn["strokes"]]
        if not scene["objects"]:
            del scene["objects"]
    assert {place for place in lost(old, new) if not re.fullmatch("studies/objects/.*/labels_shown", place)} == {
        "studies/is_open"
    }
    assert [study["slug"] for study in new["studies"] if not study["is_open"]] == ["imported"]


def test_free_scenes_come_back_the_same_and_are_labelled(stack, browser_of, tmp_path):
    page = browser_of(FACTS["owner"])
    for scene in FACTS["free_scenes"].values():
        page.goto(f"/scenes/{scene['id']}")
        drawing.labelled(page)
        pen_on(stack, page, scene).close()
    expect(drawing.names(page)).to_have_text(["house", "cloud"])
    for name in ("scene.json", "scene.svg"):
        address = f"/scenes/{FACTS['free_scenes']['edited']['id']}/download{Path(name).suffix}"
        (tmp_path / name).write_bytes(page.request.get(address).body())
        [old] = scenes_in(RELEASE / name)
        [new] = scenes_in(tmp_path / name)
        assert [drawn for drawn in new if drawn[0]] == [drawn for drawn in old if drawn[0]]
        # The release saved proposed groups as loose strokes.
        assert sorted(s for _, strokes in new for s in strokes) == sorted(s for _, strokes in old for s in strokes)
        assert [label for label, _ in old if label] == ["house", "tree"]


def test_every_page_that_the_owner_is_led_to_answers(browser_of):
    page = browser_of(FACTS["owner"])
    waiting = ["/scenes/", "/studies/", "/api/tokens", "/accounts/colleagues/", FACTS["report"]]
    waiting += [f"/studies/{slug}/review/?status=all" for slug in CHANGED]
    seen, pages = {urlsplit(address).path for address in waiting}, {}
    for address in waiting:
        reply = page.request.get(address)
        assert reply.ok, address
        if "html" in reply.headers["content-type"]:
            pages[urlsplit(address).path] = reply.text()
            for link in re.findall(r'(?:href|src)="([/?][^"]*)"', reply.text()):
                onward = urljoin(address, html.unescape(link))
                path = urlsplit(onward).path
                if path.startswith(("/studies/", "/scenes/")) and path not in seen and not path.endswith("export.zip"):
                    seen.add(path)
                    waiting.append(onward)
    assert FACTS["report_says"] in pages[FACTS["report"]]
    assert FACTS["report"] in pages["/studies/scenes/evaluate/"]
    assert "notebook" in pages["/api/tokens"]
    for slug, study in STUDIES.items():
        for person in study["people"].values():
            assert person["pseudonym"] in pages[f"/studies/{slug}/participants/{person['key']}/"]
        for words in ("barn", "colleague", "Unfinished", "Undone by owner", "Invited by mistake"):
            assert words in pages[f"/studies/{slug}/decisions/"]


def test_a_colleague_keeps_their_session_password_and_team(browser_of, new_page):
    colleague, page = FACTS["colleague"], new_page()
    page.goto("/studies/")
    page.get_by_label("Username").fill(colleague["username"])
    page.get_by_label("Password").fill(colleague["password"])
    press_while_there(page, "Sign in")
    for signed_in in (page, browser_of(colleague)):
        answers = {slug: signed_in.request.get(f"/studies/{slug}/team/", max_redirects=0).status for slug in CHANGED}
        assert answers == {"scenes": 200, "objects": 200, "imported": 404}


@pytest.mark.parametrize("slug", STUDIES)
def test_those_who_have_left_see_how_they_left(browser_of, slug):
    code = STUDIES[slug]["completion_code"]
    for role, words in {"completed": code, "prolific": code, "withdrew": "You have withdrawn"}.items():
        page = come_back(browser_of, slug, role)
        press_while_there(page, "Carry on")
        expect(page.get_by_text(words)).to_be_visible()


@pytest.mark.parametrize("slug", STUDIES)
@pytest.mark.parametrize("role", ["halfway", "idle", "resume link"])
def test_someone_with_ink_in_an_open_scene_finds_it_and_finishes(stack, browser_of, new_page, slug, role):
    if link := STUDIES[slug]["links"].get(role):
        page = new_page()
        page.goto(link)
    else:
        page = come_back(browser_of, slug, role)
    press_while_there(page, "Carry on", "Continue")
    left = STUDIES[slug]["people"][role]["scene"]
    assert drawing.ready(page) == left["id"]
    pen_on(stack, page, left).close()
    _, last = finish(stack, page, slug, role)
    kept = [stroke[0] for stroke in last["objects"][0]["strokes"]]
    assert kept[: len(left["strokes"])] == [pytest.approx(stroke["x"], abs=0.01) for stroke in left["strokes"]]


@pytest.mark.parametrize(
    ("slug", "role", "scenes"),
    [
        ("scenes", "questions", 2),
        ("scenes", "enough", 2),
        ("scenes", "never posted on", 3),
        ("objects", "practice", 2),
        ("objects", "never posted on", 2),
    ],
)
def test_someone_between_scenes_finishes(stack, browser_of, slug, role, scenes):
    assert len(finish(stack, come_back(browser_of, slug, role), slug, role)) == scenes


def test_links_work_as_they_did(stack, browser_of, new_page):
    study, stranger = STUDIES["objects"], new_page()
    assert [stranger.goto(study["links"][role]).status for role in ("used link", "invited and discarded")] == [404, 404]
    stranger.goto(f"{study['join_link']}?PROLIFIC_PID=pid-1")
    expect(stranger.get_by_text("You have already joined")).to_be_visible()
    stranger.goto(study["join_link"])
    expect(button(stranger, "I agree")).to_be_visible()
    for role, page in {"unused link": stranger, "used link": browser_of(study["people"]["used link"])}.items():
        page.goto(study["links"][role])
        assert len(finish(stack, page, "objects", role)) == 2


def test_a_new_preview_replaces_the_old(browser_of):
    page = browser_of(FACTS["owner"])
    for slug in STUDIES:
        page.goto(f"/studies/{slug}/preview/")
        press_while_there(page, "I agree", "Continue")
        expect(button(page, "End preview")).to_be_visible()
        expect(page.get_by_role("application", name="Drawing surface")).to_be_visible()


def test_only_free_scenes_take_labels_of_ones_own(stack):
    found = stack.sql(
        "SELECT DISTINCT trial.id IS NULL, coalesce((rules ->> 'own_labels')::bool, true) "
        "FROM scenes_scene AS scene LEFT JOIN studies_trial AS trial ON trial.scene_id = scene.id"
    )
    assert sorted(found) == [(False, False), (True, True)]

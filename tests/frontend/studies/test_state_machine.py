"""People come and go in shared browsers, press what their pages show however stale, go idle, and are reviewed.

Pages are requested over HTTP and their own forms are posted. Ink goes through the checks and the code of the socket.
"""

import csv
import io
import json
import re
from collections import Counter
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin

import pytest
from django.contrib.auth.models import AnonymousUser
from django.db import connection, transaction
from django.test import Client
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from frontend.studies.participant.devices import set_up_token
from scenes.access import may_draw
from scenes.models import Scene, Stroke
from studies import dashboard
from studies.design.task_types import task_of
from studies.export.contents import Export
from studies.models import Decision, Link
from studies.participation import enrolment, links, seats
from studies.review import decisions
from tests.lab import files_of, go_quiet, prompted_study, send, set_cap, small_study
from tests.sockets import stroke

CATEGORIES = ["house", "sun", "tree"]
QUESTIONS = [{"text": "Hand", "choices": []}]
any_index = st.integers(0, 99)


class Controls(HTMLParser):
    """A page's buttons and its links within the study, each as (address, fields); a link has no fields."""

    def __init__(self, url, text):
        super().__init__()
        self.url, self.form, self.found = url, None, []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form" and given.get("method") == "post":
            self.form = urljoin(self.url, given.get("action", "")), {}
        elif tag == "input" and self.form and given.get("type") == "hidden":
            self.form[1][given["name"]] = given["value"]
        elif tag == "button" and self.form:
            own = {given["name"]: given.get("value", "")} if "name" in given else {}
            self.found.append((self.form[0], self.form[1] | own))
        elif tag == "a" and given["href"].startswith(("/take/", "/join/")):
            self.found.append((given["href"], None))

    def handle_endtag(self, tag):
        if tag == "form":
            self.form = None


@dataclass(eq=False)
class Browser:
    client: Client = field(default_factory=lambda: Client(enforce_csrf_checks=True))
    holds: str | None = None
    """Whom it should hold, going by what was done in it."""


@dataclass(eq=False)
class Tab:
    browser: Browser
    url: str
    controls: list
    scene: str | None


def named(url):
    return match[1] if (match := re.match(r"/take/\w+/(p-\w+)/", url)) else None


def pick(items, index):
    items = list(items)
    return items[index % len(items)] if items else None


class Lab(RuleBasedStateMachine):
    def __init__(self, owner, kind, seen):
        super().__init__()
        self.owner, self.kind, self.seen = owner, kind, seen
        self.savepoint = transaction.savepoint()

    def teardown(self):
        connection.check_constraints()
        transaction.savepoint_rollback(self.savepoint)

    @initialize(cap=st.integers(1, 2), questions=st.booleans(), practice=st.booleans(), each=st.integers(1, 2))
    def set_up(self, cap, questions, practice, each):
        start = {"questions": QUESTIONS * questions, "practice": practice}
        if self.kind == "objects":
            study = prompted_study(self.owner, CATEGORIES[: 1 + each], quota=1, each=each, **start)
        else:
            groups = [{"name": name, "categories": CATEGORIES, "fewest": 1, "most": 2} for name in "ab"[:each]]
            study = small_study(self.owner, groups=groups, min_objects=1, **start)
        self.study = set_cap(study, cap)
        self.browsers, self.tabs = [Browser() for _ in range(3)], []
        self.ink = {}
        """The acknowledged strokes that must still be there, each with its scene and its participant."""
        self.strokes_sent = self.completions_restored = 0
        self.exported = None
        links.invite(study, ["", ""])
        device = self.request(self.browsers[0], f"/join/{study.code}/device/{set_up_token(study)}/")
        self.request(device.browser, *device.controls[-1])
        for browser in range(2):
            self.arrive(browser, "shared", 0, agree=True)

    def data(self):
        """Each participant's own. Going idle is left out, since anybody's arrival may notice that."""
        found = {}
        for row in self.study.participants.values():
            status = row["status"].replace("idle", "active")
            found[row["pseudonym"]] = [row | {"status": status}]
        own = ("trials", "trials__finished_at", "trials__scene__revision")
        for name, *trial in self.study.participants.order_by("trials").values_list("pseudonym", *own):
            found[name].append(trial)
        return found

    def request(self, browser, url, fields=None):
        """Returns the tab as it then is, and checks that nobody's data changed but that of whom the browser holds."""
        before = self.data()
        response = (
            browser.client.get(url, follow=True) if fields is None else browser.client.post(url, fields, follow=True)
        )
        assert response.status_code in (200, 403, 404), url
        reached = urljoin(url, response.redirect_chain[-1][0]) if response.redirect_chain else url
        acting = browser.holds if named(url) == browser.holds else None
        if fields is not None and named(url) is None and named(reached):  # consent, or a resume link
            acting = browser.holds = named(reached)
        changed = {name for name, data in self.data().items() if data != before.get(name)}
        assert changed <= ({acting} if fields is not None else set()), (url, fields)
        if named(reached):
            assert (response.status_code == 200) == (named(reached) == browser.holds) or "expired" in response.text
        if acting and fields and response.status_code == 200:
            self.note_effect(browser, url, fields)
        if heading := re.search(r"<h1>([^<]*)", response.text):
            self.seen.add(heading[1])
        scene = re.search(r'data-scene="(.+?)"', response.text)
        return Tab(browser, reached, Controls(reached, response.text).found, scene and scene[1])

    def note_effect(self, browser, url, fields):
        if url.endswith("/next-participant/") and "confirm" in fields:
            browser.holds = None
        elif url.endswith("/withdraw/") and "confirm" in fields:
            self.give_up_ink(lambda scene, name, trial: name == browser.holds)
        elif url.endswith("/skip/"):
            self.give_up_ink(lambda scene, name, trial: str(trial) == fields["trial"])

    def give_up_ink(self, which):
        self.ink = {key: whose for key, whose in self.ink.items() if not which(*whose)}

    def open(self, browser, url):
        self.tabs = [self.request(browser, url), *self.tabs[:7]]

    def act(self, index, control, *, keep_old):
        """With `keep_old` the page that was pressed stays open too, as a second tab or the Back button has it."""
        tab = self.tabs[index]
        self.tabs[index : index + 1] = [self.request(tab.browser, *control), *[tab] * keep_old]

    @rule(
        browser=any_index, way=st.sampled_from(["shared", "Prolific", "personal"]), which=any_index, agree=st.booleans()
    )
    def arrive(self, browser, way, which, agree):
        url = f"/join/{self.study.code}/" + f"?PROLIFIC_PID=id{which % 3}" * (way == "Prolific")
        if way == "personal" and (link := pick(Link.objects.order_by("pk"), which)):
            url = f"/p/{link.token}/"
        self.open(pick(self.browsers, browser), url)
        for _ in range(2 * agree):
            if not named(self.tabs[0].url):
                self.go_on(0, keep_old=True)

    @rule(tab=any_index, control=any_index, keep_old=st.booleans(), confirm=st.booleans())
    def press_anything(self, tab, control, keep_old, confirm):
        tab %= len(self.tabs)
        if chosen := pick(self.tabs[tab].controls, control):
            self.act(tab, chosen, keep_old=keep_old)
            if confirm and (
                buttons := [each for each in self.tabs[tab].controls if {"confirm", "link"} & set(each[1] or ())]
            ):
                self.act(tab, buttons[0], keep_old=False)

    @rule(tab=any_index, steps=st.integers(1, 6), keep_old=st.booleans())
    def work(self, tab, steps, keep_old):
        tab %= len(self.tabs)
        for _ in range(steps):
            self.go_on(tab, keep_old=keep_old)

    def go_on(self, index, *, keep_old):
        """Does what the page mainly asks for."""
        tab = self.tabs[index]
        buttons = [(url, fields) for url, fields in tab.controls if fields and not {"confirm", "decline"} & set(fields)]
        buttons += [(url, fields) for url, fields in tab.controls if "instead_of" in url and not fields]
        if tab.scene:
            self.draw(index, submit=True)
            buttons = buttons[-1:]
        if buttons:
            self.act(index, buttons[0], keep_old=keep_old)

    @rule(tab=any_index)
    def reload(self, tab):
        tab %= len(self.tabs)
        self.act(tab, (self.tabs[tab].url,), keep_old=False)

    @precondition(lambda self: any(tab.scene for tab in self.tabs))
    @rule(tab=any_index, submit=st.booleans())
    def use_the_socket(self, tab, submit):
        self.draw(pick((index for index, each in enumerate(self.tabs) if each.scene), tab), submit=submit)

    def draw(self, index, *, submit):
        tab = self.tabs[index]
        if not (scene := Scene.objects.filter(pk=tab.scene).first()):
            return
        allowed = may_draw(scene, AnonymousUser(), tab.browser.client.session)
        person = scene.trial.participant
        stopped = person.discarded and person.status != "completed" and not scene.trial.finished_at
        assert allowed == (tab.browser.holds == named(tab.url) and not stopped) and person.pseudonym == named(tab.url)
        if not allowed:
            return
        self.strokes_sent += 1
        key = f"s{self.strokes_sent}"
        if send(scene, stroke(key)).type == "ack" and not scene.trial.practice:
            self.ink[key] = scene.pk, named(tab.url), scene.trial.pk
        if submit:
            send(scene, {"op": "label", "object": "o1", "label": scene.rules.prompt or "sun"}, {"op": "submit"})

    @rule(who=any_index)
    def go_idle(self, who):
        if person := pick(self.study.participants.filter(status="active").order_by("pk"), who):
            go_quiet(person)

    @rule(who=any_index, meanwhile=st.integers(0, 6), afterwards=st.integers(1, 4))
    def be_replaced_while_idle(self, who, meanwhile, afterwards):
        """Someone joins in another browser and gets some way, and then the idle person goes on in their old tab."""
        active = self.study.participants.filter(status="active").values_list("pseudonym", flat=True)
        if tab := pick((tab for tab in self.tabs if named(tab.url) == tab.browser.holds in active), who):
            go_quiet(self.study.participants.get(pseudonym=tab.browser.holds))
            self.arrive(self.browsers.index(tab.browser) + 1, "shared", 0, agree=True)
            self.work(0, meanwhile, keep_old=False)
            self.tabs.insert(0, tab)
            self.work(0, afterwards, keep_old=False)

    @rule(tab=any_index, control=any_index)
    def take_over_the_browser(self, tab, control):
        """Someone new joins in another tab, and then something is pressed in the old one."""
        tab = pick(self.tabs, tab)
        self.arrive(self.browsers.index(tab.browser), "shared", 0, agree=True)
        if tab in self.tabs:
            self.press_anything(self.tabs.index(tab), control, keep_old=True, confirm=True)

    @rule(which=any_index, action=st.sampled_from(["accept", "discard", "exclude", *CATEGORIES]))
    def review(self, which, action):
        if action == "exclude":
            decisions.exclude(pick(self.study.participants.order_by("-pk"), which), self.owner, "Careless")
        elif trial := pick(self.study.trials.exclude(measured_at=None).order_by("pk"), which):
            if action == "accept":
                decisions.accept(trial, self.owner)
            elif action == "discard":
                decisions.discard(trial, self.owner, "A scribble")
            else:
                decisions.relabel(trial, self.owner, "o1", action)

    @rule(which=any_index)
    def undo(self, which):
        if decision := pick(Decision.objects.filter(undone_at=None).order_by("pk"), which):
            self.completions_restored += decision.trial is None and decision.participant.status == "completed"
            decisions.undo(decision, self.owner)

    @rule(who=any_index)
    def withdraw_for_them(self, who):
        person = pick(self.study.participants.order_by("pk"), who)
        enrolment.withdraw(person)
        self.give_up_ink(lambda scene, name, trial: name == person.pseudonym)
        assert not Scene.objects.filter(access_key=person.access_key).exists()

    @invariant()
    def the_cap_holds(self):
        """Undoing a discard cannot take a completion back. Only that, and Prolific's replacements, may pass the cap."""
        seated = seats.seated(self.study)
        replacements = max(0, seated.exclude(recruitment_key="").count() - 1)
        assert seated.count() <= self.study.cap + self.completions_restored + replacements

    @invariant()
    def nobody_completes_without_drawing(self):
        assert (
            not self.study.participants.filter(status="completed").exclude(trials__measured_at__isnull=False).exists()
        )

    @invariant()
    def no_acknowledged_ink_vanishes(self):
        assert {(key, whose[0]) for key, whose in self.ink.items()} <= set(Stroke.objects.values_list("key", "scene"))

    @invariant()
    def every_count_agrees_with_the_export(self):
        state = [list(rows.order_by("pk").values()) for rows in (self.study.trials, self.study.participants)]
        if state == self.exported:
            return
        self.exported, study, files = state, self.study, files_of(Export(self.study))
        scenes, objects, people = (
            list(csv.DictReader(io.StringIO(files[f"{name}.csv"].decode("utf-8-sig"))))
            for name in ("scenes", "objects", "participants")
        )
        task, left_out = task_of(study.protocol()), json.loads(files["manifest.json"])["left_out"]
        shown, counted = dashboard.scenes(study), dashboard.people(study)
        assert (shown["kept"], shown["discarded"]) == (len(scenes), left_out["discarded_scenes"])
        assert {row["participant"]: int(row["scenes"]) for row in people} == Counter(s["participant"] for s in scenes)
        groups = Counter({bar.name: bar.value for bar in dashboard.by_group(study, task)})
        assert groups == Counter(scene["scene_type"] for scene in scenes)

        surplus = {scene["scene_id"] for scene in scenes if scene["surplus"] == "1"}
        for bar in dashboard.by_category(study, task):
            own = Counter(row["scene_id"] in surplus for row in objects if row["label"] == bar.name)
            assert (bar.value, bar.surplus) == (own[False], own[True])
            assert bar.value <= task.quota().get(bar.name, bar.value)

        completed = study.participants.filter(status="completed", discarded=False)
        assert counted["completed"] <= study.cap and counted["completed"] + counted["over_cap"] == completed.count()
        with_scenes = set(completed.values_list("pseudonym", flat=True)) & {scene["participant"] for scene in scenes}
        assert {row["participant"] for row in people if row["status"] == "completed"} == with_scenes
        if not counted["active"] and study.cap > counted["completed"]:
            met = all(bar.value == bar.out_of for bar in dashboard.by_category(study, task) if bar.is_quota)
            assert enrolment.is_full(study) == (bool(task.quota()) and met)


@pytest.mark.parametrize("kind", ["scenes", "objects"])
def test_whatever_people_do_the_promises_hold(owner, kind):
    seen = set()
    run_state_machine_as_test(
        lambda: Lab(owner, kind, seen), settings=settings(max_examples=12, stateful_step_count=40)
    )
    assert {"Thank you, that is everything", "This study is full", "Carry on, or someone new?"} <= seen

"""A class: joining without consent, the wall, and what the export says. `test_access` covers who may open the wall."""

import json
import re
from datetime import timedelta

import pytest
from django.test import Client
from hypothesis import given, settings
from hypothesis import strategies as st

from ink.reading import read_scenes
from scenes.live import worker
from scenes.models import Scene
from studies import dashboard
from studies.design.protocols import create_study, revise
from studies.export.contents import Export
from studies.export.packing import write_folder
from studies.participation import enrolment, flow
from studies.review import decisions, wall
from tests.frontend.studies.test_setup import send as save_form
from tests.lab import complete, drawing, edit, files_of, scene_of, send, set_cap, submit, table

START = {"start": "", "version": 1}


@pytest.fixture
def lesson(owner):
    return create_study(owner, "Year 5", "classroom")


def drawn(study, *labels):
    person = enrolment.join(study)
    submit(scene_of(person), *labels)
    return person.trials.get()


def live(researcher, study, query=""):
    return researcher.get(f"/studies/{study.slug}/wall/live/{query}").text


def names(researcher, study, query=""):
    return re.findall(r"<bdi[^>]*>(.*?)</bdi>", live(researcher, study, query))


def tap(researcher, trial, action):
    assert researcher.post(f"/studies/{trial.study.slug}/review/{trial.pk}/{action}/").status_code == 204


def test_only_a_class_needs_no_consent_text_and_it_keeps_none(lesson, researcher):
    address = f"/studies/{lesson.slug}/edit/"
    assert "Give a consent text" in save_form(researcher, address, classroom="").text
    assert save_form(researcher, address, consent="Never shown").status_code == 302
    assert lesson.protocols.get().consent == ""


def test_thirty_pupils_at_one_address_start_at_one_tap_and_a_previewer_takes_no_seat(lesson):
    link = f"/join/{set_cap(lesson, 30).code}/"
    page = Client().get(link).text
    assert "Start drawing" in page and "onsent" not in page and not lesson.participants.exists()
    for _ in range(30):
        assert Client().post(link, START).url.startswith("/take/")
    assert list(lesson.participants.values_list("status", "consented_at")) == [("active", None)] * 30
    assert lesson.trials.count() == 30


def test_pupils_take_turns_at_one_tablet_under_a_cap(lesson):
    set_cap(lesson, 30)
    for _ in range(enrolment.PEOPLE_A_BROWSER + 1):
        submit(scene_of(enrolment.join(lesson, browser="tablet")), "sun")
    assert wall.drawings(lesson).count() == enrolment.PEOPLE_A_BROWSER + 1


@pytest.mark.parametrize("sent", [START, {"start": ""}])
def test_start_in_an_old_tab_is_never_taken_for_consent(client, lesson, sent):
    revise(lesson, classroom=False, consent="Do you agree?")
    page = client.post(f"/join/{lesson.code}/", sent).text
    assert "Do you agree?" in page and "just been changed" in page and not lesson.participants.exists()


def test_a_pupil_who_draws_again_counts_as_drawing(lesson):
    person = drawn(lesson, "sun").participant
    assert dashboard.drawing_now(lesson) == []
    flow.choose(person, 0, another=True)
    assert [row["pk"] for row in dashboard.drawing_now(lesson)] == [person.pk]


def test_the_wall_has_labels_and_guesses_and_sends_each_picture_once(lesson, researcher):
    drawn(lesson, "house", "tree")
    scene = scene_of(enrolment.join(lesson))
    edit(scene, *drawing("sun")[:-1])
    assert names(researcher, lesson) == ["house", "tree"]
    send(scene, {"op": "submit"})
    stamps = re.findall(r'data-stamp="(\w+)"', live(researcher, lesson))
    have = f"?have={','.join(stamps)}"
    assert len(stamps) == 2 and "<svg" not in live(researcher, lesson, have)
    Scene.objects.update(waiting_since=lesson.created_at - timedelta(hours=1))  # a test's now() stands still
    worker.label_waiting()
    assert "sun?" in names(researcher, lesson, have)
    revise(lesson, language="de", display_names={"house": "Hütte"})
    assert names(researcher, lesson, have) == ["Sonne?", "Hütte", "Baum"]
    assert "Tap a drawing" not in live(researcher, lesson)


def test_typed_words_show_only_while_the_teacher_allows_them(lesson, researcher, owner):
    typed = [
        change | {"how": "own"} if change.get("label") == "<b>poo" else change for change in drawing("<b>poo", "sun")
    ]
    assert edit(scene_of(enrolment.join(lesson)), *typed).type == "refused"
    revise(lesson, own_labels=True)
    person = enrolment.join(lesson)
    send(scene_of(person), *typed, {"op": "submit"})
    assert names(researcher, lesson) == ["&lt;b&gt;poo", "sun"]
    revise(lesson, own_labels=False)
    assert "poo" not in live(researcher, lesson)
    decisions.relabel(person.trials.get(), owner, "o0", "starfruit")
    assert names(researcher, lesson) == ["starfruit", "sun"]


def test_only_those_who_were_told_of_the_wall_and_are_still_here_are_on_it(study, researcher, owner):
    complete(study)
    revise(study, classroom=True, min_objects=1)
    withdrawn, discarded, _ = (drawn(study, label).participant for label in ("house", "tree", "sun"))
    assert names(researcher, study) == ["sun", "tree", "house"]
    enrolment.withdraw(withdrawn)
    decisions.exclude(discarded, owner, "Rude")
    assert names(researcher, study) == ["sun"] and names(researcher, study, "?hidden") == []


def test_a_hidden_drawing_is_listed_apart_and_left_out_of_the_export(lesson, researcher):
    trial = drawn(lesson, "sun")
    tap(researcher, trial, "hide")
    assert (names(researcher, lesson), names(researcher, lesson, "?hidden")) == ([], ["sun"])
    assert table(files_of(Export(lesson)), "scenes.csv").empty
    tap(researcher, trial, "put-back")
    assert (names(researcher, lesson), names(researcher, lesson, "?hidden")) == (["sun"], [])


def test_after_any_taps_the_last_holds_and_no_other_verdict_is_undone(lesson, owner):
    trial = drawn(lesson, "sun")

    @settings(max_examples=15)
    @given(st.sampled_from(["unreviewed", "accepted", "discarded"]), st.lists(st.booleans(), min_size=1, max_size=4))
    def check(verdict, hides):
        for decision in trial.decisions.filter(undone_at=None):
            decisions.undo(decision, owner)
        if verdict == "accepted":
            decisions.accept(trial, owner)
        elif verdict == "discarded":
            decisions.discard(trial, owner, "A copy")
        for hiding in hides:
            (wall.hide if hiding else wall.put_back)(lesson, trial.pk, owner)
        assert lesson.trials.get().status == ("discarded" if hides[-1] else verdict)
        assert wall.drawings(lesson, hidden=True).exists() == (hides[-1] and verdict != "discarded")

    check()


def test_the_export_says_that_no_consent_was_asked(lesson, tmp_path):
    drawn(lesson, "sun")
    files = files_of(Export(lesson))
    people = table(files, "participants.csv")
    assert people.consent_asked.tolist() == [0] and people.consented_at.isna().all()
    assert all(b"no consent was asked" in files[name].lower() for name in ("manifest.json", "README.txt"))
    assert not json.loads(files["manifest.json"])["protocols"][0].get("consent")
    write_folder(Export(lesson), tmp_path)
    assert [scene.objects[0].label for scene in read_scenes(tmp_path)] == ["sun"]

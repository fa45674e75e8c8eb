"""Questions, through the requests that the pages send."""

import json
import re

import pytest
from django.test import Client

from studies.design import protocols
from studies.export.contents import Export
from studies.participation import enrolment, flow, seats
from studies.participation.progress import Step
from tests.frontend.studies.test_setup import send
from tests.lab import do_scene, files_of, fresh, go_quiet, prompted_study, set_cap, small_study, step_of, table

AGE = {"text": "Age", "choices": [], "kind": "number", "low": 1, "high": 120, "right": ["18+"], "screens_out": True}
MOOD = {"text": "Mood", "choices": [], "kind": "scale", "low": -2, "high": 2, "labels": ["Bad", "Good"]}
CHECK = {"text": "Which animal?", "choices": [], "after": True, "right": ["Zebra"]}


def asking(owner, *questions, quota=5):
    return prompted_study(owner, ["sun"], quota=quota, each=1, questions=list(questions))


def joined(study):
    client = Client()
    take = client.post(f"/join/{study.code}/", {"agree": ""}).url
    return client, take, study.participants.latest("pk")


def test_a_wrong_answer_screens_out_for_good_and_frees_the_seat(owner):
    study = set_cap(asking(owner, AGE), 1)
    client, take, person = joined(study)
    assert "not a match" in client.post(f"{take}answers/", {"q0": "17,5"}, follow=True).text
    for second_try in ("30", "thirty"):
        assert "not a match" in client.post(f"{take}answers/", {"q0": second_try}, follow=True).text
    assert (fresh(person).answers, person.trials.count(), seats.has_free_seat(study)) == ({"Age": "17.5"}, 0, True)
    assert json.loads(files_of(Export(study))["manifest.json"])["left_out"]["screened_out_participants"] == 1


@pytest.mark.parametrize(
    ("sent", "message"),
    [
        ({"q0": " "}, "Please answer"),
        ({"q0": "old"}, "one number in digits"),
        ({"q0": "121"}, "outside the range"),
        ({"q0": "1" * 2001}, "shorten"),
    ],
)
def test_a_faulty_answer_comes_back_with_its_cause_and_the_other_answers(owner, sent, message):
    client, take, person = joined(asking(owner, AGE, MOOD))
    page = client.post(f"{take}answers/", sent | {"q1": "-1"}).text
    assert message in page and 'value="-1" checked' in page
    assert (fresh(person).answers, step_of(person)) == ({}, Step.QUESTIONS)
    assert client.get(f"{take}answers/").url == take


def test_a_page_is_the_same_whichever_answers_are_right(owner):
    def page(*right):
        choice = {"text": "Hand", "choices": ["Left", "Right"]}
        study = asking(owner, *(q | {"right": [r]} for q, r in zip((AGE, MOOD, choice), right, strict=True)))
        client, take, _ = joined(study)
        pages = client.get(take).text + client.post(f"{take}answers/", {"q0": "30", "q2": "Left"}).text
        return re.sub(r'(csrfmiddlewaretoken" value=)"\w+"', r"\1", pages.replace(take, ""))

    assert page("18+", "2", "Left") == page("under 12", "-1 to 0", "Right")


def test_questions_after_the_drawing_come_before_completing_and_an_old_form_does_not_answer_them(owner):
    study = asking(owner, MOOD, MOOD | {"after": True})
    client, take, person = joined(study)
    client.post(f"{take}answers/", {"after": "1", "q1": "2"})
    client.post(f"{take}answers/", {"q0": "-2"})
    client.post(f"{take}answers/", {"after": "1", "q1": "2"})
    do_scene(fresh(person))
    page = client.post(f"{take}answers/", {"q0": "0"}, follow=True).text
    assert "Before you finish" in page and study.completion_code not in page and fresh(person).completed_at is None
    assert study.completion_code in client.post(f"{take}answers/", {"after": "1", "q1": "1"}, follow=True).text
    client.post(f"{take}answers/", {"after": "1", "q1": "0"})
    row = table(files_of(Export(study)), "participants.csv").iloc[0]
    assert (row.status, row.answer_mood, row.answer_mood_after, row.flagged) == ("completed", -2, 1, 0)


def test_they_come_after_the_optional_scenes_too(owner):
    group = {"name": "free", "categories": [], "fewest": 1, "most": 2}
    person = do_scene(enrolment.join(small_study(owner, groups=[group], questions=[CHECK])))
    assert (person.status, step_of(person)) == ("active", Step.OFFER)
    assert step_of(flow.choose(person, 0, another=False)) == Step.CLOSING_QUESTIONS


def test_someone_who_goes_idle_over_them_keeps_their_answers_and_completes_only_with_a_seat(owner):
    study = set_cap(asking(owner, CHECK), 1)
    slow = do_scene(enrolment.join(study))
    go_quiet(slow)
    other = enrolment.join(study)
    slow = flow.answer(slow, {"Which animal? (after)": "zebra"}, after=True)
    assert (slow.completed_at, step_of(slow)) == (None, Step.FULL)
    enrolment.withdraw(other)
    assert step_of(flow.advance(slow)) == Step.COMPLETED


def test_screening_out_after_the_drawing_gives_the_seat_and_the_prompt_to_the_next_person(owner):
    study = set_cap(asking(owner, CHECK | {"screens_out": True}, quota=1), 1)
    first = do_scene(enrolment.join(study))
    assert enrolment.is_full(study)
    assert step_of(flow.answer(first, {"Which animal? (after)": "horse"}, after=True)) == Step.SCREENED_OUT
    second = flow.answer(do_scene(enrolment.join(study)), {"Which animal? (after)": " “ZEBRA.” "}, after=True)
    scenes = table(files_of(Export(study)), "scenes.csv")
    assert (step_of(second), list(scenes.screened_out), list(scenes.surplus)) == (Step.COMPLETED, [1, 0], [0, 0])


def test_a_flag_stops_nobody_and_shows_in_the_list_on_their_page_and_in_the_export(owner, researcher):
    study = asking(owner, CHECK)
    wrong, right = (
        flow.answer(do_scene(enrolment.join(study)), {"Which animal? (after)": animal}, after=True)
        for animal in ("horse", "zebra")
    )
    protocols.revise(study, questions=[CHECK | {"right": ["horse"]}])
    listed = researcher.get("/studies/things/participants/?status=flagged")
    assert list(listed.context["rows"]) == [wrong] and "includes 1 who was" in listed.text
    pages = [researcher.get(f"/studies/things/participants/{person.pk}/").text for person in (wrong, right)]
    assert ["Right: Zebra" in page for page in pages] == [True, False]
    people = table(files_of(Export(study)), "participants.csv")
    assert (set(people.status), list(people.flagged)) == ({"completed"}, [1, 0])
    assert people.wrong_answers[0] == "answer_which_animal_after"


def save_questions(researcher, *rows):
    typed = {f"questions__{n}__{name}": value for n, row in enumerate(rows) for name, value in row.items()}
    return send(researcher, "/studies/small/edit/", questions__TOTAL_FORMS=len(rows), **typed)


def test_the_form_stores_what_applies_and_saving_it_again_makes_no_version(researcher, study):
    protocols.revise(study, min_ink=250)
    save_questions(
        researcher,
        {"text": "Age", "kind": "number", "low": "1", "high": "120,0", "right": "18+", "screens_out": "True"},
        {"text": "Mood", "kind": "scale", "choices": "left over", "labels": "Bad; Good"},
        {"text": "Mood", "choices": "Bad; Good", "low": "left over", "after": "on", "right": "good"},
        {"text": "", "kind": "", "screens_out": ""},
    )
    after = {"text": "Mood", "choices": ["Bad", "Good"], "after": True, "right": ["Good"]}
    assert study.protocol().questions == [AGE, MOOD | {"low": 1, "high": 5}, after]
    assert send(researcher, "/studies/small/edit/").status_code == 302
    assert (study.protocol().version, study.protocol().min_ink) == (3, 250)


def test_the_form_refuses_a_question_that_cannot_work(researcher, study):
    faults = {
        "not one of the answers": {"choices": "Yes; No", "right": "Maybe"},
        "which answers let people in": {"screens_out": "True"},
        "not a number, or a range": {"kind": "number", "right": "65 to 18"},
        "Nobody can answer “18+”": {"kind": "number", "high": "12", "right": "18+"},
        "Nobody can answer “4,5”": {"kind": "scale", "right": "4,5"},
        "more than the lowest": {"kind": "number", "low": "5", "high": "1"},
        "Type a number": {"kind": "scale", "low": "one"},
        "2 to 11 whole numbers": {"kind": "scale", "high": "1000000000"},
        "Label both ends": {"kind": "scale", "labels": "Good"},
    }
    page = save_questions(researcher, *({"text": f"Q{n}"} | row for n, row in enumerate(faults.values()))).text
    assert [message for message in faults if message not in page] == [] and study.protocols.count() == 1


def test_someone_who_is_screened_out_cannot_go_back_and_start_as_someone_new(owner):
    study = asking(owner, AGE)
    client, link = Client(), f"/join/{study.code}/"
    client.get(link)
    client.post(client.post(link, {"agree": "", "nonce": "first"}).url + "answers/", {"q0": "12"})
    again = client.post(client.get(link).context["as_newcomer"], {"agree": "", "nonce": "second"})
    assert "already been used" in again.text and study.participants.count() == 1

"""People who come from Prolific, Sona, MTurk or a Qualtrics survey, and their way back."""

import html
import io
import re

import pandas as pd
import pytest
from django.contrib.auth.models import AnonymousUser
from django.test import Client

from scenes.access import may_draw
from studies.locking import locked
from studies.models import Study
from studies.participation import enrolment, flow, links
from studies.review import decisions
from tests.frontend.studies.test_devices import consent, person_at, resume_link
from tests.frontend.studies.test_joining import AGREE, twin
from tests.frontend.studies.test_setup import send
from tests.lab import complete, do_scene, fresh, go_quiet, prompted_study, scene_of, small_study, submit

CREDIT = "https://uni.sona.example/webstudy_credit.aspx?experiment_id=9&credit_token=4e&survey_code="
ONE_SCENE = [{"name": "outside", "categories": ["house", "sun"], "fewest": 1, "most": 1}]


@pytest.fixture
def study(owner):
    return small_study(owner, groups=ONE_SCENE)


def set_up(study, **chosen):
    """Returns the shared link."""
    Study.objects.filter(pk=study.pk).update(**chosen)
    study.refresh_from_db()
    return f"/join/{study.code}/"


def finish(client, study, take):
    submit(scene_of(person_at(study, take)))
    return client.post(f"{take}next/", follow=True)


def way_back(response):
    found = re.search(r'href="([^"]*)"[^>]*>Return to the recruiting site', response.text)
    return found and html.unescape(found[1])


@pytest.mark.parametrize(
    ("chosen", "query", "tokens", "redirect", "filled"),
    [
        (
            {"recruiter": "prolific"},
            "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
            {"{{%PROLIFIC_PID%}}": "5ab", "{{%STUDY_ID%}}": "st", "{{%SESSION_ID%}}": "a%26b"},
            "https://site.example/?p={{%PROLIFIC_PID%}}&s={session_id}",
            "https://site.example/?p=5ab&s=a%26b",
        ),
        *(
            ({"recruiter": "sona"}, "?SONA_ID=%SURVEY_CODE%", {"%SURVEY_CODE%": "407"}, CREDIT + end, CREDIT + "407")
            for end in ("XXXX", "%SONA_ID%", "%SURVEY_CODE%")
        ),
        (
            {"recruiter": "sona", "id_parameter": "id"},
            "?id=%SURVEY_CODE%",
            {"%SURVEY_CODE%": "407"},
            CREDIT + "${e://Field/id}",
            CREDIT + "407",
        ),
        (
            {"recruiter": "qualtrics", "kept_parameters": " arm; lab,"},
            "?ResponseID=${e://Field/ResponseID}&arm=${e://Field/arm}&lab=${e://Field/lab}",
            {"${e://Field/ResponseID}": "R_1x", "${e://Field/arm}": "B", "${e://Field/lab}": ""},
            "https://site.example/jfe/form/SV_2?first={ResponseID}&arm={arm}&lab={lab}",
            "https://site.example/jfe/form/SV_2?first=R_1x&arm=B&lab=",
        ),
        (
            {"recruiter": "other", "id_parameter": "rid"},
            "?rid={rid}",
            {"{rid}": "ada@uni.example"},
            "https://site.example/{exit}/{rid}",
            "https://site.example/completed/ada%40uni.example",
        ),
    ],
)
def test_from_the_form_to_the_recruiter_and_back(researcher, client, study, chosen, query, tokens, redirect, filled):
    assert send(researcher, "/studies/small/edit/", **chosen, completed_url=redirect).status_code == 302
    link = researcher.get("/studies/small/links/").context["recruiter_link"].removeprefix("http://testserver")
    assert link == f"/join/{study.code}/{query}"
    assert "This link lacks your ID" in client.post(link, AGREE).text
    for token, value in tokens.items():
        link = link.replace(token, value)
    last = finish(client, study, consent(client, link))
    assert way_back(last) == filled and "data-onward" in last.text
    assert "already joined" in Client().post(link, AGREE).text
    [[their_id]] = researcher.get("/studies/small/participants/").context["to_pay"].ids.values()
    assert their_id == next(iter(tokens.values())) and their_id in researcher.get("/studies/small/recruitment.csv").text


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"completed_url": CREDIT + "%SONA_ID%"}, "Nothing can fill %SONA_ID%. This redirect can hold {PROLIFIC_PID}"),
        ({"completed_url": CREDIT + "XXXX"}, "Nothing can fill XXXX"),
        ({"completed_url": "https://site.example/?a=${q://QID1/ChoiceTextEntryValue}"}, "Nothing can fill ${q://"),
        ({"declined_url": "https://site.example/?cc={completion_code}"}, "Nothing can fill {completion_code}"),
        ({"full_url": "https://site.example/?who={participant}"}, "Nothing can fill {participant}"),
        ({"other_exit_url": "https://{STUDY_ID}@site.example/"}, "only come after the site"),
        ({"recruiter": "sona", "completed_url": CREDIT + "1234"}, "Sona gives credit only if"),
        ({"id_parameter": "pid"}, "Choose the site"),
        ({"recruiter": "other", "id_parameter": "a,b"}, "Give one name"),
        ({"recruiter": "mturk", "id_parameter": "pid"}, "always sends the ID"),
        ({"kept_parameters": "arm, Status"}, "uses the name “Status” itself"),
        ({"kept_parameters": "?arm="}, "is not a parameter"),
    ],
)
def test_the_form_refuses_what_could_not_work(researcher, study, changes, message):
    before = list(Study.objects.values())
    assert message in send(researcher, "/studies/small/edit/", **changes).text
    assert list(Study.objects.values()) == before


@pytest.mark.parametrize("given", ["a,b,c", "a+b", "a%0Ab", "a;b", "a%00", "a&prolific_pid=b", "%3D1", "a" * 201])
def test_what_is_not_one_id_joins_nothing(client, study, given):
    link = f"/join/{study.code}/?PROLIFIC_PID={given}"
    for response in (client.get(link), client.post(link, AGREE)):
        assert (response.status_code, "cannot be read" in response.text) == (400, True)
    assert not study.participants.exists()


def test_an_id_counts_beside_its_own_repeat_or_an_unfilled_placeholder(client, study):
    client.post(f"/join/{study.code}/?PROLIFIC_PID={{{{%25PROLIFIC_PID%25}}}}&prolific_pid=5ab&PROLIFIC_PID=5AB", AGREE)
    assert study.participants.get().recruitment_key == "5ab"


def test_the_list_to_pay_keeps_apart_the_discarded_other_recruiters_and_ids_that_would_split(researcher, study, owner):
    _, careless, several = (complete(study, {"PROLIFIC_PID": name}) for name in ("5Ab", "6cd", "a,b,c"))
    decisions.exclude(careless, owner, "Scribbles")
    set_up(study, recruiter="other")
    complete(study, {"id": "407"})
    page = researcher.get("/studies/small/participants/")
    to_pay, discarded = page.context["to_pay"], page.context["discarded"]
    assert (to_pay.ids, to_pay.others) == ({"PROLIFIC_PID": ["5Ab"], "id": ["407"]}, [several.pseudonym])
    assert discarded.ids == {"PROLIFIC_PID": ["6cd"]}
    keys = re.search(r'name="participants" value="(.*?)">Mark these', page.text)[1]
    researcher.post("/studies/small/participants/approve/", {"participants": keys})
    assert list(study.participants.filter(approved_at=None)) == [careless]
    table = pd.read_csv(io.BytesIO(researcher.get("/studies/small/recruitment.csv").content), dtype=str).fillna("")
    assert (list(table["id"]), list(table["PROLIFIC_PID"])) == (["", "", "", "407"], ["5Ab", "6cd", "a,b,c", ""])


@pytest.mark.parametrize("keeps_seat", ["completing", "resume link", "screened out"])
@pytest.mark.parametrize(
    ("recruiter", "query", "most"), [("prolific", "PROLIFIC_PID", 1), ("sona", "SONA_ID", 3), ("", "nothing", 3)]
)
def test_one_browser_cannot_take_many_seats(client, study, keeps_seat, recruiter, query, most):
    link, take = set_up(study, recruiter=recruiter, cap=20), None
    if keeps_seat == "screened out" and not recruiter:  # with no ID, a second person would be a second try
        most = 1
    for number in range(most + 1):
        url = f"{link}?{query}={number}&instead_of={take and person_at(study, take)}"
        if number == most:
            assert all("already been used" in page.text for page in (client.get(url), client.post(url, AGREE)))
            break
        take = consent(client, url)
        {
            "completing": lambda take: finish(client, study, take),
            "resume link": lambda take: resume_link(client, take),
            "screened out": lambda take: enrolment.screen_out(person_at(study, take)),
        }[keeps_seat](take)
    assert study.participants.count() == most
    assert consent(Client(), url) and consent(client, f"/p/{links.invite(study, [''])[0].token}/")


def test_tabs_that_consent_at_once_count_as_one_browser(client, study):
    link = set_up(study, recruiter="prolific")
    client.get(f"{link}?PROLIFIC_PID=a")
    for number, tab in enumerate([twin(client) for _ in range(3)]):
        tab.post(f"{link}?PROLIFIC_PID={number}", AGREE)
    assert study.participants.count() == 1


def test_a_shared_tablet_and_a_study_with_no_cap_take_any_number(researcher, client, study):
    link, tablet, take = f"/join/{study.code}/", Client(), None
    for _ in range(4):
        take = consent(client, f"{link}?instead_of={take and person_at(study, take)}")
        finish(client, study, take)
    set_up(study, recruiter="sona", cap=20)
    tablet.post(researcher.get("/studies/small/links/").context["device_path"], {"share": ""})
    for query in ("?SONA_ID=1", "?SONA_ID=2", "?SONA_ID=3", "?SONA_ID=4", ""):
        take = consent(tablet, link + query)
        finish(tablet, study, take)
        tablet.post(f"{take}next-participant/", {"confirm": ""})
    assert study.participants.filter(status="completed").count() == 9


@pytest.mark.parametrize(
    ("chosen", "query", "timed"),
    [
        ({}, "PROLIFIC_PID=a", True),
        ({}, "", False),
        ({"recruiter": "mturk"}, "workerId=a", True),
        ({"recruiter": "sona"}, "SONA_ID=1", False),
        ({"recruiter": "qualtrics", "kept_parameters": "PROLIFIC_PID"}, "ResponseID=R_1&PROLIFIC_PID=a", True),
    ],
)
def test_nobody_whom_the_recruiter_times_out_is_told_to_come_back_later(client, study, chosen, query, timed):
    link = f"{set_up(study, cap=1, **chosen)}?{query}"
    pages = {"come back later": client.get(link)}
    take = consent(client, link)
    pages |= {"Stop for now": client.get(take), "You can close this page": client.get(f"{take}pause/")}
    go_quiet(person_at(study, take))
    complete(study)
    pages["room again later"] = client.get(take)
    assert [words in page.text for words, page in pages.items()] == [not timed] * 4


@pytest.mark.parametrize("kind", ["scenes", "objects"])
@pytest.mark.parametrize("recruiter", ["", "prolific"])
def test_the_replacement_for_a_returned_place_gets_in_and_nobody_is_put_out(owner, study, kind, recruiter):
    study = prompted_study(owner, ["sun", "tree"], quota=1, each=1) if kind == "objects" else study
    link, browsers = set_up(study, recruiter=recruiter, cap=2), [Client() for _ in range(3)]
    takes = [consent(browser, f"{link}?PROLIFIC_PID={number}") for number, browser in enumerate(browsers)]
    assert ("This study is full" in Client().get(link).text) == enrolment.is_full(study) == (not recruiter)
    for browser, take in zip(browsers[1:], takes[1:], strict=True):
        assert study.completion_code in finish(browser, study, take).text
    assert "This study is full" in Client().get(f"{link}?PROLIFIC_PID=late").text
    if kind == "objects":
        assert sorted(study.trials.exclude(finished_at=None).values_list("prompt", flat=True)) == ["sun", "tree"]


def test_someone_taken_for_the_one_who_left_still_completes(owner):
    study = prompted_study(owner, ["sun", "tree"], quota=1, each=1)
    set_up(study, cap=2)
    slow, _, replacement = (enrolment.join(study, {"PROLIFIC_PID": name}) for name in "abc")
    assert [do_scene(person).status for person in (replacement, slow)] == ["completed"] * 2


def test_sona_and_people_with_no_id_keep_to_the_cap(study):
    link = set_up(study, cap=1)
    visitor = enrolment.join(study)
    assert "This study is full" in Client().get(f"{link}?PROLIFIC_PID=a").text
    enrolment.withdraw(visitor)
    consent(Client(), f"{set_up(study, recruiter='sona')}?SONA_ID=1")
    assert "This study is full" in Client().get(f"{link}?SONA_ID=2").text


def test_a_participants_address_in_another_browser_lets_nobody_in_and_tells_no_id(client, study):
    take = consent(client, f"{set_up(study, other_exit_url='https://site.example/')}?PROLIFIC_PID=5ab5ab5ab")
    for address in (take, f"/take/{study.code}/"):
        page = Client().get(address, follow=True)
        assert (page.status_code, way_back(page)) == (403, "https://site.example/")
        assert "/join/" not in page.text and "5ab5ab5ab" not in page.text
    assert "Carry on" in client.get(f"/take/{study.code}/", follow=True).text


def every_exit(study, link, owner):
    browsers = {why: Client() for why in ("completed", "withdrawn", "discarded", "screened_out")}
    takes = {why: consent(browser, link + why) for why, browser in browsers.items()}
    finish(browsers["completed"], study, takes["completed"])
    enrolment.withdraw(person_at(study, takes["withdrawn"]))
    decisions.exclude(person_at(study, takes["discarded"]), owner, "Careless")
    enrolment.screen_out(person_at(study, takes["screened_out"]))
    pages = {why: browser.get(takes[why]) for why, browser in browsers.items()}
    pages["known"] = Client().get(link + "completed")
    pages["browser_used"] = browsers["completed"].get(link + "browser_used", follow=True)
    pages["declined"] = Client().post(link + "declined", {"decline": ""}, follow=True)
    pages |= {
        "no_id": Client().get(link),
        "bad_link": Client().get(link + "a,b"),
        "not_held": Client().get(takes["completed"]),
    }
    set_up(study, cap=1)
    pages["full"] = Client().get(link + "full")
    set_up(study, is_open=False)
    return pages | {"closed": Client().get(link + "closed")}


def test_with_no_redirect_every_exit_leads_to_the_recruiters_site(study, owner):
    pages = every_exit(study, f"{set_up(study, recruiter='prolific')}?PROLIFIC_PID=", owner)
    assert {way_back(page) for page in pages.values()} == {"https://app.prolific.com/submissions"}
    assert not any("data-onward" in page.text for page in pages.values())


def test_each_exit_fills_its_redirect_and_only_completing_gives_the_code(study, owner):
    own = {why: f"https://site.example/{why}?id=" for why in ("completed", "declined", "full", "screened_out")}
    urls = {f"{why}_url": url + "{PROLIFIC_PID}" for why, url in own.items()}
    link = set_up(study, recruiter="prolific", other_exit_url="https://site.example/other?why={exit}", **urls)
    for why, page in every_exit(study, f"{link}?PROLIFIC_PID=", owner).items():
        assert way_back(page) == (own[why] + why if why in own else f"https://site.example/other?why={why}")
        assert (study.completion_code in page.text) == (why == "completed")


def test_someone_with_no_id_is_not_sent_for_credit(client, study):
    link = set_up(study, recruiter="sona", completed_url=CREDIT + "XXXX")
    assert way_back(finish(client, study, consent(client, f"/p/{links.invite(study, [''])[0].token}/"))) is None
    assert way_back(Client().post(f"{link}?SONA_ID=1", {"decline": ""}, follow=True)) == "https://uni.sona.example/"


def test_being_screened_out_frees_the_seat_for_good_and_pays_nothing(researcher, client, study):
    link = f"{set_up(study, recruiter='sona', cap=1, screened_out_url='https://site.example/out')}?SONA_ID="
    take = consent(client, link + "1")
    person, resume = person_at(study, take), resume_link(client, take)
    with locked(person) as person:
        person.answers = {"Age": "12"}
        enrolment.screen_out(person)
    page = client.post(f"{take}next/", follow=True)
    assert "not a match" in page.text and 'href="https://site.example/out" data-onward' in page.text
    assert (flow.answer(person, {"Age": "30"}).status, fresh(person).answers) == ("screened_out", {"Age": "12"})
    assert not may_draw(scene_of(person), AnonymousUser(), client.session) and Client().get(resume).status_code == 404
    assert "already joined" in Client().get(link + "1").text and consent(Client(), link + "2")
    listed = researcher.get("/studies/small/participants/?status=screened_out")
    assert (list(listed.context["rows"]), listed.context["to_pay"].keys) == ([person], [])


def test_only_the_page_of_a_hit_can_be_framed_and_it_submits_only_to_mturk(client, study):
    link = set_up(study, recruiter="mturk")
    preview = client.get(f"{link}?assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE&hitId=H")
    assert "Accept the HIT" in preview.text and "<form" not in preview.text and not preview.cookies
    accepted = f"{link}?assignmentId=A&hitId=H&workerId=W1&turkSubmitTo="
    hit = client.post(accepted + "https%3A%2F%2Fworkersandbox.mturk.com", AGREE)
    assert 'action="https://workersandbox.mturk.com/mturk/externalSubmit"' in hit.text
    assert "X-Frame-Options" not in hit and "https://*.mturk.com" in hit["Content-Security-Policy"]
    for site in ("https://www.mturk.com.site.example", "javascript:1", ""):
        assert "<form" not in client.get(accepted + site).text
    assert not study.participants.exists()
    opened = client.get(hit.context["start"])
    assert opened["X-Frame-Options"] == "DENY" and "frame-ancestors 'none'" in opened["Content-Security-Policy"]
    consent(client, hit.context["start"])
    assert "already joined" in Client().post(f"{link}?assignmentId=B&hitId=I&workerId=w1", AGREE).text

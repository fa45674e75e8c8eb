"""Several people in one browser, and one person in several."""

import pytest
from django.contrib.auth.models import AnonymousUser
from django.test import Client
from django.urls import reverse

from frontend.studies import urls
from scenes.access import may_draw
from studies.participation import links
from tests.frontend.studies.test_access import everything
from tests.frontend.studies.test_joining import AGREE
from tests.lab import complete, fresh, prompted_study, scene_of, set_cap


def consent(client, url):
    """Reads the page, agrees, and returns the participant's address."""
    page = client.get(url, follow=True)
    url = page.redirect_chain[-1][0] if page.redirect_chain else url
    return client.post(url, AGREE | {"nonce": page.context["nonce"]}).url


def person_at(study, take):
    return study.participants.get(pseudonym=take.split("/")[3])


def invitation(study):
    return f"/p/{links.invite(study, [''])[0].token}/"


def resume_link(client, take):
    return client.post(f"{take}pause/", {"link": ""}, follow=True).context["link"].removeprefix("http://testserver")


@pytest.fixture
def tablet(researcher, study):
    client = Client()
    client.post(researcher.get("/studies/small/links/").context["device_path"], {"share": ""})
    return client


def someone_new(client, study, _):
    return consent(client, client.get(f"/join/{study.code}/").context["as_newcomer"])


def handed_over(client, study, take):
    return consent(client, client.post(f"{take}next-participant/", {"confirm": ""}).url)


def resumed(client, study, _):
    elsewhere = Client()
    return client.post(resume_link(elsewhere, consent(elsewhere, invitation(study)))).url


SUCCESSIONS = {
    "personal link": lambda client, study, _: consent(client, invitation(study)),
    "another Prolific ID": lambda client, study, _: consent(client, f"/join/{study.code}/?PROLIFIC_PID=second"),
    "someone new": someone_new,
    "next participant": handed_over,
    "resume link": resumed,
}


@pytest.mark.parametrize("how", SUCCESSIONS)
def test_once_a_browser_has_changed_hands_nothing_of_the_earlier_person_works(tablet, study, how):
    own_link = invitation(study)
    first = consent(tablet, own_link)
    second = SUCCESSIONS[how](tablet, study, first)
    earlier, later = person_at(study, first), person_at(study, second)
    before = everything()
    tablet.handler.enforce_csrf_checks = True  # a hand-over spoils the old pages' tokens
    for pattern in urls.participant:
        url = reverse(pattern.name, args=[study.code, earlier.pseudonym])
        for response in (tablet.get(url), tablet.post(url, {"confirm": "", "link": "", "position": 0})):
            assert (response.status_code, "Nothing was changed" in response.text) == (403, True), pattern.name
    tablet.handler.enforce_csrf_checks = False
    assert [tablet.get(own_link).status_code, tablet.post(own_link, AGREE).status_code] == [404, 404]
    assert [may_draw(scene_of(who), AnonymousUser(), tablet.session) for who in (earlier, later)] == [False, True]
    assert (everything(), earlier.status) == (before, "idle")


def test_a_consent_form_from_before_someone_joined_neither_replaces_nor_becomes_them(client, study):
    link = f"/join/{study.code}/"
    forms = [AGREE | {"nonce": client.get(link).context["nonce"]} for _ in range(2)]
    first = client.post(link, forms[0]).url
    assert "Carry on, or someone new?" in client.post(link, forms[1]).text
    second = someone_new(client, study, first)
    assert "Carry on, or someone new?" in client.post(link, forms[0]).text
    assert (client.get(first).status_code, client.get(second).status_code, study.participants.count()) == (403, 200, 2)


@pytest.mark.parametrize("way", ["shared", "Prolific", "personal"])
def test_a_newcomer_gets_the_last_seat_and_prompt_from_whom_they_replace_but_only_by_consenting(client, owner, way):
    study = set_cap(prompted_study(owner, ["sun"], quota=1, each=1), 1)
    link = f"/join/{study.code}/"
    earlier = person_at(study, consent(client, link))
    url = {
        "shared": f"{link}?instead_of={earlier}",
        "Prolific": f"{link}?PROLIFIC_PID=b",
        "personal": invitation(study),
    }[way]
    assert "will need a resume link" in client.get(url, follow=True).text
    assert "This study is full" in Client().get(url).text
    client.post(url, {"decline": ""})
    assert fresh(earlier).status == "active"
    assert scene_of(person_at(study, consent(client, url))).rules.prompt == "sun"
    assert fresh(earlier).status == "idle"


def test_next_participant_is_only_on_a_shared_device_and_asks_first(researcher, tablet, study):
    phone = Client()
    own, shared = (consent(client, f"/join/{study.code}/") for client in (phone, tablet))
    assert "Next participant" not in phone.get(own).text and "Next participant" in tablet.get(shared).text
    phone.post(f"{own}next-participant/", {"confirm": ""})
    assert "Hand this device" in tablet.post(f"{shared}next-participant/").text
    assert (phone.get(own).status_code, tablet.get(shared).status_code) == (200, 200)

    set_up = researcher.get("/studies/small/links/").context["device_path"]
    assert phone.post(f"{set_up[:-2]}x/", {"share": ""}).status_code == 404
    tablet.post(set_up, {"stop": ""})
    assert "Next participant" not in tablet.get(shared).text
    researcher.post(set_up, {"share": ""})
    assert researcher.get("/studies/").status_code == 302


def test_the_question_before_a_hand_over_repeats_the_completion_code(tablet, study):
    person = complete(study)
    links.issue(person)
    take = tablet.post(f"/p/{person.links.get().token}/").url
    assert study.completion_code in tablet.get(f"{take}next-participant/").text


def test_a_hand_over_frees_the_seat_and_signs_a_researcher_out(tablet, study, owner):
    tablet.force_login(owner)
    first = consent(tablet, f"/join/{set_cap(study, 1).code}/")
    assert "Next participant" in tablet.get(handed_over(tablet, study, first)).text
    assert tablet.get("/studies/").status_code == 302


@pytest.mark.parametrize("used_before", [True, False])
def test_a_hand_over_leaves_other_devices_alone(tablet, study, used_before):
    take, phone = consent(tablet, invitation(study)), Client()
    link = resume_link(tablet, take)
    phone.get(link)
    if used_before:
        phone.post(link)
    handed_over(tablet, study, take)
    person = person_at(study, take)
    assert person.status == "active"
    assert str(scene_of(person).pk) in (phone.get if used_before else phone.post)(link, follow=True).text


def test_after_a_resume_link_the_personal_link_still_works_where_it_was_used(client, study):
    own_link, phone = invitation(study), Client()
    take = consent(client, own_link)
    link = resume_link(client, take)
    phone.post(link)
    assert {browser.get(url).url for browser in (client, phone) for url in (own_link, link)} == {take}
    assert [Client().get(url).status_code for url in (own_link, link)] == [404, 404]
    del client.cookies["sketchweb_session"]  # it has expired
    assert client.post(own_link).url == take and fresh(person_at(study, take)).status == "active"

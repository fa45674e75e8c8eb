"""In the children's layout, only an adult consents, leaves or withdraws."""

import pytest
from django.test import Client

from studies.participation import links
from tests.frontend.studies.test_devices import person_at
from tests.lab import do_scene, fresh, prompted_study

RIGHT, WRONG = ({"first": 13, "second": 7, "product": product} for product in (" ９１", "7"))


@pytest.fixture
def museum(owner):
    return prompted_study(owner, ["house"], quota=9, each=1, children=True)


def begin(tablet, study):
    return tablet.post(f"/join/{study.code}/", {"agree": ""} | RIGHT).url


def test_consent_needs_the_adults_answer(museum, client):
    for url in (f"/join/{museum.code}/", f"/p/{links.invite(museum, [''])[0].token}/"):
        for answer in ({}, WRONG):
            assert "Please ask an adult" in client.post(url, {"agree": ""} | answer, follow=True).text
    assert not museum.participants.exclude(status="invited").exists()
    assert person_at(museum, begin(client, museum)).consented_at


def test_every_way_out_leads_to_the_gate_which_shuts_behind_the_adult(museum, client):
    take = begin(client, museum)
    client.post(f"{take}adult/", WRONG | {"to": "take-withdraw"})
    for _ in range(2):
        for way in ("withdraw", "pause", "next-participant"):
            assert client.post(f"{take}{way}/", {"confirm": "", "link": ""}).url == f"{take}adult/"
        assert client.post(f"{take}adult/", RIGHT | {"to": "take-withdraw"}).url == f"{take}withdraw/"
        client.get(take)
    assert person_at(museum, take).status == "active"
    client.post(f"{take}adult/", RIGHT | {"to": "take-withdraw"})
    assert "Next child" in client.post(f"{take}withdraw/", {"confirm": ""}, follow=True).text
    assert person_at(museum, take).status == "withdrawn"


def test_one_child_follows_another_and_cannot_reach_their_pages(museum, client):
    museum.cap = 20
    museum.save()
    for finishes in (True, False, True, True, True):
        take = begin(client, museum)
        child = person_at(museum, take)
        assert f'href="{take}adult/?unattended"' in client.get(f"/join/{museum.code}/").text
        if finishes:
            do_scene(child)
            onward = client.post(f"{take}next-participant/", {"confirm": ""}, follow=True)
        else:
            onward = client.post(f"{take}adult/", RIGHT | {"to": "take-hand-over"}, follow=True)
        assert "I agree" in onward.text and child.pseudonym not in onward.text
        assert client.get(take).status_code == 403
        assert fresh(child).status == ("completed" if finishes else "idle")


def test_a_recruiters_children_still_need_their_id(museum):
    museum.recruiter = "prolific"
    museum.save()
    assert "This link lacks your ID" in Client().get(f"/join/{museum.code}/").text

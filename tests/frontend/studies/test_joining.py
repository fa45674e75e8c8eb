import pytest
from django.test import Client

from scenes.models import Scene
from studies.design import protocols
from studies.models import Participant, Study
from studies.participation import enrolment
from tests.lab import complete, fresh, go_quiet, small_study, submit

AGREE = {"agree": ""}


def twin(client):
    """The same browser, as it is before the answer to its next request."""
    other = Client()
    other.cookies.load({name: cookie.value for name, cookie in client.cookies.items()})
    return other


@pytest.fixture
def link(study):
    return f"/join/{study.code}/"


def test_consent_is_recorded_with_its_text_and_prolifics_parameters(client, study, link):
    url = f"{link}?PROLIFIC_PID=5ab&STUDY_ID=st&SESSION_ID=se&other=x"
    assert "Taking part is voluntary" in client.get(url).text and not study.participants.exists()
    client.post(url, AGREE | {"version": 1})
    protocols.revise(study, consent="Changed")
    person = study.participants.get()
    assert person.recruitment == {"PROLIFIC_PID": "5ab", "STUDY_ID": "st", "SESSION_ID": "se"}
    assert person.consented_at and "voluntary" in person.protocol.consent
    assert "read this again" in Client().post(link, AGREE | {"version": 1}).text
    assert study.participants.count() == 1


def test_a_placeholder_that_prolific_did_not_fill_in_is_nobodys_id(study, link):
    for _ in range(2):
        Client().post(link + "?PROLIFIC_PID={{%25PROLIFIC_PID%25}}", AGREE)
    assert [person.recruitment for person in study.participants.all()] == [{}, {}]


def test_knowing_a_prolific_id_opens_nothing_and_makes_no_second_participant(client, study, link):
    url = f"{link}?PROLIFIC_PID=5ab"
    client.post(url, AGREE)
    scene, other = str(study.participants.get().scene_id), Client()
    for response in (other.get(url, follow=True), other.post(url.replace("5ab", "5AB%20"), AGREE, follow=True)):
        assert "already joined" in response.text and scene not in response.text
    assert study.participants.count() == 1
    assert scene in client.get(url, follow=True).text
    assert "Your consent" in client.get(f"{link}?PROLIFIC_PID=someone-else").text


def test_a_double_click_on_consent_makes_one_participant(client, study, link):
    form = AGREE | {"nonce": client.get(link).context["nonce"]}
    second_click, elsewhere = twin(client), Client()
    assert client.post(link, form).url == second_click.post(link, form).url
    assert study.participants.count() == 1
    elsewhere.post(link, form)
    assert study.participants.count() == 2


def test_a_personal_link_is_spent_by_consenting_not_by_being_previewed(client, study):
    Study.objects.update(shared_link=False)
    [invited] = enrolment.invite(study, ["Ada"])
    url, mail = f"/p/{invited.link}/", Client()
    assert "by invitation" in mail.post(f"/join/{study.code}/", AGREE).text
    assert [mail.get(url).status_code, mail.head(url).status_code, fresh(invited).status] == [200, 200, "invited"]
    client.get(url)
    second_click = twin(client)
    assert client.post(url, AGREE).url == second_click.post(url, AGREE).url
    assert str(fresh(invited).scene_id) in client.get(url, follow=True).text
    assert [mail.get(url).status_code, mail.post(url, AGREE).status_code] == [404, 404]


def test_a_resume_link_brings_the_same_scene_to_another_browser_once(researcher, client, study):
    person = enrolment.join(study)
    go_quiet(person)
    page = researcher.post(f"/studies/small/participants/{person.pk}/link/", follow=True)
    url = f"/p/{fresh(person).link}/"
    assert url in page.text and str(person.scene_id) not in client.get(url).text
    assert str(person.scene_id) in client.post(url, follow=True).text
    assert Client().post(url).status_code == 404


def test_declining_a_full_study_and_a_closed_one_each_have_their_own_exit(client, study, link):
    Study.objects.update(declined_url="https://site.example/no", full_url="https://site.example/full", cap=1)
    assert 'href="https://site.example/no" data-onward' in client.post(link, {"decline": ""}, follow=True).text
    assert not study.participants.exists()
    complete(study)
    for response in (client.get(link), client.post(link, AGREE)):
        assert 'href="https://site.example/full" data-onward' in response.text
        assert study.completion_code not in response.text
    Study.objects.update(is_open=False, cap=None)
    assert "not open" in client.post(link, AGREE).text


def test_the_code_comes_only_at_the_end_and_posting_twice_submits_once(client, researcher, study, link):
    Study.objects.update(completed_url="https://site.example/done")
    take = client.post(f"{link}?PROLIFIC_PID=5ab", AGREE).url
    pages = [client.post(f"{take}next/", follow=True), client.get(f"{take}?finished")]
    submit(study.participants.get().scene)
    pages += [client.get(take), *(client.post(f"{take}next/", follow=True) for _ in range(2))]
    pages += [client.post(f"{take}choose/", {"position": 0}, follow=True) for _ in range(2)]
    assert not any(study.completion_code in page.text or "site.example" in page.text for page in pages)
    submit(study.participants.get().scene)
    last = client.post(f"{take}next/", follow=True).text
    assert study.completion_code in last and "data-onward" in last and "data-onward" not in client.get(take).text
    assert study.entries.count() == 2

    listed = researcher.get("/studies/small/participants/").context
    latecomer = complete(study)
    researcher.post("/studies/small/participants/approve/", {"participants": listed["keys"]})
    assert (listed["ids"], list(study.participants.filter(approved_at=None))) == (["5ab"], [latecomer])


def test_next_participant_leaves_nothing_open_and_frees_the_place(researcher, study, link):
    Study.objects.update(cap=1)
    take = researcher.post(link, AGREE).url
    researcher.post(f"{take}pause/", {"link": ""})
    first = study.participants.get()
    assert "no-store" in researcher.get(take).headers["Cache-Control"]
    assert "Your consent" in researcher.post(f"{take}next-participant/", follow=True).text
    assert [researcher.get(url).status_code for url in (take, "/studies/", f"/p/{first.link}/")] == [302, 302, 404]
    assert researcher.get(f"/scenes/{first.scene_id}").status_code != 200
    researcher.post(link, AGREE)
    assert sorted(study.participants.values_list("status", flat=True)) == ["active", "idle"]


def test_withdrawing_takes_a_confirmation(client, study, link):
    take = client.post(link, AGREE).url
    client.post(f"{take}withdraw/")
    assert Scene.objects.exists()
    assert "You have withdrawn" in client.post(f"{take}withdraw/", {"confirm": ""}, follow=True).text
    assert not Scene.objects.exists()


def test_one_browser_can_be_in_two_studies(client, study, owner, link):
    take = client.post(link, AGREE).url
    client.post(f"/join/{small_study(owner, 'Other').code}/", AGREE)
    person = study.participants.get()
    assert str(person.scene_id) in client.get(take).text and client.session["holder"] == person.holder


def test_a_preview_works_on_a_closed_study_and_leaves_nothing(researcher, study):
    Study.objects.update(is_open=False)
    take = researcher.post("/studies/small/preview/", AGREE).url
    submit(Scene.objects.get())
    assert "enough for this part" in researcher.post(f"{take}next/", follow=True).text
    assert researcher.get("/studies/small/").context["scenes"]["all"] == 0
    researcher.post(f"{take}end-preview/")
    assert not (Participant.objects.exists() or Scene.objects.exists())


def test_the_list_for_prolific_holds_only_prolific_ids(researcher, study):
    complete(study, {"PROLIFIC_PID": "5ab"})
    visitor = complete(study)
    page = researcher.get("/studies/small/participants/").text
    assert "2 completed" in page and 'value="5ab"' in page and f'value="{visitor.pseudonym}"' in page


def test_a_tablet_handed_on_with_the_shared_link_off_asks_for_a_personal_link(client, study):
    study.shared_link = False
    study.save()
    assert "open the personal link" in client.post(f"/take/{study.code}/next-participant/", follow=True).text


def test_an_id_that_grows_in_lower_case_joins_once(client, study):
    link = f"/join/{study.code}/?PROLIFIC_PID={'İ' * 200}"
    assert client.post(link, AGREE).status_code == 302
    assert "already joined" in Client().post(link, AGREE).text


def test_an_extra_scene_can_be_skipped_but_not_a_required_one(client, study):
    take, drop = f"/take/{study.code}/", {"position": 0, "drop": ""}
    client.post(f"/join/{study.code}/", AGREE)
    required = study.participants.get().scene
    assert "Skip this" not in client.post(f"{take}choose/", drop, follow=True).text
    submit(required)
    client.post(f"{take}next/")
    assert "Skip this" in client.post(f"{take}choose/", {"position": 0, "another": 1}, follow=True).text
    for _ in range(2):
        client.post(f"{take}choose/", drop)
    assert list(study.entries.order_by("pk").values_list("group", flat=True)) == ["outside", "inside"]

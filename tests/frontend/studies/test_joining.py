import pytest
from django.contrib.auth.models import AnonymousUser
from django.test import Client

from scenes.access import may_draw
from scenes.models import Scene
from studies.design import protocols
from studies.models import Participant, Study
from studies.participation import enrolment, flow, links
from tests.lab import complete, do_scene, fresh, go_quiet, prompted_study, scene_of, small_study, submit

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
    scene, other = str(scene_of(study.participants.get()).pk), Client()
    for response in (other.get(url, follow=True), other.post(url.replace("5ab", "5AB%20"), AGREE, follow=True)):
        assert "already joined" in response.text and scene not in response.text
    assert study.participants.count() == 1
    assert scene in client.get(url, follow=True).text
    assert "Your consent" in client.get(f"{link}?PROLIFIC_PID=someone-else", follow=True).text


def test_a_double_click_on_consent_makes_one_participant(client, study, link):
    form = AGREE | {"nonce": client.get(link).context["nonce"]}
    second_click, elsewhere = twin(client), Client()
    assert client.post(link, form).url == second_click.post(link, form).url
    assert study.participants.count() == 1
    elsewhere.post(link, form)
    assert study.participants.count() == 2


def test_a_personal_link_is_spent_by_consenting_not_by_being_previewed(client, study):
    Study.objects.update(shared_link=False)
    [invitation] = links.invite(study, ["Ada"])
    url, invited, mail = f"/p/{invitation.token}/", invitation.participant, Client()
    assert "by invitation" in mail.post(f"/join/{study.code}/", AGREE).text
    assert [mail.get(url).status_code, mail.head(url).status_code, fresh(invited).status] == [200, 200, "invited"]
    client.get(url)
    second_click = twin(client)
    assert client.post(url, AGREE).url == second_click.post(url, AGREE).url
    assert str(scene_of(invited).pk) in client.get(url, follow=True).text
    assert [mail.get(url).status_code, mail.post(url, AGREE).status_code] == [404, 404]


def test_a_resume_link_brings_the_same_scene_to_another_browser_once(researcher, client, study):
    person = enrolment.join(study)
    go_quiet(person)
    page = researcher.post(f"/studies/small/participants/{person.pk}/link/", follow=True)
    url = f"/p/{person.links.get().token}/"
    assert url in page.text and str(scene_of(person).pk) not in client.get(url).text
    assert str(scene_of(person).pk) in client.post(url, follow=True).text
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
    pages = [client.post(f"{take}next/", follow=True), client.get(f"{take}?onward")]
    submit(scene_of(study.participants.get()))
    pages += [client.get(take), *(client.post(f"{take}next/", follow=True) for _ in range(2))]
    pages += [client.post(f"{take}choose/", {"position": 0}, follow=True) for _ in range(2)]
    assert not any(study.completion_code in page.text or "site.example" in page.text for page in pages)
    submit(scene_of(study.participants.get()))
    last = client.post(f"{take}next/", follow=True).text
    assert study.completion_code in last and "data-onward" in last and "data-onward" not in client.get(take).text
    assert study.trials.count() == 2

    listed = researcher.get("/studies/small/participants/").context["to_pay"]
    latecomer = complete(study)
    researcher.post("/studies/small/participants/approve/", {"participants": listed.keys})
    assert (listed.ids, list(study.participants.filter(approved_at=None))) == ({"PROLIFIC_PID": ["5ab"]}, [latecomer])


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
    assert str(scene_of(person).pk) in client.get(take).text
    assert [may_draw(scene, AnonymousUser(), client.session) for scene in Scene.objects.all()] == [True, True]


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


def test_with_the_shared_link_off_it_asks_for_a_personal_link(client, study):
    study.shared_link = False
    study.save()
    assert "open the personal link" in client.get(f"/join/{study.code}/").text


def test_an_id_that_grows_in_lower_case_joins_once(client, study):
    link = f"/join/{study.code}/?PROLIFIC_PID={'İ' * 200}"
    assert client.post(link, AGREE).status_code == 302
    assert "already joined" in Client().post(link, AGREE).text


def test_an_extra_scene_can_be_skipped_but_not_a_required_one_or_a_later_one(client, study, link):
    take = client.post(link, AGREE).url
    required = study.trials.get()
    assert "Skip this" not in client.post(f"{take}skip/", {"trial": required.pk}, follow=True).text
    submit(required.scene)
    assert "Skip this" in client.post(f"{take}choose/", {"position": 0, "another": 1}, follow=True).text
    extra = study.trials.latest("pk")
    for trial, groups in ((required, ["outside"] * 2), (extra, ["outside", "inside"]), (extra, ["outside", "inside"])):
        client.post(f"{take}skip/", {"trial": trial.pk})
        assert list(study.trials.order_by("pk").values_list("group", flat=True)) == groups


def test_someone_left_without_a_prompt_gets_the_full_exit_and_no_code(client, researcher, owner):
    study = prompted_study(owner, ["sun"], quota=1, each=1, questions=[{"text": "Hand", "choices": []}], practice=True)
    Study.objects.update(full_url="https://site.example/full", completed_url="https://site.example/done")
    take = client.post(f"/join/{study.code}/", AGREE).url
    drawn = do_scene(do_scene(flow.answer(enrolment.join(study), {})))
    pages = [client.post(f"{take}answers/", {"q0": "Left"}, follow=True), client.get(take)]
    pages.append(client.post(f"{take}next/", follow=True))
    assert all("This study is full" in page.text and study.completion_code not in page.text for page in pages)
    assert 'href="https://site.example/full" data-onward' in pages[0].text
    assert researcher.get("/studies/things/participants/").context["to_pay"].others == [drawn.pseudonym]
    enrolment.withdraw(drawn)
    assert "Practice" in client.post(f"{take}next/", follow=True).text


@pytest.mark.parametrize("how", ["revoke", "discard", "withdraw"])
@pytest.mark.parametrize("kind", ["personal", "resume"])
def test_an_unused_link_can_be_taken_back(client, researcher, study, how, kind):
    person = links.invite(study, ["Ada"])[0].participant if kind == "personal" else enrolment.join(study)
    links.issue(person)
    url = f"/p/{person.links.get().token}/"
    assert client.get(url).status_code == 200
    researcher.post(f"/studies/small/participants/{person.pk}/{how}/", {"reason": "Not eligible"})
    assert [client.get(url).status_code, client.post(url, AGREE).status_code] == [404, 404]
    assert url not in researcher.get("/studies/small/links.csv").text
    researcher.post(f"/studies/small/participants/{person.pk}/link/")
    assert person.links.exists() == (how == "revoke")


@pytest.mark.parametrize("page", ["", "pause/", "withdraw/", "next/"])
def test_a_page_says_that_its_participant_was_withdrawn_or_its_study_deleted(client, study, link, page):
    take = client.post(link, AGREE).url
    visit = client.post if page == "next/" else client.get
    enrolment.withdraw(study.participants.get())
    assert "You have withdrawn" in visit(take + page, follow=True).text
    protocols.delete_study(study)
    for response in (visit(take + page), client.get(link)):
        assert (response.status_code, "has been deleted" in response.text) == (410, True)
    assert Client().get(take).status_code == 404

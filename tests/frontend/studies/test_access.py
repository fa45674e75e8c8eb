"""Every address of the study pages, as owner, member, other researcher, participant and stranger."""

import io
import zipfile

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from frontend.studies import urls
from scenes.models import Prediction
from studies.design import prompt_lists
from studies.models import Participant
from studies.participation import flow, links
from studies.review import decisions
from tests.lab import complete, drawing, edit, go_quiet, scene_of, small_study

OWNER_ONLY = {"study-delete", "study-team"}


def everything():
    models = [*apps.get_app_config("studies").get_models(), apps.get_model("scenes.Scene")]
    return [list(model.objects.order_by("pk").values()) for model in models]


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def joined(study):
    client = Client()
    client.post(f"/join/{study.code}/", {"agree": ""})
    return client


@pytest.fixture
def keys(study, owner):
    """For each address with a number in it, the number of something in the study."""
    person = complete(study)
    trial, pinned = person.trials.first(), {"model": person.protocol.model, "graph": person.protocol.graph}
    with zipfile.ZipFile(files := io.BytesIO(), "w") as archive:
        archive.writestr("index.html", "<p>A report")
    report = study.jobs.create(kind="evaluate", state="done", files=files.getvalue(), **pinned)
    learned = study.jobs.create(
        kind="adapt", state="done", new_model=pinned["model"], new_graph=pinned["graph"], **pinned
    )
    links.invite(study, ["Ada"])
    by_folder = {"participants": person, "review": trial, "decisions": decisions.accept(trial, owner)}
    prompt_lists.add_samples(study, "memory")
    by_folder |= {"prompts": study.prompt_lists.get(), "media": study.media.first()}
    return {name: row.pk for name, row in (by_folder | {"reports": report, "jobs": report, "learn": learned}).items()}


def addresses(slug, keys):
    for pattern in urls.researcher:
        key = [keys[str(pattern.pattern).split("/")[0]]] if pattern.pattern.converters else []
        yield pattern.name, reverse(pattern.name, args=[slug, *key]) + "?category=house"


def test_the_team_can_read_every_page_and_reading_changes_nothing(study, owner, keys):
    study.members.add(member := User.objects.create_user("mia"))
    before = everything()
    for client in (signed_in(owner), signed_in(member)):
        for name, url in addresses(study.slug, keys):
            assert client.get(url).status_code in (200, 302 if name == "study-queue" else 405), name
    assert everything() == before


@pytest.mark.parametrize("who", ["other researcher", "administrator", "participant", "stranger"])
def test_nobody_else_can_read_or_change_anything(study, keys, who):
    if who in ("participant", "stranger"):
        client = joined(study) if who == "participant" else Client()
    else:
        client = signed_in(User.objects.create_user("otto", is_superuser=who == "administrator"))
    before = everything()
    for name, url in addresses(study.slug, keys):
        for response in (client.get(url), client.post(url, {"action": "accept", "name": study.name, "agree": ""})):
            if who in ("participant", "stranger"):
                assert response.url.startswith("/accounts/login/"), name
            else:
                assert response.status_code in (404, 405), name
    assert study.name.encode() not in client.get("/studies/").content
    assert client.get("/studies/new/").status_code == (302 if who in ("participant", "stranger") else 200)
    assert everything() == before


def test_ones_own_study_is_no_way_to_the_rows_of_another(keys):
    otto = User.objects.create_user("otto")
    own, client, before = small_study(otto, "Own"), signed_in(otto), everything()
    for name, url in addresses(own.slug, keys):
        if any(character.isdigit() for character in url):
            assert {client.get(url).status_code, client.post(url, {"action": "accept"}).status_code} <= {404, 405}, name
    assert everything() == before


@pytest.mark.parametrize("who", ["owner", "member"])
def test_the_team_can_post_anywhere_and_only_the_owner_changes_the_team(study, owner, keys, who):
    study.members.add(member := User.objects.create_user("mia"))
    client = signed_in(owner if who == "owner" else member)
    for name, url in addresses(study.slug, keys):
        status = client.post(url, {"nonsense": "1"}).status_code
        assert (status == 403) == (who == "member" and name in OWNER_ONLY) and status < 500, name


@pytest.mark.parametrize("who", ["owner", "other researcher", "other study's participant", "stranger"])
def test_a_participants_pages_are_only_theirs(study, owner, who):
    joined(study)
    client = {
        "owner": lambda: signed_in(owner),
        "other researcher": lambda: signed_in(User.objects.create_user("otto")),
        "other study's participant": lambda: joined(small_study(owner, "Other")),
        "stranger": Client,
    }[who]()
    person, before = study.participants.get(), everything()
    for pattern in urls.participant:
        url = reverse(pattern.name, args=[study.code, person.pseudonym])
        for response in (client.get(url), client.post(url, {"confirm": "", "link": ""})):
            assert (response.status_code, "Nothing was changed" in response.text) == (403, True), pattern.name
    assert client.get(f"/scenes/{scene_of(person).pk}").status_code in (302, 403, 404)
    assert everything() == before


@pytest.mark.parametrize("state", ["drawing", "quiet", "submitted but not recorded", "between trials"])
def test_reading_deals_drops_and_measures_nothing(study, owner, state):
    client, person = joined(study), study.participants.get()
    if state == "quiet":
        go_quiet(person)
    elif state != "drawing":
        scene = scene_of(person)
        edit(scene, *drawing("house", "sun"), {"op": "submit"})
        if state == "between trials":
            flow.record_submission(scene.pk)
    before, researcher = everything(), signed_in(owner)
    own = [reverse(pattern.name, args=[study.code, person.pseudonym]) for pattern in urls.participant]
    assert {client.get(url, follow=True).status_code for url in [*own, f"/join/{study.code}/"]} == {200, 400, 405}
    assert Client().get(f"/join/{study.code}/").status_code == 200
    for page in ("", "review/?order=doubt", "participants/", "export/"):
        assert researcher.get(f"/studies/small/{page}").status_code == 200
    assert everything() == before


def test_a_participant_can_post_anywhere_but_not_from_another_site(study):
    client, person = joined(study), study.participants.get()
    own = [reverse(pattern.name, args=[study.code, person.pseudonym]) for pattern in urls.participant]
    assert {client.post(url).status_code for url in own} <= {200, 302, 400, 405}
    client.handler.enforce_csrf_checks = True
    assert {client.post(url, {"confirm": ""}).status_code for url in own} == {403}
    assert (Participant.objects.get().status, study.trials.count()) == ("active", 1)


def test_the_admin_covers_every_model(study, keys, admin_client):
    protocol, trial = study.protocol(), study.trials.first()
    Prediction.objects.create(scene=trial.scene, revision=1, model=protocol.model, graph=protocol.graph, groups="[]")
    for model in apps.get_models():
        if model.__module__.startswith(("scenes", "studies", "frontend")):
            assert admin.site.is_registered(model), model
            url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
            pages = [url, f"{url}?q=a", *(f"{url}{row.pk}/change/" for row in model.objects.all()[:1])]
            assert {admin_client.get(page).status_code for page in pages} == {200}, model

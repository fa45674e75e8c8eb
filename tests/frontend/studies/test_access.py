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
from studies.models import Participant
from studies.participation import enrolment
from studies.review import decisions
from tests.lab import complete, small_study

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
    entry, pinned = person.entries.first(), {"model": person.protocol.model, "graph": person.protocol.graph}
    with zipfile.ZipFile(files := io.BytesIO(), "w") as archive:
        archive.writestr("index.html", "<p>A report")
    report = study.jobs.create(kind="evaluate", state="done", files=files.getvalue(), **pinned)
    learned = study.jobs.create(
        kind="adapt", state="done", new_model=pinned["model"], new_graph=pinned["graph"], **pinned
    )
    enrolment.invite(study, ["Ada"])
    by_folder = {"participants": person, "review": entry, "decisions": decisions.accept(entry, owner)}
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
    scene, before = study.participants.get().scene_id, list(study.participants.values())
    for pattern in urls.participant:
        for slot in (study.code, f"{study.code}-preview"):
            url = reverse(pattern.name, args=[slot])
            for response in (client.get(url), client.post(url, {"confirm": "", "link": ""})):
                assert response.status_code in (404, 405) or response.url == f"/join/{study.code}/", pattern.name
    assert client.get(f"/scenes/{scene}").status_code in (302, 403, 404)
    assert list(study.participants.values()) == before


def test_a_participant_changes_nothing_by_reading_and_can_post_anywhere(study):
    client = joined(study)
    before, addresses = everything(), [reverse(pattern.name, args=[study.code]) for pattern in urls.participant]
    assert {client.get(url).status_code for url in addresses} == {200, 405}
    assert everything() == before
    assert {client.post(url).status_code for url in addresses} <= {200, 302, 400, 405}
    assert Participant.objects.count() == study.entries.count() == 1


def test_the_admin_covers_every_model(study, keys, admin_client):
    protocol, entry = study.protocol(), study.entries.first()
    Prediction.objects.create(scene=entry.scene, revision=1, model=protocol.model, graph=protocol.graph, groups=[])
    for model in apps.get_models():
        if model.__module__.startswith(("scenes", "studies", "frontend")):
            assert admin.site.is_registered(model), model
            url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
            pages = [url, f"{url}?q=a", *(f"{url}{row.pk}/change/" for row in model.objects.all()[:1])]
            assert {admin_client.get(page).status_code for page in pages} == {200}, model

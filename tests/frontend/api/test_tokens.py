import io

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client

from frontend.api.models import Token


def works(secret):
    return Client().get("/api/studies", headers={"Authorization": f"Bearer {secret}"}).status_code == 200


def make(client, user):
    client.force_login(user)
    return client.post("/api/tokens", {"name": "<notebook>"}).context["secret"]


def test_a_token_is_shown_once_and_stored_as_a_hash(lab, client):
    secret = make(client, lab.user)
    assert works(secret)
    assert not works(secret[:-1])
    assert secret[3:] not in str(list(Token.objects.values()))
    page = client.get("/api/tokens").text
    assert secret not in page
    assert "&lt;notebook&gt;" in page


def test_a_token_needs_a_name(lab, client):
    client.force_login(lab.user)
    assert client.post("/api/tokens", {"name": " "}).status_code == 400


def test_only_its_holder_sees_and_revokes_a_token(lab, client):
    secret = make(client, lab.user)
    url = f"/api/tokens/{Token.objects.latest('pk').pk}/revoke"
    other = Client()
    other.force_login(User.objects.get(username="cyd"))
    assert "notebook&gt;" not in other.get("/api/tokens").text
    assert other.post(url).status_code == 404
    for outsider in (lab.participant, lab.stranger):
        assert all("login" in outsider.post(path, {"name": "x"}).url for path in (url, "/api/tokens"))
    assert client.get(url).status_code == 405
    assert works(secret)
    client.post(url)
    assert not works(secret)


def test_a_token_stops_with_its_account(lab, client):
    secret = make(client, lab.user)
    User.objects.filter(pk=lab.user.pk).update(is_active=False)
    assert not works(secret)


def test_the_command_prints_nothing_but_a_token(lab):
    output = io.StringIO()
    call_command("token", "--user", "ada", stdout=output)
    assert works(output.getvalue().strip())
    with pytest.raises(CommandError, match='no active researcher called "nobody"'):
        call_command("token", "--user", "nobody")

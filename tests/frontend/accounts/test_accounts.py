import pytest
from django.contrib.auth.models import User
from django.test import Client

from frontend.system import owner

PASSWORD = "pencil-and-paper-7"
TWICE = {"new_password1": PASSWORD, "new_password2": PASSWORD}


@pytest.fixture
def boss(db):
    client = Client()
    client.force_login(owner())
    return client


def sign_in(username, password=PASSWORD, url="/accounts/login/", **headers):
    return Client().post(url, {"username": username, "password": password}, **headers).status_code


def test_the_owner_sets_a_first_password_and_needs_it_to_change_it(boss):
    assert boss.post("/accounts/", TWICE).status_code == 302
    assert sign_in("owner") == 302
    assert "This field is required" in boss.post("/accounts/", TWICE).text


@pytest.mark.parametrize("url", ["/accounts/login/", "/admin/login/"])
def test_guessing_is_throttled_without_locking_out_the_room(db, url):
    for name in ("olga", "mia"):
        User.objects.create_user(name, password=PASSWORD, is_staff=True)
    assert [sign_in("olga", "guess", url) for _ in range(5)] == [200] * 4 + [429]
    assert sign_in("olga", url=url) == 429
    assert sign_in("mia", url=url) == sign_in("olga", url=url, REMOTE_ADDR="192.0.2.7") == 302


def test_a_colleagues_link_survives_a_preview_and_works_once(boss, client):
    link = boss.post("/accounts/colleagues/", {"username": "mia"}).context["link"]
    Client().get(link, follow=True)
    assert client.post(client.get(link).url, TWICE).url == "/studies/"
    assert "does not work any more" in Client().get(link, follow=True).text
    assert "That name is taken" in boss.post("/accounts/colleagues/", {"username": "MIA"}).text
    mia = User.objects.get(username="mia", is_staff=False, is_superuser=False)
    assert client.get("/studies/").status_code == 200
    boss.post(f"/accounts/colleagues/{mia.pk}/", {"active": "0"})
    assert (client.get("/studies/").status_code, sign_in("mia")) == (302, 200)


@pytest.mark.parametrize("who", ["researcher", "stranger"])
def test_only_an_administrator_manages_accounts(db, client, who):
    if who == "researcher":
        client.force_login(User.objects.create_user("mia"))
    for url in ("/accounts/colleagues/", f"/accounts/colleagues/{owner().pk}/"):
        statuses = {client.get(url).status_code, client.post(url, {"username": "eve", "link": ""}).status_code}
        assert statuses == {403 if who == "researcher" else 302}
    assert client.get("/accounts/").status_code == (200 if who == "researcher" else 302)


def test_signing_out_takes_a_post(boss):
    assert [boss.get(url).status_code for url in ("/accounts/logout/", "/studies/")] == [405, 200]
    boss.post("/accounts/logout/")
    assert boss.get("/studies/").status_code == 302

"""Fixtures for all tests.

`db` is pytest-django's, on a real PostgreSQL that holds the shipped model and graph. `stack` is the whole product in
other processes, with a database of its own that lasts for the run: use it through the browser, sockets or commands.
"""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.conf import settings
from django.db import connection
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import expect, sync_playwright

import sketchweb.celery  # noqa: F401
from sketchweb.launcher import servers
from tests.stack import Stack

AXE = Path(__file__).parents[1] / "node_modules/axe-core/axe.min.js"
# A colour that is still fading would be judged by where it happens to be.
END_TRANSITIONS = "document.getAnimations().forEach(each => each instanceof CSSTransition && each.finish())"

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
hypothesis_settings.load_profile("seeded")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def services():
    """PostgreSQL and Valkey for this process. No worker listens to them."""
    with servers.claim(settings.PATHS) as supervisor:
        servers.start_valkey(supervisor, settings.PATHS)
        servers.start_postgres(supervisor, settings.PATHS)
        yield


@pytest.fixture(scope="session")
def django_db_modify_db_settings(services):
    """Starts the services before pytest-django creates its database."""


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    from scenes import assets

    with django_db_blocker.unblock():
        assets.store_bundled()


@pytest.fixture
def committing_db(transactional_db):
    """Like `db`, but with real commits. The tables are emptied afterwards, so the model and graph are stored anew."""
    from scenes import assets

    assets.store_bundled()


@pytest.fixture
def shared_db(committing_db, settings, monkeypatch):
    """Processes that the test starts, such as the one that makes a zip, see its data."""
    url = urlsplit(settings.DATABASE_URL)
    monkeypatch.setenv("DATABASE_URL", f"{url.scheme}://{url.netloc}/{connection.settings_dict['NAME']}?{url.query}")


@pytest.fixture(autouse=True)
def quick_passwords(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("stack")) as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        # `lab.test` is this machine under a name that browsers do not treat as a secure context.
        flags = ["--disable-quic", "--no-proxy-server", "--host-resolver-rules=MAP lab.test 127.0.0.1"]
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def new_page(browser, stack):
    """Opens a page in a browser of its own, signed out. An uncaught error or a breach of the CSP fails the test."""
    contexts, faults = [], []

    def open_page(**options):
        context = browser.new_context(**{"base_url": stack.url, "viewport": {"width": 1280, "height": 800}} | options)
        context.on("weberror", lambda event: faults.append(str(event.error)))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page, stack):
    """A page signed in as the owner."""
    page = new_page()
    page.goto(stack.link)
    return page


@pytest.fixture(scope="session")
def axe():
    """`axe(page)` lists the page's serious accessibility faults."""

    def faults(page):
        page.evaluate(AXE.read_text())
        page.evaluate(END_TRANSITIONS)
        found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
        serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
        return [(fault["id"], [node["html"] for node in fault["nodes"]]) for fault in serious]

    return faults

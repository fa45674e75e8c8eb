"""Two web servers and two workers, with no disk in common, behind nginx with TLS, as docs/deployment.md has it."""

import os
import ssl
import subprocess
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec
import platformdirs
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from classifier.model import Model
from sketchweb.launcher import programs, servers, services
from sketchweb.launcher.services import SKETCHWEB
from sketchweb.paths import Paths
from tests.sockets import Pen, Visitor, stroke
from tests.stack import Stack, wait_for

CONFIGURATION = Path(__file__).parents[2] / "docs/deploy/nginx.conf"


class Site:
    def __init__(self, folder, shared):
        self.folder, self.processes, self.ports = folder, [], [services.free_port() for _ in range(3)]
        self.url = f"https://localhost:{self.ports[0]}"
        self.settings = {
            "DATABASE_URL": shared.database_url,
            "REDIS_URL": shared.redis_url,
            "SKETCHWEB_PUBLIC_URL": self.url,
        }
        self.tools = Stack(folder / "tools", **self.settings)

    def start(self, *command):
        own_disk = {"SKETCHWEB_DATA_DIR": str(self.folder / f"machine{len(self.processes)}")}
        self.processes.append(subprocess.Popen(command, env=os.environ | self.settings | own_disk, cwd=self.folder))
        return self.processes[-1]

    def start_nginx(self):
        tools = programs.install(("nginx", "openssl"), platformdirs.user_cache_path("sketchweb") / "nginx")
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
        files = ["-keyout", "key.pem", "-out", "certificate.pem"]
        subprocess.run([tools / "openssl", *request.split(), *files], cwd=self.folder, check=True, capture_output=True)
        self.tls = ssl.create_default_context(cafile=self.folder / "certificate.pem")
        text = CONFIGURATION.read_text().replace("/etc/ssl/sketchweb", str(self.folder))
        for port, ours in zip((" 443", " 127.0.0.1:8001", " 127.0.0.1:8002"), self.ports, strict=True):
            text = text.replace(port, f" 127.0.0.1:{ours}")
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = "".join(f"{kind}_temp_path {self.folder}/{kind};" for kind in kinds)
        main = f"daemon off; master_process off; pid {self.folder}/pid; error_log stderr; events {{}}"
        user = f"user {self.folder.owner()} {self.folder.group()};"
        (self.folder / "nginx.conf").write_text(f"{user} {main} http {{ access_log off; {scratch}\n{text} }}")
        self.start(tools / "nginx", "-e", "stderr", "-c", self.folder / "nginx.conf")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    shared = Paths(folder / "shared")
    with servers.claim(shared) as supervisor:
        servers.start_valkey(supervisor, shared)
        servers.start_postgres(supervisor, shared)
        site = Site(folder, shared)
        try:
            site.webs = [site.start(*SKETCHWEB, "web", "--port", str(port)) for port in site.ports[1:]]
            site.workers = [site.start(*SKETCHWEB, "worker", "--queue", "live") for _ in range(2)]
            site.start_nginx()
            wait_for(lambda: all(services.healthy(f"127.0.0.1:{port}") for port in site.ports[1:]))
            site.owner = Visitor(site.url, site.tools.run("link").stdout.strip(), site.tls)
            yield site
        finally:
            for process in site.processes:
                process.kill()
                process.wait(60)


def test_a_public_site_is_locked_down(site):
    del site.tools.environment["DJANGO_ALLOW_ASYNC_UNSAFE"]  # the test run's, not the site's
    check = site.tools.run("check", "--deploy", "--fail-level", "WARNING")
    assert check.returncode == 0, check.stderr
    assert {cookie.name: cookie.secure for cookie in site.owner.jar} == {
        "sketchweb_session": True,
        "sketchweb_csrf": True,
    }
    with site.owner.opener.open(site.url) as reply:
        assert "default-src 'self';" in reply.headers["Content-Security-Policy"]
        assert "unsafe" not in reply.headers["Content-Security-Policy"]
        assert "max-age" in reply.headers["Strict-Transport-Security"]
    with pytest.raises(InvalidStatus, match="403"):
        site.owner.socket(site.owner.new_scene(), origin="https://example.org")


def test_losing_a_web_server_and_a_worker_under_load_loses_nothing(site):
    pens = [Pen(site.owner, scene_id) for scene_id in [site.owner.new_scene() for _ in range(6)]]
    for number in range(30):
        for pen in pens:
            with suppress(ConnectionClosed):
                pen.send(**pen.queue(stroke(f"s{number}", [(number, 0), (9, number)])))
        if number == 15:
            pens[0].labelled()
            site.webs[0].terminate()
            site.workers[0].kill()
    site.webs[0].wait(60)
    for pen in pens:
        pen.settle()
        stored = site.tools.sql("SELECT key FROM scenes_stroke WHERE scene_id = %s ORDER BY number", pen.scene_id)
        assert [key for (key,) in stored] == pen.labels["objects"][0]["strokes"] == [f"s{n}" for n in range(30)]
        pen.close()
    reconnected = [pen for pen in pens if sum(message["type"] == "scene" for message in pen.heard) > 1]
    assert 0 < len(reconnected) < len(pens)


def test_a_new_model_reaches_workers_through_the_database(site):
    shipped = Model.load()
    data = replace(shipped.weights, card=msgspec.structs.replace(shipped.weights.card, name="adapted")).to_bytes()
    digest = Model.load(data).digest
    pen = Pen(site.owner)
    site.tools.sql("INSERT INTO scenes_asset VALUES (%s, 'model', 'adapted', '[]', %s, now(), false)", digest, data)
    site.tools.sql("UPDATE scenes_scene SET model_id = %s WHERE id = %s", digest, pen.scene_id)
    pen.edit(stroke("s1"))
    pen.labelled()
    assert pen.labels["model"] == digest != shipped.digest
    pen.close()

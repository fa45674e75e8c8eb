import os
import socket
import stat
import subprocess
import urllib.error
import urllib.request

import psutil
import pytest

from sketchweb.launcher.services import SKETCHWEB
from tests import shapes
from tests.sockets import Pen, Visitor
from tests.stack import Stack


def alive(processes):
    return [process for process in processes if process.is_running() and process.status() != psutil.STATUS_ZOMBIE]


def test_it_recovers_from_kill_9_keeps_its_data_and_stops_everything(tmp_path):
    folder = tmp_path / ("a long, odd namé " * 6).strip()
    with Stack(folder) as first:
        owner = Visitor(first.url, first.link)
        pen = Pen(owner)
        pen.draw("a", shapes.house())
        orphans = psutil.Process(first.up.pid).children()
        first.up.kill()
    with Stack(folder, "--port", first.url.rsplit(":", 1)[1]) as second:
        assert alive(orphans) == []
        pen.connect()
        assert len(pen.scene["strokes"]) == 3
        started = psutil.Process(second.up.pid).children(recursive=True)
    assert (second.up.returncode, alive(started)) == (0, [])
    assert "Traceback" not in second.log


def test_a_second_up_gets_one_sentence(stack):
    done = stack.run("up", "--port", "0")
    assert (done.returncode, done.stderr) == (1, f"Sketchweb is already running on {stack.paths.data}.\n")
    assert stack.healthy()


def test_a_busy_port_gets_one_sentence(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        environment = os.environ | {"SKETCHWEB_DATA_DIR": str(tmp_path)}
        done = subprocess.run([*SKETCHWEB, "up", "--port", str(port)], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, f"Port {port} is in use; choose another with --port.\n")


def test_only_the_web_server_listens_and_only_on_loopback(stack):
    family = psutil.Process(stack.up.pid).children()
    listening = [c.laddr for process in family for c in process.net_connections() if c.status == psutil.CONN_LISTEN]
    assert [f"http://{address.ip}:{address.port}" for address in listening] == [stack.url]
    assert {stat.S_IMODE(folder.stat().st_mode) for folder in (stack.paths.data, stack.paths.sockets)} == {0o700}
    assert stack.sql("SELECT left(password, 1) FROM auth_user WHERE username = 'owner'") == [("!",)]
    assert stack.sql("SELECT rolsuper FROM pg_roles WHERE rolname = current_user") == [(False,)]


def test_only_a_whole_link_signs_the_owner_in_and_no_token_is_logged(stack):
    link = stack.run("link", "--url", stack.url).stdout.strip()
    assert "sketchweb_session" in Visitor(stack.url, link).cookies
    token = link.rsplit(":", 1)[1]
    for address, status in ((link[:-2], 403), (f"{stack.url}/owner", 403), (f"{stack.url}/no/{token}", 404)):
        with pytest.raises(urllib.error.HTTPError, match=str(status)):
            Visitor(stack.url, address)
    assert "Not Found: /no/…" in stack.log
    assert token[:-2] not in stack.log.split(stack.link)[1]


def test_an_unknown_host_name_is_refused(stack):
    request = urllib.request.Request(f"{stack.url}/healthz", headers={"Host": "rebound.example.org"})
    with pytest.raises(urllib.error.HTTPError, match="400"):
        Visitor(stack.url).opener.open(request)


def test_offline_commands_leave_no_state(tmp_path):
    environment = os.environ | {"SKETCHWEB_DATA_DIR": str(tmp_path / "data")}
    done = subprocess.run([*SKETCHWEB, "--help"], env=environment, capture_output=True, text=True, check=True)
    assert "  classify " in done.stdout
    assert list(tmp_path.iterdir()) == []


def test_a_huge_request_is_refused_without_being_kept(stack):
    web = stack.process("web server")
    before = web.memory_info().rss
    request = urllib.request.Request(f"{stack.url}/accounts/login/", (b"x" * 2**20 for _ in range(200)))
    with pytest.raises(urllib.error.HTTPError, match="413") as refusal:
        Visitor(stack.url).opener.open(request)
    assert b"limit of 32 MiB" in refusal.value.read()
    assert web.memory_info().rss - before < 100 * 2**20

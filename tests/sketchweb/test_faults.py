"""Parts of a running Sketchweb are killed or frozen while people draw."""

import json
import signal
import socket
import subprocess
import urllib.error
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psycopg2
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.frames import Frame, Opcode

from sketchweb.launcher import services
from tests.sockets import Pen, Visitor, stroke
from tests.stack import Stack, wait_for


@pytest.fixture(scope="module")
def victim(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("victim")) as stack:
        yield stack


def scribble(pens, count):
    """Send without waiting, and keep whatever cannot be sent."""
    for _ in range(count):
        for pen in pens:
            edit = pen.queue(stroke(f"s{pen.seq}", [(pen.seq, 0), (40, pen.seq)]))
            with suppress(ConnectionClosed):
                pen.send(**edit)


def assert_stored_once_and_in_order(stack, pens):
    for pen in pens:
        pen.settle()
        stored = stack.sql("SELECT key FROM scenes_stroke WHERE scene_id = %s ORDER BY number", pen.scene_id)
        assert [key for (key,) in stored] == [f"s{number}" for number in range(pen.seq)]
        assert len(pen.labels["objects"][0]["strokes"]) == pen.seq
        pen.close()


@pytest.mark.parametrize("part", ["live worker", "broker", "web server", "database"])
def test_a_killed_part_comes_back_and_nothing_is_lost(victim, part):
    owner = Visitor(victim.url, victim.link)
    pens = [Pen(owner) for _ in range(3)]
    scribble(pens, 10)
    pens[0].hear("ack")
    killed = victim.process(part)
    killed.kill()
    scribble(pens, 10)
    wait_for(lambda: not killed.is_running() and victim.healthy())
    scribble(pens, 3)
    assert_stored_once_and_in_order(victim, pens)


@pytest.mark.parametrize("stop_signal", [signal.SIGTERM, signal.SIGINT])
def test_a_web_server_stops_when_told_to_in_the_middle_of_a_request(victim, stop_signal):
    owner, server = Visitor(victim.url, victim.link), victim.process("web server")
    pen = Pen(owner)
    with ThreadPoolExecutor(1) as thread, closing(psycopg2.connect(victim.paths.database_url)) as database:
        database.cursor().execute("LOCK TABLE api_token")
        thread.submit(owner.opener.open, f"{victim.url}/api/tokens", timeout=60)
        wait_for(lambda: victim.sql("SELECT 1 FROM pg_locks WHERE relation = 'api_token'::regclass AND NOT granted"))
        scribble([pen], 10)
        server.send_signal(stop_signal)
        wait_for(lambda: not server.is_running(), 30)
    assert_stored_once_and_in_order(victim, [pen])


def test_a_link_cut_in_mid_message_loses_nothing(victim):
    pen = Pen(Visitor(victim.url, victim.link))
    scribble([pen], 3)
    frame = Frame(Opcode.TEXT, json.dumps(pen.queue(stroke("s3"))).encode()).serialize(mask=True)
    pen.socket.socket.sendall(frame[: len(frame) // 2])
    pen.socket.socket.shutdown(socket.SHUT_RDWR)
    assert_stored_once_and_in_order(victim, [pen])


def test_without_a_worker_saving_goes_on_and_health_fails(victim):
    pen, worker = Pen(Visitor(victim.url, victim.link)), victim.process("live worker")

    def state():
        pen.send(type="ping")
        return pen.hear("pong")["labels"]

    worker.suspend()
    try:
        wait_for(lambda: state() == "paused")
        assert not victim.healthy()
        assert pen.edit(stroke("s0"))["type"] == "ack"
    finally:
        worker.resume()
    assert pen.labelled()[0]["strokes"] == ["s0"]
    wait_for(lambda: state() == "live" and victim.healthy())
    pen.close()


def test_a_frozen_broker_holds_up_only_labels(victim):
    owner, broker = Visitor(victim.url, victim.link), victim.process("broker")
    early = Pen(owner)
    broker.suspend()
    try:
        pens = [early, Pen(owner)]
        for pen in pens:
            pen.send(type="suggest", id="q", box=[0, 0, 9, 9])
            for _ in range(10):
                scribble([pen], 1)
                pen.send(type="ping")
                assert [pen.hear("ack", "pong")["type"] for _ in range(2)] == ["ack", "pong"]
        wait_for(lambda: early.send(type="ping") or early.hear("pong")["labels"] == "paused")
    finally:
        broker.resume()
    for pen in pens:
        pen.labelled()
        scribble([pen], 1)
        while pen.hear("labels")["revision"] < pen.seq:  # pushed, with no ping to fetch them
            pass
    assert_stored_once_and_in_order(victim, pens)


def health(visitor):
    try:
        return json.load(visitor.opener.open(f"{visitor.url}/healthz"))
    except urllib.error.HTTPError as error:
        return json.load(error)


def test_health_fails_while_edits_cannot_be_stored(victim):
    pen = Pen(Visitor(victim.url, victim.link))
    with closing(psycopg2.connect(victim.paths.database_url)) as database:
        database.cursor().execute("LOCK TABLE scenes_stroke IN SHARE MODE")
        assert pen.edit(stroke("s0"))["reason"] == "The database is busy."
        assert health(pen.visitor)["saving"] is False
    assert_stored_once_and_in_order(victim, [pen])
    wait_for(victim.healthy)


def test_a_web_server_frozen_inside_a_commit_holds_only_that_scene_and_not_for_good(victim):
    owner, port = Visitor(victim.url, victim.link), services.free_port()
    other = subprocess.Popen([*services.SKETCHWEB, "web", "--port", str(port)], env=victim.environment)
    try:
        wait_for(lambda: services.healthy(f"127.0.0.1:{port}"))
        there = Visitor(f"http://127.0.0.1:{port}", victim.link.replace(victim.url, f"http://127.0.0.1:{port}"))
        pen, bystander = Pen(there), Pen(owner)
        with closing(psycopg2.connect(victim.paths.database_url)) as database:
            cursor = database.cursor()
            cursor.execute("LOCK TABLE scenes_stroke IN SHARE MODE")
            pen.send(**pen.queue(stroke("s0"), {"op": "move", "strokes": ["s0"], "dx": 1, "dy": 1}))
            waiting = "SELECT 1 FROM pg_locks WHERE relation = 'scenes_stroke'::regclass AND NOT granted"
            wait_for(lambda: cursor.execute(waiting) or cursor.fetchall())
            other.send_signal(signal.SIGSTOP)
        pen.socket.close_socket()
        pen.visitor = owner
        pen.connect()
        pen.send(**pen.unanswered[1])
        assert bystander.edit(stroke("s0"))["type"] == "ack"
        assert_stored_once_and_in_order(victim, [pen, bystander])
    finally:
        other.kill()
        other.wait(60)

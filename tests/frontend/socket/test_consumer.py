import json
import select
import urllib.error
import urllib.request
import uuid

import pytest
import redis
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.frames import Frame, Opcode

from ink import limits
from scenes.live import broker
from tests import shapes
from tests.sockets import Deaf, Pen, Visitor, long_strokes, stroke


@pytest.fixture(scope="module")
def owner(stack):
    return Visitor(stack.url, stack.link)


@pytest.fixture
def pen(owner):
    pen = Pen(owner)
    yield pen
    pen.close()


def best(objects):
    return [entry["ranking"][0]["label"] for entry in objects]


def test_strokes_bring_five_labels_and_name_their_makers(stack, pen):
    pen.draw("a", shapes.house())
    pen.draw("b", shapes.tree(300))
    objects = pen.labelled()
    assert best(objects) == ["house", "tree"]
    assert [len(entry["ranking"]) for entry in objects] == [5, 5]
    assert objects[0]["strokes"] == ["a-0", "a-1", "a-2"]
    kinds = dict(stack.sql("SELECT digest, kind FROM scenes_asset"))
    assert (kinds[pen.labels["model"]], kinds[pen.labels["graph"]]) == ("model", "graph")


def test_a_confirmed_object_is_context_and_is_not_ranked(pen):
    pen.draw("a", shapes.house())
    pen.draw("b", shapes.cloud(300))
    before = pen.labelled()[1]["ranking"]
    pen.edit({"op": "label", "object": "a", "label": "bed", "how": "search"})
    [after] = pen.labelled()
    assert after["object"] == "b"
    assert after["ranking"] != before


def test_loose_strokes_come_back_grouped(pen):
    pen.draw("a", shapes.house(), loose=True)
    pen.draw("b", shapes.umbrella(500), loose=True)
    objects = pen.labelled()
    assert [(entry["object"], len(entry["strokes"])) for entry in objects] == [(None, 3), (None, 2)]
    assert best(objects) == ["house", "umbrella"]


def test_a_second_socket_finds_the_scene_and_its_labels(owner, pen):
    pen.edit(stroke("dot", [(1.25, -3)]) | {"p": [0.75]})
    pen.labelled()
    other = Pen(owner, pen.scene_id)
    assert other.scene["clients"] == {pen.client: 1}
    assert [(s["x"], s["y"], s["t"], s["p"], s["pointer"]) for s in other.scene["strokes"]] == [
        ([1.25], [-3], [0], [0.75], "pen")
    ]
    other.labelled()
    assert other.labels["revision"] == 1
    other.close()


def test_malformed_changes_are_refused_and_do_not_block_the_next_edit(pen):
    refusal = pen.edit(stroke("s1") | {"y": [1]})
    assert (refusal["type"], refusal["reason"]) == ("refused", "x, y, t and p must be of one length - at `changes[0]`")
    assert pen.edit(stroke("s1")) == {"type": "ack", "client": pen.client, "seq": 2, "revision": 1}


def test_nonsense_gets_an_error_and_the_socket_lives_on(pen):
    for text in ("{", "[]", '{"type": "shout"}', b"\xff"):
        pen.socket.send(text)
        assert pen.hear()["type"] == "error"
    pen.send(type="ping")
    assert pen.hear() == {"type": "pong", "labels": "live"}


def test_questions_are_answered(pen):
    pen.draw("a", shapes.table())
    pen.edit({"op": "label", "object": "a", "label": "computer"})
    pen.draw("b", shapes.chair(220))
    pen.send(type="suggest", id="q1", box=[80, 10, 110, 48])
    suggestions = pen.hear("suggestions", "error")
    assert (suggestions["id"], len(suggestions["ranking"])) == ("q1", 5)
    pen.send(type="explain", id="q2", stroke="b-0", label="keyboard")
    reasons = pen.hear("explanation", "error")["reasons"]
    assert any(reason["strokes"] == ["a-0", "a-1", "a-2"] and "computer" in reason["text"] for reason in reasons)
    pen.send(type="explain", id="q3", stroke="nothing", label="chair")
    assert "no drawn stroke" in pen.hear("error")["reason"]


def test_with_live_labels_off_no_message_carries_a_ranking(stack, owner, pen):
    stack.sql("UPDATE scenes_scene SET rules = jsonb_set(rules, '{live_labels}', 'false') WHERE id = %s", pen.scene_id)
    pen.draw("a", shapes.house())
    pen.labelled()
    pen.send(type="sync")
    pen.send(type="suggest", id="q", box=[0, 0, 9, 9])
    pen.send(type="explain", id="q", stroke="a-0", label="house")
    assert [pen.hear("error")["reason"] for _ in range(2)] == ["Labels are not shown in this scene."] * 2
    assert "house" not in json.dumps([message for message in pen.heard if message["type"] != "scene"])
    [(groups,)] = stack.sql("SELECT groups FROM scenes_prediction WHERE scene_id = %s", pen.scene_id)
    assert best(json.loads(groups)) == ["house"]


@pytest.mark.parametrize(
    "message",
    [
        {"type": "edit", "client": "c", "seq": 1, "changes": [stroke("s1")]},
        {"type": "sync"},
        {"type": "ping"},
        {"type": "suggest", "id": "q", "box": [0, 0, 1, 1]},
        {"type": "explain", "id": "q", "stroke": "s1", "label": "cat"},
    ],
    ids=lambda message: message["type"],
)
@pytest.mark.parametrize("who", ["stranger", "other researcher", "participant", "nobody's scene"])
def test_others_hear_nothing_and_change_nothing(stack, owner, pen, who, message):
    scene_id = uuid.uuid4() if who == "nobody's scene" else pen.scene_id
    if who == "other researcher":  # the scene becomes a colleague's: even a superuser is kept out
        [(colleague,)] = stack.sql(
            "INSERT INTO auth_user (username, password, is_superuser, is_staff, is_active, first_name, last_name, "
            "email, date_joined) VALUES (%s, '!', false, false, true, '', '', '', now()) RETURNING id",
            pen.client,
        )
        stack.sql("UPDATE scenes_scene SET owner_id = %s WHERE id = %s", colleague, scene_id)
    elif who == "participant":
        stack.sql("UPDATE scenes_scene SET owner_id = NULL, access_key = 'someone' WHERE id = %s", scene_id)
    socket = (Visitor(stack.url) if who == "stranger" else owner).socket(scene_id)
    with pytest.raises(ConnectionClosed) as closed:
        socket.send(json.dumps(message))
        socket.recv(30)
    assert (closed.value.rcvd.code, closed.value.rcvd.reason) == (4403, "deleted" * (who == "nobody's scene"))
    assert stack.sql("SELECT revision FROM scenes_scene WHERE id = %s", pen.scene_id) == [(0,)]


@pytest.mark.parametrize("origin", [None, "null", "http://example.org", "http://127.0.0.1:1"])
def test_another_origin_fails_the_handshake(owner, pen, origin):
    with pytest.raises(InvalidStatus, match="403"):
        owner.socket(pen.scene_id, origin=origin)


def test_an_oversized_message_closes_the_socket_and_what_was_drawn_is_kept(pen):
    pen.edit(stroke("s1"))
    with pytest.raises(ConnectionClosed) as closed:
        pen.socket.send("x" * (limits.MESSAGE_BYTES + 1))
        pen.hear("error")
    assert closed.value.rcvd.code == 1009
    pen.connect()
    assert [s["id"] for s in pen.scene["strokes"]] == ["s1"]


def test_a_flood_piles_up_at_its_sender_while_others_go_on(stack, owner, pen):
    flood, web = Pen(owner), stack.process("web server")
    frame = Frame(Opcode.TEXT, json.dumps({"type": "ping", "padding": "x" * 1000}).encode()).serialize(mask=True)
    before = web.memory_info().rss
    for _ in range(50_000):  # 200 MB, unless the server stops reading
        if not select.select([], [flood.socket.socket], [], 1)[1]:
            break
        flood.socket.socket.sendall(frame * 4)
    assert web.memory_info().rss - before < 50 * 2**20
    pen.draw("a", shapes.sun())
    assert best(pen.labelled()) == ["sun"]
    flood.socket.close_socket()


@pytest.fixture(scope="module")
def large_scene(owner):
    pen = Pen(owner)
    for changes in long_strokes(12, limits.POINTS_PER_STROKE):
        assert pen.edit(*changes)["type"] == "ack"
    pen.close()
    return pen.scene_id


def test_a_scene_larger_than_any_message_reopens(owner, large_scene):
    pen = Pen(owner, large_scene)
    pen.close()
    assert len(json.dumps(pen.scene)) > 2 * limits.MESSAGE_BYTES
    assert [len(s["x"]) for s in pen.scene["strokes"]] == [limits.POINTS_PER_STROKE] * 12
    with owner.opener.open(f"{owner.url}/scenes/{large_scene}") as reply:
        script = reply.read().decode().split('<script type="application/json">')[1].split("</script>")[0]
    thinned = json.loads(script)["snapshot"]
    assert thinned["revision"] == -1
    assert [s["x"] for s in thinned["strokes"]] == [s["x"][::5] + s["x"][-1:] for s in pen.scene["strokes"]]


def test_a_client_that_does_not_read_is_not_served_until_it_does(stack, owner, large_scene):
    def stored():
        return stack.sql("SELECT 1 FROM scenes_scene WHERE id = %s AND clients ? 'deaf'", large_scene)

    deaf = Deaf(owner, large_scene)
    for _ in range(3):
        deaf.send(type="sync")
    deaf.send(type="edit", client="deaf", seq=1, changes=[stroke("last")] * 2)
    reader = Pen(owner, large_scene)
    for _ in range(4):  # more than the other asked for
        reader.send(type="sync")
        reader.hear("scene")
    assert not stored()
    tail = b""
    while b'"seq":1' not in tail:
        tail = tail[-10:] + deaf.socket.recv(2**20)
    assert stored()
    deaf.socket.close()
    reader.close()


def test_labels_do_not_pile_up_for_a_client_that_does_not_read(stack, owner, pen, monkeypatch):
    monkeypatch.setattr(broker, "client", lambda: redis.Redis.from_url(stack.paths.redis_url))
    deaf = Deaf(owner, pen.scene_id)
    for revision in range(1, 61):
        text = json.dumps({"padding": "x" * 2**20, "type": "labels", "revision": revision})
        broker.push_labels([(uuid.UUID(pen.scene_id), revision, text)])
        assert pen.hear("labels")["revision"] == revision
    received = bytearray()
    while not received.endswith(b'"revision": 60}'):
        received += deaf.socket.recv(2**20)
    assert len(received) < 30 * 2**20
    deaf.socket.close()


def test_questions_past_the_limit_are_turned_away(stack, pen):
    pen.draw("a", shapes.sun()[:1])
    worker = stack.process("live worker")
    pen.labelled()
    worker.suspend()
    try:
        for number in range(limits.QUESTIONS_AT_ONCE + 2):
            pen.send(type="guess", id=number, stroke="a-0")
        assert pen.hear("error")["reason"] == "Too many questions are waiting."
        pen.close()
    finally:
        worker.resume()


def test_only_django_reads_a_form(stack):
    """Twisted, which would do so on the event loop, answers 400 to one without a boundary."""
    form = urllib.request.Request(f"{stack.url}/scenes/new", b"--x", {"Content-Type": "multipart/form-data"})
    with pytest.raises(urllib.error.HTTPError, match="403"):
        Visitor(stack.url).opener.open(form)


def test_a_backlog_sent_all_at_once_is_stored_in_order(pen):
    for number in range(100):
        pen.send(**pen.queue(stroke(f"s{number}", [(number, place) for place in range(200)])))
    assert [pen.hear("ack", "refused", "retry")["revision"] for _ in range(100)] == list(range(1, 101))


def test_a_socket_does_not_outlive_its_session(stack):
    visitor = Visitor(stack.url, stack.link)
    pen = Pen(visitor)
    stack.sql("DELETE FROM django_session WHERE session_key = %s", visitor.cookies["sketchweb_session"])
    with pytest.raises(ConnectionClosed, match="4500"):
        pen.hear("never")
    with pytest.raises(ConnectionClosed, match="4403"):
        pen.connect()

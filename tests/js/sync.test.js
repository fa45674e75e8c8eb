import assert from "node:assert/strict";
import { test } from "node:test";

import { Outbox } from "../../static/js/drawing/outbox.js";
import { Sync } from "../../static/js/drawing/sync.js";
import { FakeStorage, FakeTransport, snapshot } from "./fakes.js";

const MOVE = [{ op: "move", strokes: ["a"], dx: 1, dy: 1 }];
const seqs = (edits) => edits.map((edit) => edit.seq);

/** A connected client that has made some edits, and may have two on their way. */
function connect(edits, storage = new FakeStorage()) {
  const server = new FakeTransport();
  const outbox = new Outbox("scene", storage);
  const sync = new Sync(server, outbox, 2);
  server.receive(snapshot());
  for (let i = 0; i < edits; i++) sync.edit(MOVE);
  return { server, outbox, sync };
}

test("edits go out in order, a few at a time, and are stored until they are answered", () => {
  const { server, outbox, sync } = connect(3);
  const sent = server.take();
  assert.deepEqual(seqs(sent), [1, 2]);
  server.ack(sent[0]);
  assert.deepEqual(seqs(server.take()), [3]);
  assert.deepEqual(seqs(outbox.load()), [2, 3]);
  assert.equal(sync.settled, false);
  for (const edit of outbox.load()) server.ack(edit);
  assert.deepEqual([sync.settled, outbox.load(), server.take()], [true, [], []]);
});

test("unanswered edits are sent again after a reconnection", () => {
  const { server, sync } = connect(1);
  server.take();
  server.listener.lost();
  sync.edit(MOVE);
  assert.deepEqual(server.take(), []);
  server.receive(snapshot());
  assert.deepEqual(seqs(server.take()), [1, 2]);
});

test("a later page sends stored edits under their own client's name", () => {
  const storage = new FakeStorage();
  const sent = connect(2, storage).server.take();
  assert.deepEqual(connect(0, storage).server.take(), sent);
});

test("after a retry answer, edits are sent again following a pause, and the first reason is kept", (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const { server, sync } = connect(2);
  server.take();
  for (const reason of ["The disk is full.", "An edit is missing."]) server.receive({ type: "retry", reason });
  assert.deepEqual([sync.retryReason, server.take()], ["The disk is full.", []]);
  t.mock.timers.runAll();
  assert.deepEqual(seqs(server.take()), [1, 2]);
});

test("a refused edit is not settled until the server's scene has replaced it", () => {
  const { server, sync } = connect(1);
  server.refuse(server.take()[0], "No.");
  assert.deepEqual([sync.settled, server.take()], [false, [{ type: "sync" }]]);
  server.receive(snapshot());
  assert.equal(sync.settled, true);
});

test("an edit that is too large for the server is taken back, and later ones go on", () => {
  const [server, reasons] = [new FakeTransport(), []];
  const sync = new Sync(server, new Outbox("scene", null), 2, { refused: (reason) => reasons.push(reason) });
  server.receive(snapshot());
  sync.edit([{ ...MOVE[0], strokes: Array(2 ** 19).fill("a") }]);
  sync.edit(MOVE);
  const [first, second] = server.take();
  assert.deepEqual([first.changes, second.changes], [[], MOVE]);
  server.refuse(first, "Expected `array` of length >= 1");
  server.ack(second);
  assert.deepEqual([reasons, server.take()], [["That change is too large to save."], [{ type: "sync" }]]);
});

test("a page's thinned scene is replaced by the socket's", () => {
  const [server, shown] = [new FakeTransport(), []];
  const sync = new Sync(server, new Outbox("scene", null), 2, { scene: ({ title }) => shown.push(title) });
  sync.loadSnapshot(snapshot({ revision: -1, title: "thinned" }));
  server.receive(snapshot({ title: "whole" }));
  assert.deepEqual([shown, server.take()], [["thinned", "whole"], []]);
});

test("the scene is asked for when a revision shows another tab's edit", () => {
  const { server } = connect(1);
  server.revision++;
  server.ack(server.take()[0]);
  assert.deepEqual(server.take(), [{ type: "sync" }]);
});

test("empty edits stand in for those that a restored server has lost", () => {
  const { server } = connect(2);
  const [first, second] = server.take();
  server.ack(first);
  server.listener.lost();
  server.receive(snapshot());
  assert.deepEqual(server.take(), [{ ...first, changes: [] }, second]);
});

test("once an edit cannot be stored, later ones are not stored either", (t) => {
  const { outbox, sync } = connect(1);
  const setItem = t.mock.method(FakeStorage.prototype, "setItem");
  setItem.mock.mockImplementationOnce(() => {
    throw new Error("full");
  });
  sync.edit(MOVE);
  sync.edit(MOVE);
  assert.deepEqual([seqs(outbox.load()), seqs([...sync.memoryOnly])], [[1], [2, 3]]);
});

test("only a deleted scene's stored edits and grouping note are dropped", () => {
  const others = { "sketchweb:edit:scene2:c:000000001": "{}", "sketchweb:manual:scene2": "yes" };
  for (const reason of ["deleted", "", "withdrawn"]) {
    const storage = new FakeStorage(others);
    const { server, outbox, sync } = connect(2, storage);
    outbox.manualGrouping = true;
    const before = { ...storage };
    server.listener.forbidden(reason);
    assert.deepEqual({ ...storage }, reason === "deleted" ? others : before);
    assert.equal(sync.settled, true);
  }
});

test("a question waits for the edits before it, and gives null if no answer comes", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const { server, sync } = connect(1);
  const [edit] = server.take();
  const answers = [sync.ask({ type: "suggest" }), sync.ask({ type: "explain" })];
  await new Promise(setImmediate);
  assert.deepEqual(server.take(), []);
  server.ack(edit);
  await new Promise(setImmediate);
  const answer = { type: "suggestions", id: server.take()[0].id, ranking: [] };
  server.receive(answer);
  t.mock.timers.runAll();
  assert.deepEqual(await Promise.all(answers), [answer, null]);
});

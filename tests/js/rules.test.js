import assert from "node:assert/strict";
import { test } from "node:test";

import { Editor } from "../../static/js/drawing/editor.js";
import { hintFor } from "../../static/js/drawing/hints.js";
import { Outbox } from "../../static/js/drawing/outbox.js";
import { caption } from "../../static/js/drawing/tags.js";
import { FakeStorage, FakeTransport, line, prediction, snapshot, stored } from "./fakes.js";
import { open } from "./open.js";

const changes = (server) => server.take().flatMap((edit) => edit.changes);

test("a timed scene is locked until its clock starts, and then has its whole time", () => {
  const { server, editor } = open({ clock: 9000, rules: { seconds: 4 } });
  assert.deepEqual([editor.locked, editor.timeLeft], [true, Infinity]);
  editor.start();
  const [{ op, t }] = changes(server);
  assert.deepEqual([op, editor.scene.deadline, editor.locked, editor.undoStack], ["start", t + 4000, false, []]);
});

test("a stroke is cut at the deadline, and one begun after it is not sent", () => {
  const { server, editor } = open({ deadline: 5000 });
  editor.draw({ ...line(), x: [0, 1, 2], y: [3, 4, 5], t: [4990, 5000, 5010], p: [0.1, 0.2, 0.3] });
  editor.draw({ ...line(), t: [5001, 5002] });
  assert.deepEqual(
    changes(server).map(({ x, y, t, p }) => [x, y, t, p]),
    [
      [
        [0, 1],
        [3, 4],
        [4990, 5000],
        [0.1, 0.2],
      ],
    ],
  );
});

test("once time is up nothing is lacking, and the groups on show are kept", () => {
  const { server, editor } = open({
    clock: 6000,
    deadline: 5000,
    strokes: [stored("a", null)],
    rules: { min_objects: 3 },
  });
  editor.runOut();
  editor.draw(line());
  assert.equal(editor.lack, null);
  editor.submit();
  const [group, submit, ...others] = changes(server);
  assert.match(group.object, /^proposed-/);
  assert.deepEqual([submit.op, submit.t >= 5000, others], ["submit", true, []]);
});

test("a submit waits for the ink that an earlier page left", () => {
  const [storage, server] = [new FakeStorage(), new FakeTransport()];
  const left = { type: "edit", client: "old", seq: 1, changes: [{ op: "stroke", id: "a", object: "o", ...line() }] };
  new Outbox("scene", storage).save(left);
  const editor = new Editor({ snapshot: snapshot(), limits: { editsInFlight: 8 }, transport: server, storage });
  server.receive(snapshot());
  editor.submit();
  assert.deepEqual(server.take(), [left]);
  server.ack(left);
  assert.deepEqual(changes(server), [{ op: "submit" }]);
});

test("what is lacking follows the rules on labels and ink", () => {
  const strokes = [stored("a", "o1"), stored("b", "o2", 500), stored("c", "o2", 500, 50)];
  const lack = (rules, labels = {}) => open({ strokes, labels, rules }).editor.lack?.text ?? "";
  assert.equal(lack({}), "To finish, label 2 objects.");
  assert.equal(lack({ labelling: "optional", min_objects: 3 }), "To finish, draw 1 more object.");
  assert.equal(lack({ labelling: "off", min_objects: 3 }) + lack({ one_object: true, min_ink: 300 }), "");
  assert.match(lack({ one_object: true, min_ink: 301 }), /a little more/);
  assert.match(lack({ labelling: "optional", min_ink: 150 }, { o1: "cat" }), /only a dot/);
  assert.equal(lack({ labelling: "optional", min_ink: 150 }, { o2: "cat" }), "");
});

function looked(rules) {
  const { server, editor } = open({ strokes: [stored("a", null)], rules });
  const look = (label, more, revision = 0) =>
    server.receive({ type: "labels", revision, objects: [{ ...prediction(null, ["a"], label), ...more }] });
  return { server, editor, look, tag: () => caption(editor, editor.active).name };
}

test("an unsure guess is called so, is still offered, and is not confirmed by ending the object", () => {
  const { editor, look, tag } = looked();
  look("cat", { unsure: true });
  assert.deepEqual([tag(), editor.guesses[0].label], ["not sure", "cat"]);
  assert.match(hintFor(editor), /^Not sure.*your own/);
  editor.next();
  assert.equal(editor.scene.labels.size, 0);
});

test("a second look replaces the first, but not while a guess is being picked", () => {
  const { editor, look, tag } = looked();
  look("cat", { look: "first", unsure: true });
  look("dog", { look: "second" });
  assert.equal(tag(), "dog");
  editor.setChoosing(true);
  look("fox", { look: "second" });
  assert.equal(tag(), "dog");
  editor.setChoosing(false);
  assert.equal(tag(), "fox");
  editor.setChoosing(true);
  look("owl", { look: "second" });
  look("pig", { look: "first" }, 1);
  editor.setChoosing(false);
  assert.equal(tag(), "pig");
});

test("labels go by their display names, whatever they are called", () => {
  const { editor, look, tag } = looked({ display_names: { cat: "Katze" } });
  look("cat");
  assert.equal(tag(), "Katze");
  editor.label("constructor", "own");
  assert.equal(tag(), "constructor");
});

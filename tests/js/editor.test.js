import assert from "node:assert/strict";
import { test } from "node:test";

import { Editor } from "../../static/js/drawing/editor.js";
import { idsOf } from "../../static/js/drawing/scene.js";
import { FakeTransport, line, snapshot, stored } from "./fakes.js";

const LIMITS = { pointsPerStroke: 50, pointsPerScene: 60, strokesPerScene: 99, coordinate: 1e4, editsInFlight: 99 };

function open(fields) {
  const server = new FakeTransport();
  const editor = new Editor({ snapshot: snapshot(fields), limits: LIMITS, transport: server });
  server.receive(snapshot(fields));
  return { server, editor };
}

const sizes = (editor) => editor.scene.objects.map((object) => object.strokes.length);
const ops = (edits) => edits.map((edit) => edit.changes.map((change) => change.op));

test("with manual grouping, strokes join one object until it is labelled or ended", () => {
  const { editor } = open({ rules: { grouping: false } });
  editor.draw(line());
  editor.draw(line(0, 900));
  editor.label("cat", "key");
  editor.draw(line());
  editor.next();
  editor.draw(line());
  assert.deepEqual(sizes(editor), [2, 1, 1]);
});

test("labelling a proposed group makes it an object in the same edit, which one undo reverses", () => {
  const { server, editor } = open({ strokes: [stored("a", null)] });
  editor.label("cat", "key");
  assert.deepEqual(ops(server.take()), [["group", "label"]]);
  editor.undo();
  assert.deepEqual([editor.active.key, editor.active.label], [null, null]);
  editor.redo();
  assert.equal(editor.active.label, "cat");
});

test("a new edit ends what can be redone", () => {
  const { editor } = open();
  editor.draw(line());
  editor.undo();
  editor.draw(line());
  editor.redo();
  assert.deepEqual(sizes(editor), [1]);
});

test("a merge keeps the label of the largest object, and a split leaves it with the remainder", () => {
  const strokes = [stored("a", "o1"), stored("b", "o2"), stored("c", "o2")];
  const { editor } = open({ strokes, labels: { o1: "cat", o2: "dog" } });
  const objects = () => editor.scene.objects.map((object) => `${idsOf(object.strokes)} ${object.label}`);
  editor.regroup(editor.scene.drawn);
  assert.deepEqual(objects(), ["a,b,c dog"]);
  editor.regroup(editor.scene.drawn.slice(-1));
  assert.deepEqual(objects(), ["a,b dog", "c null"]);
});

test("a move stops at the coordinate limit", () => {
  const { editor } = open({ strokes: [stored("a", "o1")] });
  editor.move(editor.active, 1e9, -1e9);
  assert.deepEqual(editor.active.box, [9900, -1e4, 1e4, -1e4]);
});

test("the rules say why a stroke cannot be drawn or the scene submitted", () => {
  const { editor } = open({ rules: { grouping: false, min_objects: 2, max_objects: 2 } });
  editor.draw(line());
  assert.equal(editor.whyCannotSubmit, "To finish, label 1 object and draw 1 more object.");
  editor.label("cat", "key");
  editor.draw(line());
  assert.equal(editor.whyCannotDraw, "");
  editor.label("dog", "key");
  assert.match(editor.whyCannotDraw, /at most 2 objects/);
  assert.equal(editor.whyCannotSubmit, "");
});

test("a submitted scene takes no edits", () => {
  const { server, editor } = open({ strokes: [stored("a", "o1")], submitted: true });
  editor.draw(line());
  editor.erase(["a"]);
  assert.deepEqual([sizes(editor), server.take()], [[1], []]);
});

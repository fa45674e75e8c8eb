import assert from "node:assert/strict";
import { test } from "node:test";

import { idsOf } from "../../static/js/drawing/scene.js";
import { line, prediction, snapshot, stored } from "./fakes.js";
import { open } from "./open.js";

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
  assert.equal(editor.lack.text, "To finish, label 1 object.");
  editor.label("cat", "key");
  editor.draw(line());
  assert.equal(editor.whyCannotDraw, "");
  editor.label("dog", "key");
  assert.match(editor.whyCannotDraw, /at most 2 objects/);
  assert.equal(editor.lack, null);
});

test("a submitted scene takes no edits", () => {
  const { server, editor } = open({ strokes: [stored("a", "o1")], submitted: true });
  editor.draw(line());
  editor.erase(["a"]);
  assert.deepEqual([sizes(editor), server.take()], [[1], []]);
});

const PROMPT = { prompt: "cat", grouping: false, max_objects: 1 };
const SUBMIT = { op: "submit" };

test("a prompted drawing is one object, which the server labels", async () => {
  const { server, editor } = open({ rules: PROMPT });
  editor.draw(line());
  editor.draw(line(0, 900));
  const submitted = editor.submit();
  const edits = server.take();
  assert.deepEqual(ops(edits), [["stroke"], ["stroke"], ["submit"]]);
  assert.deepEqual([sizes(editor), editor.finished], [[2], false]);
  for (const edit of edits) server.ack(edit);
  assert.equal(await submitted, true);
});

for (const [name, clear] of [
  ["undoing", (editor) => editor.undo()],
  ["erasing", (editor) => editor.erase(idsOf(editor.scene.drawn))],
]) {
  test(`after ${name} everything, a prompted drawing must be begun again`, () => {
    const { server, editor } = open({ rules: PROMPT });
    editor.draw(line());
    clear(editor);
    assert.equal(editor.lack.text, "Draw it first.");
    editor.draw(line());
    editor.submit();
    assert.deepEqual([editor.lack, server.take().at(-1).changes], [null, [SUBMIT]]);
  });
}

test("a refused submission leaves the scene and its history as they were", async () => {
  const { server, editor } = open({ rules: PROMPT });
  editor.draw(line());
  editor.draw(line(0, 50));
  editor.undo();
  for (const edit of server.take()) server.ack(edit);
  const strokes = structuredClone([...editor.scene.strokes.values()]);

  const submitted = editor.submit();
  server.refuse(server.take()[0], "Not yet.");
  assert.equal(editor.finished, false);
  server.receive(snapshot({ rules: PROMPT, strokes, revision: server.revision }));
  assert.deepEqual([await submitted, editor.locked, editor.active.label], [false, false, null]);
  editor.redo();
  assert.deepEqual(sizes(editor), [2]);
  editor.undo();
  editor.undo();
  assert.deepEqual(sizes(editor), []);
});

test("a prompted drawing has guesses only with live labels, even if it is labelled and not selected", () => {
  for (const live_labels of [true, false]) {
    const rules = { ...PROMPT, live_labels };
    const { server, editor } = open({ rules, strokes: [stored("a", "o1")], labels: { o1: "cat" } });
    editor.select();
    server.receive({ type: "labels", revision: 0, objects: [prediction("o1", ["a"], "dog")] });
    assert.deepEqual(editor.guesses, live_labels ? [{ label: "dog", probability: 0.9 }] : []);
  }
});

test("a scene that is closed during a submission says so, and is locked but not finished", async () => {
  const { server, editor } = open({ rules: PROMPT, strokes: [stored("a", "o1")] });
  const reasons = [];
  editor.addEventListener("forbidden", (event) => reasons.push(event.detail));
  const submitted = editor.submit();
  server.listener.forbidden("deleted");
  assert.deepEqual([reasons, await submitted, editor.locked, editor.finished], [["deleted"], false, true, false]);
});

test("a join says which labels it drops, and says nothing if it drops none", () => {
  const strokes = ["a", "b", "c"].map((id) => stored(id, id));
  for (const [labels, expected] of [
    [{ a: "cat", b: "dog", c: "sun" }, ["Joined as “cat”, which drops “dog” and “sun”. Undo separates them again."]],
    [{ a: "cat", b: "cat" }, []],
  ]) {
    const { editor } = open({ strokes, labels });
    const notices = [];
    editor.addEventListener("notice", (event) => notices.push(event.detail));
    editor.regroup(editor.scene.drawn);
    assert.deepEqual(notices, expected);
  }
});

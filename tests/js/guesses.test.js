import assert from "node:assert/strict";
import { beforeEach, mock, test } from "node:test";
import { setImmediate as tick } from "node:timers/promises";

import { caption } from "../../static/js/drawing/tags.js";
import { line, prediction, snapshot, stored } from "./fakes.js";
import { open } from "./open.js";

beforeEach(() => {
  mock.timers.reset();
  mock.timers.enable({ apis: ["setTimeout"] });
});

const CONFIRMED = { strokes: [stored("a", "o1"), stored("b", "o2", 500)], labels: { o1: "cat", o2: "dog" } };
const best = (editor) => editor.guesses[0]?.label;

/** Stores the edits, sends labels for them, and returns the questions that follow. */
async function catchUp(server, objects = []) {
  for (const message of server.take()) if (message.type === "edit") server.ack(message);
  server.receive({ type: "labels", revision: server.revision, objects });
  await tick();
  return server.take();
}

async function answer(server, { id }, label) {
  server.receive({ type: "guesses", id, ranking: [{ label, probability: 0.5 }] });
  await tick();
}

async function answered() {
  const { server, editor } = open(CONFIRMED);
  const [question] = await catchUp(server);
  await answer(server, question, "fox");
  return { server, editor, question };
}

test("a confirmed object's guesses are asked for once", async () => {
  const { server, editor, question } = await answered();
  assert.deepEqual([question.type, question.stroke, best(editor)], ["guess", "b", "fox"]);
  assert.deepEqual(await catchUp(server), []);
});

for (const [name, change] of [
  ["a stroke is added", (editor) => (editor.extend(), editor.draw(line()))],
  ["it is joined", (editor) => editor.regroup(editor.scene.drawn)],
  ["it is moved", (editor) => editor.move(editor.active, 5, 5)],
  ["a neighbour is erased", (editor) => editor.erase(["a"])],
]) {
  test(`when ${name}, the guesses go at once and are asked for again`, async () => {
    const { server, editor } = await answered();
    change(editor);
    assert.equal(best(editor), undefined);
    await answer(server, (await catchUp(server))[0], "wolf");
    assert.equal(best(editor), "wolf");
  });
}

test("an answer about the scene as it was is never shown", async () => {
  const { server, editor } = open(CONFIRMED);
  const [question] = await catchUp(server);
  editor.move(editor.active, 5, 5);
  await answer(server, question, "fox");
  assert.equal(best(editor), undefined);
  assert.equal((await catchUp(server)).length, 1);
});

test("drawing and confirming another object asks nothing, and keeps its guesses", async () => {
  const { server, editor } = await answered();
  editor.draw(line(0, 900));
  assert.deepEqual(await catchUp(server, [prediction(null, [editor.selected], "sun")]), []);
  editor.label("cat", "search");
  assert.deepEqual([await catchUp(server), best(editor)], [[], "sun"]);
});

test("nothing is asked where live labels are off", async () => {
  const { server } = open({ ...CONFIRMED, rules: { live_labels: false } });
  assert.deepEqual(await catchUp(server), []);
});

test("a question that a break swallowed is asked again", async () => {
  const { server } = open(CONFIRMED);
  await catchUp(server);
  server.listener.lost();
  server.receive(snapshot(CONFIRMED));
  mock.timers.tick(60_000);
  await tick();
  assert.equal(server.take()[0].type, "guess");
});

test("offline, an unconfirmed object loses its guesses when its strokes change", async () => {
  const { server, editor } = open({ strokes: [stored("a", null)] });
  await catchUp(server, [prediction(null, ["a"], "sun")]);
  server.listener.lost();
  assert.equal(best(editor), "sun");
  editor.draw(line());
  assert.equal(best(editor), undefined);
});

test("a first look is provisional until the second, and can be picked", async () => {
  const { server, editor } = open({ strokes: [stored("a", null)] });
  const shown = () => [caption(editor, editor.active).percentage, editor.guesses[0].provisional];
  await catchUp(server, [{ ...prediction(null, ["a"], "apple"), look: "first" }]);
  assert.deepEqual([best(editor), ...shown()], ["apple", "…", true]);
  await catchUp(server, [{ ...prediction(null, ["a"], "heart"), look: "second" }]);
  assert.deepEqual([best(editor), ...shown()], ["heart", "90%", undefined]);
});

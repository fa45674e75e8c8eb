import assert from "node:assert/strict";
import { test } from "node:test";

import { idsOf, Scene } from "../../static/js/drawing/scene.js";
import { line, prediction, snapshot, stored } from "./fakes.js";

function sceneOf(strokes, labels = {}) {
  const scene = new Scene();
  scene.load(snapshot({ strokes, labels }));
  return scene;
}

const groups = (scene) => scene.objects.map((object) => idsOf(object.strokes));

test("applying what an edit returns undoes it", () => {
  const scene = sceneOf([stored("a", "o1"), stored("b", "o2", 0, 50), stored("c", null, 0, 900)], { o1: "cat" });
  const before = structuredClone(scene.objects);
  const inverse = scene.apply([
    { op: "stroke", id: "d", object: "o2", ...line(200, 0) },
    { op: "group", strokes: ["b", "c"], object: "o1" },
    { op: "move", strokes: ["a", "b"], dx: 5, dy: 7 },
    { op: "label", object: "o1", label: "dog", how: "key" },
    { op: "state", strokes: ["c"], state: "erased" },
  ]);
  assert.deepEqual(groups(scene), [["a", "b"], ["d"]]);
  assert.deepEqual([scene.objects[0].label, scene.objects[0].box], ["dog", [5, 7, 105, 57]]);
  scene.apply(inverse);
  assert.deepEqual(scene.objects, before);
  assert.equal(scene.strokes.get("d").state, "undone");
});

test("loose strokes are grouped by nearness until the server proposes groups", () => {
  const scene = sceneOf([stored("a", null), stored("b", null, 0, 10), stored("c", null, 0, 500)]);
  assert.deepEqual(groups(scene), [["a", "b"], ["c"]]);
  scene.setPredictions([prediction(null, ["a"], "cat"), prediction(null, ["b", "c"], "dog")]);
  assert.deepEqual(groups(scene), [["a"], ["b", "c"]]);
});

/** Two groups that nearness would get wrong: a and c lie far apart, and b touches a. */
function proposedScene() {
  const scene = sceneOf([stored("a", null), stored("b", null, 0, 5), stored("c", null, 0, 900)]);
  scene.setPredictions([prediction(null, ["a", "c"], "cat"), prediction(null, ["b"], "dog")]);
  return scene;
}

const erase = (...strokes) => [{ op: "state", strokes, state: "erased" }];
const dog = prediction(null, ["b"], "dog");
for (const [name, changes, meanwhile] of [
  ["deleting an object", erase("a", "c"), [dog]],
  ["erasing its first stroke", erase("a"), [dog, prediction(null, ["c"], "sun")]],
  ["erasing its last stroke", erase("c"), [prediction(null, ["a"], "sun"), dog]],
  [
    "confirming a label",
    [
      { op: "group", strokes: ["a", "c"], object: "o" },
      { op: "label", object: "o", label: "cat", how: "key" },
    ],
    [dog],
  ],
]) {
  test(`undoing ${name} brings back the proposed group and its guess, before the server answers`, () => {
    const scene = proposedScene();
    const inverse = scene.apply(changes);
    scene.setPredictions(meanwhile);
    scene.apply(inverse);
    assert.deepEqual(groups(scene), [["a", "c"], ["b"]]);
    assert.equal(scene.objects[0].prediction.ranking[0].label, "cat");
  });
}

test("undoing a join brings back the proposed groups", () => {
  const scene = proposedScene();
  const inverse = scene.apply([{ op: "group", strokes: ["a", "b", "c"], object: "o" }]);
  scene.setPredictions([prediction("o", ["a", "b", "c"], "sun")]);
  scene.apply(inverse);
  assert.deepEqual(groups(scene), [["a", "c"], ["b"]]);
  assert.ok(scene.objects.every((object) => object.outdated));
});

test("an erased stroke follows its group into a larger one", () => {
  const scene = proposedScene();
  const inverse = scene.apply(erase("c"));
  scene.setPredictions([prediction(null, ["a", "b"], "sun")]);
  scene.apply(inverse);
  assert.deepEqual(groups(scene), [["a", "b", "c"]]);
});

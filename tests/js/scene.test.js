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

test("an object keeps its guesses after it is labelled", () => {
  const scene = sceneOf([stored("a", "o1")]);
  scene.setPredictions([prediction("o1", ["a"], "cat")]);
  scene.apply([{ op: "label", object: "o1", label: "dog", how: "search" }]);
  scene.setPredictions([]);
  assert.equal(scene.objectOf("a").prediction.ranking[0].label, "cat");
});

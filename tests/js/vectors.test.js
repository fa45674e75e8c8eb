/** The edits that tests/scenes/test_vectors.py puts through the server. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { Scene } from "../../static/js/drawing/scene.js";
import { snapshot } from "./fakes.js";

const { start, cases } = JSON.parse(readFileSync(new URL("../edit_vectors.json", import.meta.url), "utf8"));
const pointsOf = ({ x, y, t, p }) => [x, y, t, p];

for (const { name, changes, ...expected } of cases)
  test(`as on the server: ${name}`, () => {
    const scene = new Scene();
    scene.load(snapshot(structuredClone(start)));
    scene.apply(structuredClone(changes));
    const strokes = [...scene.strokes.values()];
    const found = {
      strokes: strokes.map(({ id, object, state, dx, dy }) => [id, object, state, dx, dy]),
      labels: Object.fromEntries(scene.labels),
      submitted: scene.submitted,
    };
    assert.deepEqual(found, expected);
    const drawn = [...start.strokes, ...changes.filter(({ op }) => op === "stroke")];
    assert.deepEqual(strokes.map(pointsOf), drawn.map(pointsOf));
  });

import assert from "node:assert/strict";
import { test } from "node:test";

import { boxOf, contains, enclosed, intersects, strokeDistance, unionBox } from "../../static/js/drawing/geometry.js";
import { stored } from "./fakes.js";

const stroke = stored("s", null, 0, 0);
const rectangle = (left, right) => [
  { x: left, y: -10 },
  { x: right, y: -10 },
  { x: right, y: 10 },
  { x: left, y: 10 },
];

test("a stroke's box includes its offset", () => {
  assert.deepEqual(boxOf({ x: [3, 1], y: [2, 8], dx: 10, dy: -2 }), [11, 0, 13, 6]);
});

test("a union contains its boxes, and boxes that share an edge intersect", () => {
  const [left, right] = [{ box: [0, 0, 5, 5] }, { box: [5, -2, 9, 3] }];
  const union = unionBox([left, right]);
  assert.deepEqual(union, [0, -2, 9, 5]);
  assert.ok(contains(union, left.box) && !contains(left.box, union));
  assert.ok(intersects(left.box, right.box) && !intersects(left.box, [6, 0, 7, 5]));
});

test("distance is measured to a stroke's segments, where it now stands", () => {
  assert.equal(strokeDistance(stroke, { x: 50, y: 7 }), 7);
  assert.equal(strokeDistance(stroke, { x: 103, y: 4 }), 5);
  assert.equal(strokeDistance({ ...stroke, dy: 5 }, { x: 50, y: 7 }), 2);
  assert.equal(strokeDistance({ x: [0], y: [0], dx: 0, dy: 0 }, { x: 3, y: 4 }), 5);
});

test("a swipe hits a stroke that it crosses between two samples", () => {
  assert.equal(strokeDistance(stroke, { x: 50, y: -40 }, { x: 50, y: 40 }), 0);
});

test("a loop encloses a stroke if most of it is inside, whichever way and however often it goes round", () => {
  const loop = rectangle(-10, 70);
  for (const each of [loop, loop.toReversed(), [...loop, ...loop]]) assert.ok(enclosed(stroke, each));
  assert.ok(!enclosed(stroke, rectangle(-10, 30)));
});

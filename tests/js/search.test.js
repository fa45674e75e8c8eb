import assert from "node:assert/strict";
import { test } from "node:test";

import { search } from "../../static/js/drawing/search.js";

test("an exact name comes first, then prefixes, then words, then any other match", () => {
  const vocabulary = ["carrot", "dog", "police car", "scarf", "car"];
  assert.deepEqual(search(vocabulary, "car"), ["car", "carrot", "police car", "scarf"]);
});

test("case, accents and separators are ignored", () => {
  assert.deepEqual(search(["café", "t-shirt"], " CAFE "), ["café"]);
  assert.deepEqual(search(["café", "t-shirt"], "t_sh"), ["t-shirt"]);
});

test("an empty query lists everything in order, and an unknown one nothing", () => {
  assert.deepEqual(search(["cat", "dog"], ""), ["cat", "dog"]);
  assert.deepEqual(search(["cat", "dog"], ".*"), []);
});

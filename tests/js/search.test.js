import assert from "node:assert/strict";
import { test } from "node:test";

import { asLabel, search } from "../../static/js/drawing/search.js";

const entry = (label, name = label, ...words) => ({ label, name, words });
const labels = (entries, typed) => search(entries, typed).map(({ label }) => label);
const plain = (...names) => names.map((name) => entry(name));

test("an exact name comes first, then prefixes, then words, then any other match", () => {
  const vocabulary = plain("carrot", "dog", "police car", "scarf", "car");
  assert.deepEqual(labels(vocabulary, "car"), ["car", "carrot", "police car", "scarf"]);
});

test("case, accents and separators are ignored", () => {
  assert.deepEqual(labels(plain("café", "t-shirt"), " CAFE "), ["café"]);
  assert.deepEqual(labels(plain("café", "t-shirt"), "t_sh"), ["t-shirt"]);
});

test("an empty query lists everything in order, and an unknown one nothing", () => {
  assert.deepEqual(labels(plain("cat", "dog"), ""), ["cat", "dog"]);
  assert.deepEqual(labels(plain("cat", "dog"), ".*"), []);
});

test("a synonym beats a name that only begins with it or holds it, and says how it was found", () => {
  const found = search([...plain("mango", "snowman"), entry("person", "person", "man")], "man");
  assert.deepEqual(
    found.map(({ label, kind, word }) => [label, kind, word]),
    [
      ["person", "word", "man"],
      ["mango", "start", ""],
      ["snowman", "weak", ""],
    ],
  );
});

test("display names are found in any script, ahead of English words", () => {
  const entries = [entry("house", "Haus", "hut"), entry("hat", "Hut"), entry("cat", "小猫"), entry("foot", "Fuß")];
  entries.push(entry("key", "かぎ"), entry("persimmon", "かき"), entry("dog", "Собака"));
  const first = (typed) => labels(entries, typed)[0];
  assert.deepEqual(["hut", "猫", "FUSS", "かき", "соб", "cat"].map(first), [
    "hat",
    "cat",
    "foot",
    "persimmon",
    "dog",
    "cat",
  ]);
});

test("a word of one's own is offered as it will be stored", () => {
  assert.equal(asLabel("\ufeff Old_ Ｍan\u200b "), "old man");
});

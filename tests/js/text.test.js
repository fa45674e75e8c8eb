import assert from "node:assert/strict";
import { test } from "node:test";

import { addTexts, minutes, percent, say, sayWhy } from "../../static/js/drawing/text.js";

test("any count takes the plural form of its kind", () => {
  const [one, few, many] = ["%(count)s объект", "%(count)s объекта", "%(count)s объектов"];
  addTexts({ objects: { 0: many, 1: one, 2: few, 3: few, 5: many, 11: many, 21: one, 100: many } }, "ru");
  const said = [1, 4, 12, 31, 42].map((count) => say("objects", { count }));
  assert.deepEqual(said, ["1 объект", "4 объекта", "12 объектов", "31 объект", "42 объекта"]);
});

test("a value is put in as it is, and a reworded sentence may leave it out or misname it", () => {
  addTexts({ named: "“%(label)s” 100%%", wrong: "%(lable)s" }, "en");
  assert.equal(say("named", { label: "$& %(label)s" }), "“$& %(label)s” 100%");
  assert.equal(say("wrong", { label: "cat" }), "%(lable)s");
});

test("a refusal is worded by its code, and an English reason shows only on an English page", () => {
  addTexts({ time_up: "Die Zeit ist um." }, "de");
  assert.deepEqual([{ code: "time_up", reason: "Time is up." }, { reason: "No." }].map(sayWhy), [
    "Die Zeit ist um.",
    "",
  ]);
  assert.equal(percent(0.5), "50\u00a0%");
  addTexts({}, "en-us");
  assert.equal(sayWhy({ reason: "No." }), "No.");
});

test("time is rounded up, so that 0:00 means none", () => {
  assert.deepEqual([0, 1, 59_001, 180_000].map(minutes), ["0:00", "0:01", "1:00", "3:00"]);
});

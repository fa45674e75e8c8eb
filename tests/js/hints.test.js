import assert from "node:assert/strict";
import { test } from "node:test";

import { hintFor, saveStatus } from "../../static/js/drawing/hints.js";
import { line, prediction } from "./fakes.js";
import { open } from "./open.js";

/** Every hint on the way through drawing, ending, selecting and labelling an object. */
function hintsWith(rules, prepare = () => {}) {
  const { server, editor } = open({ rules });
  const steps = [
    () => prepare(editor),
    () => editor.draw(line()),
    () => server.receive({ type: "labels", revision: 1, objects: [prediction(editor.target, [editor.selected], "cat")] }),
    () => editor.next(),
    () => editor.select(editor.scene.objects[0]),
    () => editor.label("cat", "search"),
  ];
  return steps.map((step) => (step(), hintFor(editor)));
}

test("only automatic grouping invites drawing on; without it the hint says to end the object", () => {
  assert.match(hintsWith({})[2], /keep drawing/);
  for (const hints of [hintsWith({ grouping: false }), hintsWith({}, (editor) => editor.setAutoGrouping(false))]) {
    assert.doesNotMatch(hints.join(), /keep drawing|grouped/);
    assert.match(hints[2], /Next object/);
  }
});

test("without live labels, no hint speaks of guesses", () => {
  for (const grouping of [true, false])
    assert.doesNotMatch(hintsWith({ live_labels: false, grouping }).join(), /Looking|Pick|What is it/);
});

test("a scene that has all its objects does not ask for another", () => {
  assert.equal(hintsWith({ grouping: false, max_objects: 1 }).at(-1), "Labelled “cat”.");
});

test("a closed scene gives its cause, and is not called finished", () => {
  for (const [reason, cause] of [
    ["deleted", /is gone/],
    ["", /signed out/],
  ]) {
    const { server, editor } = open();
    server.listener.forbidden(reason);
    assert.equal(hintFor(editor), "");
    assert.match(saveStatus(editor)[1], cause);
  }
});

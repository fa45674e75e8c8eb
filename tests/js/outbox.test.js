import assert from "node:assert/strict";
import { test } from "node:test";

import { ageInDays, Outbox, scenesWithEdits } from "../../static/js/drawing/outbox.js";
import { FakeStorage } from "./fakes.js";

const SCENE = "0b5e2f0c-7d1a-4c39-9f55-3a1c6e8d2b47";
/** Entries as released pages wrote them. Browsers may still hold such entries, so never change these. */
const RELEASED = {
  "sketchweb:edit:0b5e2f0c-7d1a-4c39-9f55-3a1c6e8d2b47:mjuohs00-1z141z3:000000010":
    '{"type":"edit","client":"mjuohs00-1z141z3","seq":10,"changes":[{"op":"submit"}]}',
  "sketchweb:edit:0b5e2f0c-7d1a-4c39-9f55-3a1c6e8d2b47:mjuohs00-1z141z3:000000009":
    '{"type":"edit","client":"mjuohs00-1z141z3","seq":9,"changes":[{"op":"state","strokes":["s1"],"state":"erased"}]}',
  "sketchweb:manual:0b5e2f0c-7d1a-4c39-9f55-3a1c6e8d2b47": "yes",
};
const EDITS = [
  { type: "edit", client: "mjuohs00-1z141z3", seq: 9, changes: [{ op: "state", strokes: ["s1"], state: "erased" }] },
  { type: "edit", client: "mjuohs00-1z141z3", seq: 10, changes: [{ op: "submit" }] },
];

test("the released format is read", (t) => {
  const storage = new FakeStorage({ ...RELEASED, "sketchweb:manual:other": "" });
  assert.deepEqual(scenesWithEdits(storage), [SCENE]);
  assert.deepEqual(new Outbox(SCENE, storage).load(), EDITS);
  assert.equal(new Outbox(SCENE, storage).manualGrouping, true);
  assert.equal(new Outbox("other", storage).manualGrouping, false);
  t.mock.timers.enable({ apis: ["Date"], now: Date.UTC(2026, 0, 31) });
  assert.equal(ageInDays(EDITS[0]), 30);
});

test("the released format is written and removed", () => {
  const storage = new FakeStorage();
  const outbox = new Outbox(SCENE, storage);
  for (const edit of EDITS) assert.equal(outbox.save(edit), true);
  outbox.manualGrouping = true;
  assert.deepEqual({ ...storage }, RELEASED);
  for (const edit of EDITS) outbox.remove(edit);
  outbox.manualGrouping = false;
  assert.deepEqual({ ...storage }, {});
});

test("a damaged entry is passed over", () => {
  const storage = new FakeStorage({ ...RELEASED, [`sketchweb:edit:${SCENE}:a:000000001`]: "{" });
  assert.deepEqual(new Outbox(SCENE, storage).load(), EDITS);
});

test("without storage, saving fails and nothing throws", () => {
  const outbox = new Outbox(SCENE, null);
  outbox.manualGrouping = true;
  assert.deepEqual([outbox.save(EDITS[0]), outbox.load(), outbox.manualGrouping], [false, [], false]);
});

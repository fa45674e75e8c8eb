import assert from "node:assert/strict";
import { test } from "node:test";

import { contains } from "../../static/js/drawing/geometry.js";
import { Viewport } from "../../static/js/drawing/viewport.js";

function viewportOf(width, height) {
  const viewport = new Viewport();
  viewport.resize(width, height, null);
  viewport.home(null);
  return viewport;
}

test("a new scene is 1,200 units wide on every screen", () => {
  for (const width of [300, 2400]) assert.deepEqual(viewportOf(width, width / 2).box, [0, 0, 1200, 600]);
});

test("zooming keeps its centre still, and stops at a limit", () => {
  const viewport = viewportOf(1200, 600);
  viewport.pan(-100, 50);
  viewport.zoom(1e6, { x: 64, y: 32 });
  assert.equal(viewport.scale, 32);
  assert.deepEqual(viewport.toScene({ x: 64, y: 32 }), { x: 164, y: -18 });
});

test("fitting centres ink of any scale within a margin", () => {
  for (const size of [0.001, 1e9]) {
    const viewport = viewportOf(1200, 600);
    const ink = [size, size, 2 * size, 2 * size];
    viewport.fit(ink);
    assert.deepEqual(viewport.toStage(ink).map(Math.round), [324, 24, 876, 576]);
  }
});

test("fitting a dot centres it without zooming", () => {
  const viewport = viewportOf(1200, 600);
  viewport.fit([0, 0, 0, 0]);
  assert.deepEqual(viewport.box, [-600, -300, 600, 300]);
});

test("ink that was in view stays in view when the screen turns", () => {
  const viewport = viewportOf(400, 800);
  const ink = [100, 100, 1100, 2000];
  viewport.resize(800, 400, ink);
  assert.ok(contains(viewport.box, ink));
});

test("turning the screen and back restores the view exactly, through any sizes between", () => {
  const ink = [100, 100, 1100, 2000];
  for (const choose of [() => {}, (view) => view.zoom(3), (view) => view.pan(300, -20), (view) => view.fit(ink)]) {
    const viewport = viewportOf(390, 720);
    choose(viewport);
    const before = viewport.copy();
    for (const [width, height] of [
      [720, 720],
      [720, 340],
      [720, 390],
      [390, 720],
    ])
      viewport.resize(width, height, ink);
    assert.ok(viewport.equals(before));
  }
});

test("ink drawn on the turned screen is in view when it turns back", () => {
  const viewport = viewportOf(400, 800);
  viewport.resize(800, 400, [100, 100, 200, 2000]);
  const ink = viewport.box;
  viewport.resize(400, 800, ink);
  assert.ok(contains(viewport.box, ink));
});

test("fitted ink keeps clear of the controls", () => {
  const viewport = viewportOf(600, 600);
  viewport.covered = [0, 76, 0, 176];
  viewport.fit([0, 0, 10, 10]);
  assert.deepEqual(viewport.toStage([0, 0, 10, 10]).map(Math.round), [150, 100, 450, 400]);
});

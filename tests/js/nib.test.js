import assert from "node:assert/strict";
import { test } from "node:test";

import { Nib, PEN_WIDTH, widthAt } from "../../static/js/drawing/nib.js";

/** What a canvas is told for these points of x, y and pressure. */
function trace(points, pointer = "mouse") {
  const seen = { widths: [], curves: [], corners: [] };
  const context = {
    beginPath() {},
    moveTo() {},
    lineTo: (...point) => seen.corners.push(point.join()),
    quadraticCurveTo: (...values) => seen.curves.push(values),
    stroke: () => seen.widths.push(context.lineWidth),
  };
  const nib = new Nib(context, { left: 0, top: 0, scale: 1 }, 1);
  for (const [x, y, pressure] of points) nib.add(x, y, widthAt(pointer, pressure));
  nib.end();
  return seen;
}

const pressing = Array.from({ length: 21 }, (_, i) => [10 * i, 0, i / 20]);

test("a pen's line widens with its pressure, in small steps", () => {
  const { widths } = trace(pressing, "pen");
  assert.ok(widths.at(-1) > 3 * widths[0]);
  assert.ok(widths.slice(1).every((width, i) => width > widths[i] && width - widths[i] < 0.5));
});

test("a mouse, a finger and a stroke with no pressure make one even path", () => {
  for (const pointer of ["mouse", "touch", ""]) assert.deepEqual(trace(pressing, pointer).widths, [PEN_WIDTH]);
  assert.equal(widthAt("pen", undefined), PEN_WIDTH);
});

test("a gentle bend is rounded, a sharp corner is kept, and the line ends on its last point", () => {
  const { curves, corners } = trace([
    [0, 0],
    [20, 0],
    [40, 10],
    [20, 40],
    [21, 41],
  ]);
  assert.deepEqual(curves, [[20, 0, 30, 5]]);
  assert.ok(corners.includes("40,10"));
  assert.equal(corners.at(-1), "21,41");
});

test("a dot is bolder than a line, however lightly it was made", () => {
  assert.ok(trace([[5, 5, 0]], "pen").widths[0] > PEN_WIDTH);
});

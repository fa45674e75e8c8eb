/** Boxes, distances and hit tests, as pure functions. */

/** @import { Box, Point, Stroke } from "./types" */

/**
 * @param {{x: number[], y: number[], dx: number, dy: number}} stroke
 * @returns {Box}
 */
export function boxOf({ x, y, dx, dy }) {
  return [Math.min(...x) + dx, Math.min(...y) + dy, Math.max(...x) + dx, Math.max(...y) + dy];
}

/**
 * @param {Point} a
 * @param {Point} b
 * @returns {Box}
 */
export function boxBetween(a, b) {
  return [Math.min(a.x, b.x), Math.min(a.y, b.y), Math.max(a.x, b.x), Math.max(a.y, b.y)];
}

/**
 * @param {{box: Box}[]} items at least one
 * @returns {Box}
 */
export function unionBox(items) {
  let [left, top, right, bottom] = items[0].box;
  for (const { box } of items) {
    left = Math.min(left, box[0]);
    top = Math.min(top, box[1]);
    right = Math.max(right, box[2]);
    bottom = Math.max(bottom, box[3]);
  }
  return [left, top, right, bottom];
}

/**
 * @param {Box} box
 * @param {number} margin
 * @returns {Box}
 */
export function grow(box, margin) {
  return [box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin];
}

/** @type {(a: Box, b: Box) => boolean} */
export const intersects = (a, b) => a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3];

/** @type {(outer: Box, inner: Box) => boolean} */
export const contains = (outer, inner) =>
  outer[0] <= inner[0] && outer[1] <= inner[1] && outer[2] >= inner[2] && outer[3] >= inner[3];

/** @type {(box: Box) => number} */
export const longestSide = (box) => Math.max(box[2] - box[0], box[3] - box[1]);

/** @type {(a: Point, b: Point) => number} */
export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** @type {(a: Point, b: Point, fraction: number) => Point} */
export const lerp = (a, b, fraction) => ({ x: a.x + (b.x - a.x) * fraction, y: a.y + (b.y - a.y) * fraction });

/** @type {(stroke: Stroke) => Point[]} */
const pointsOf = ({ x, y, dx, dy }) => x.map((value, i) => ({ x: value + dx, y: y[i] + dy }));

/** @type {(point: Point, a: Point, b: Point) => number} */
function segmentDistance(point, a, b) {
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  const fraction = ((point.x - a.x) * dx + (point.y - a.y) * dy) / (dx * dx + dy * dy) || 0;
  return distance(point, lerp(a, b, clamp(fraction, 0, 1)));
}

/**
 * Positive on one side of the line from a to b, negative on the other.
 * @type {(point: Point, a: Point, b: Point) => number}
 */
const orientation = (point, a, b) => Math.sign((b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x));

/**
 * How close a stroke comes to the segment from `from` to `to`.
 * @param {Stroke} stroke
 * @param {Point} from
 * @param {Point} to
 */
export function strokeDistance(stroke, from, to = from) {
  let nearest = Infinity;
  pointsOf(stroke).forEach((a, i, points) => {
    const b = points[i + 1] ?? a;
    const crosses =
      orientation(from, a, b) * orientation(to, a, b) < 0 && orientation(a, from, to) * orientation(b, from, to) < 0;
    nearest = crosses
      ? 0
      : Math.min(nearest, segmentDistance(from, a, b), segmentDistance(to, a, b), segmentDistance(a, from, to));
  });
  return nearest;
}

/**
 * Uses the winding number, so a loop that overlaps itself still contains the overlap.
 * @type {(point: Point, loop: Point[]) => boolean}
 */
function inside(point, loop) {
  let winding = 0;
  loop.forEach((a, i) => {
    const b = loop[(i + 1) % loop.length];
    if (a.y <= point.y !== b.y <= point.y && orientation(point, a, b) === Math.sign(b.y - a.y))
      winding += orientation(point, a, b);
  });
  return winding !== 0;
}

/**
 * Whether most of a stroke lies within a loop.
 * @param {Stroke} stroke
 * @param {Point[]} loop
 */
export function enclosed(stroke, loop) {
  const points = pointsOf(stroke);
  const probes = Array.from({ length: 12 }, (_, i) => {
    const position = (i / 11) * (points.length - 1);
    return lerp(points[Math.floor(position)], points[Math.ceil(position)], position % 1);
  });
  return probes.filter((probe) => inside(probe, loop)).length > probes.length / 2;
}

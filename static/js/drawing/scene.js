/** The scene as this browser knows it: the server's last snapshot, with the edits made since. */

import { around, boxOf, grow, side, touches } from "./geometry.js";

/** @import { Change, Ranked, Snapshot, StoredStroke, Stroke, Thing } from "./types" */

/**
 * @template T, K
 * @param {Iterable<T>} items
 * @param {(item: T) => K} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** @param {Stroke[]} strokes */
export const idsOf = (strokes) => strokes.map((stroke) => stroke.id);

export class Scene {
  /** In drawing order, erased and undone ones included. @type {Map<string, Stroke>} */
  strokes = new Map();
  /** @type {Map<string, string>} */
  labels = new Map();
  points = 0;
  submitted = false;
  /** Each stroke's newest ranking. It outlives a confirmation, so that the runners-up stay at hand. @type {Map<string, Ranked>} */
  #ranked = new Map();
  /** @type {Set<Ranked>} */
  #newest = new Set();
  /** @type {Thing[] | null} */
  #things = null;

  /** @param {Snapshot} snapshot */
  load(snapshot) {
    this.strokes.clear();
    this.points = 0;
    for (const stroke of snapshot.strokes) this.#add(stroke);
    this.labels = new Map(Object.entries(snapshot.labels));
    this.submitted = snapshot.submitted;
    this.#things = null;
  }

  /** @param {Ranked[]} objects those of a `labels` message */
  rank(objects) {
    this.#newest = new Set(objects);
    for (const ranked of objects) for (const id of ranked.strokes) this.#ranked.set(id, ranked);
    this.#things = null;
  }

  /**
   * @param {Change[]} changes
   * @returns {Change[]} the changes that take them back
   */
  apply(changes) {
    this.#things = null;
    return changes.flatMap((change) => this.#apply(change)).reverse();
  }

  /** @param {StoredStroke} stroke */
  #add(stroke) {
    this.strokes.set(stroke.id, { ...stroke, box: boxOf(stroke) });
    this.points += stroke.x.length;
  }

  /**
   * @param {Change} change
   * @returns {Change[]}
   */
  #apply(change) {
    const strokes = "strokes" in change ? change.strokes.flatMap((id) => this.strokes.get(id) ?? []) : [];
    /** @type {Change[]} */
    const inverse = [];
    switch (change.op) {
      case "stroke":
        this.#add({ ...change, dx: 0, dy: 0, state: "drawn" });
        return [{ op: "state", strokes: [change.id], state: "undone" }];
      case "state":
        groupBy(strokes, (stroke) => stroke.state).forEach((own, state) => {
          inverse.push({ ...change, strokes: idsOf(own), state });
        });
        for (const stroke of strokes) stroke.state = change.state;
        return inverse;
      case "group":
        groupBy(strokes, (stroke) => stroke.object).forEach((own, object) => {
          inverse.push({ ...change, strokes: idsOf(own), object });
        });
        for (const stroke of strokes) stroke.object = change.object;
        return inverse;
      case "move":
        for (const stroke of strokes) {
          stroke.dx += change.dx;
          stroke.dy += change.dy;
          stroke.box = boxOf(stroke);
        }
        return [{ ...change, dx: -change.dx, dy: -change.dy }];
      case "label":
        inverse.push({ ...change, label: this.labels.get(change.object) ?? null, how: "undo" });
        if (change.label === null) this.labels.delete(change.object);
        else this.labels.set(change.object, change.label);
        return inverse;
      case "submit":
        this.submitted = true;
        return [];
    }
  }

  get drawn() {
    return [...this.strokes.values()].filter((stroke) => stroke.state === "drawn");
  }

  /** The objects and proposed groups that have ink, in drawing order. */
  get things() {
    return (this.#things ??= this.#group());
  }

  /** @param {string | null} id a stroke's */
  holding(id) {
    const stroke = this.strokes.get(id ?? "");
    return stroke && this.things.find((thing) => thing.strokes.includes(stroke));
  }

  #group() {
    /** @type {Thing[]} */
    const things = [];
    /** @type {Map<string | Ranked, Thing>} */
    const known = new Map();
    for (const stroke of this.drawn) {
      const ranked = this.#ranked.get(stroke.id) ?? null;
      const key = stroke.object;
      const name = key ?? (ranked && this.#newest.has(ranked) && ranked.object === null ? ranked : null);
      const thing = name ? known.get(name) : nearby(things, stroke);
      if (thing) {
        thing.strokes.push(stroke);
        thing.box = around([thing, stroke]);
        continue;
      }
      const created = { key, strokes: [stroke], box: stroke.box, label: this.labels.get(key ?? "") ?? null, ranked };
      things.push(created);
      if (name) known.set(name, created);
    }
    return things;
  }
}

/**
 * Where a loose stroke goes until a worker has grouped it, which may be a while when labels are paused.
 * @param {Thing[]} things
 * @param {Stroke} stroke
 */
function nearby(things, stroke) {
  return things
    .slice(-8)
    .reverse()
    .find(({ key, box }) => key === null && touches(grow(box, side(box) / 5), stroke.box));
}

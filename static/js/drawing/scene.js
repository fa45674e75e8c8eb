/** The scene as this browser knows it: the server's last snapshot, with the edits made since. */

import { unionBox, boxOf, grow, longestSide, intersects } from "./geometry.js";

/** @import { Change, Prediction, Snapshot, StoredStroke, Stroke, SceneObject } from "./types" */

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
  /** On the scene's clock. @type {number | null} */
  deadline = null;
  #seconds = 0;
  /** Counts the loads and edits. */
  version = 0;
  /** The last prediction that each stroke was in. @type {Map<string, Prediction>} */
  #predictions = new Map();
  /**
   * Each stroke's proposed group. It outlasts erasing and confirming, so that undoing those puts the stroke back.
   * @type {Map<string, Prediction>}
   */
  #proposals = new Map();
  /** @type {SceneObject[] | null} */
  #objects = null;

  /** @param {Snapshot} snapshot */
  load(snapshot) {
    this.strokes.clear();
    this.points = 0;
    for (const stroke of snapshot.strokes) this.#add(stroke);
    this.labels = new Map(Object.entries(snapshot.labels));
    this.submitted = snapshot.submitted;
    this.deadline = snapshot.deadline;
    this.#seconds = snapshot.rules.seconds ?? 0;
    this.version++;
    this.#objects = null;
  }

  /** @param {Prediction[]} predictions those of a `labels` message */
  setPredictions(predictions) {
    /** What became of each earlier group. Its absent strokes follow it. @type {Map<Prediction, Prediction>} */
    const successors = new Map();
    const proposed = predictions.filter(({ object }) => object === null);
    for (const group of proposed) {
      for (const id of group.strokes) {
        const earlier = this.#proposals.get(id);
        if (earlier && !successors.has(earlier)) successors.set(earlier, group);
      }
    }
    for (const [id, earlier] of this.#proposals) this.#proposals.set(id, successors.get(earlier) ?? earlier);
    for (const group of proposed) for (const id of group.strokes) this.#proposals.set(id, group);
    for (const prediction of predictions) for (const id of prediction.strokes) this.#predictions.set(id, prediction);
    this.#objects = null;
  }

  /**
   * @param {Change[]} changes
   * @returns {Change[]} the changes that undo them
   */
  apply(changes) {
    this.version++;
    this.#objects = null;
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
      case "start":
        this.deadline ??= change.t + this.#seconds * 1000;
        return [];
      case "submit":
        this.submitted = true;
        return [];
    }
  }

  get drawn() {
    return [...this.strokes.values()].filter((stroke) => stroke.state === "drawn");
  }

  /** The objects and proposed groups that have ink, in drawing order. */
  get objects() {
    return (this.#objects ??= this.#group());
  }

  /** @param {string | null} id a stroke's */
  objectOf(id) {
    const stroke = this.strokes.get(id ?? "");
    return stroke && this.objects.find((object) => object.strokes.includes(stroke));
  }

  #group() {
    /** @type {SceneObject[]} */
    const objects = [];
    /** @type {Map<string | Prediction, SceneObject>} */
    const known = new Map();
    for (const stroke of this.drawn) {
      const key = stroke.object;
      const name = key ?? this.#proposals.get(stroke.id);
      const object = name ? known.get(name) : nearbyGroup(objects, stroke);
      if (object) {
        object.strokes.push(stroke);
        object.box = unionBox([object, stroke]);
        continue;
      }
      const label = this.labels.get(key ?? "") ?? null;
      const created = { key, strokes: [stroke], box: stroke.box, label, prediction: null, outdated: false };
      objects.push(created);
      if (name) known.set(name, created);
    }
    for (const object of objects) this.#addPrediction(object);
    return objects;
  }

  /**
   * Gives an object the last prediction for exactly its strokes, or else an outdated one for some of them.
   * @param {SceneObject} object
   */
  #addPrediction(object) {
    const ids = new Set(idsOf(object.strokes));
    const candidates = [...new Set(object.strokes.map(({ id }) => this.#predictions.get(id)))];
    const exact = candidates.find((one) => one?.strokes.length === ids.size && one.strokes.every((id) => ids.has(id)));
    object.prediction = exact ?? candidates[0] ?? null;
    object.outdated = !exact;
  }
}

/**
 * The group that a loose stroke joins until a worker has grouped it, which may be a while when labels are paused.
 * @param {SceneObject[]} objects
 * @param {Stroke} stroke
 */
function nearbyGroup(objects, stroke) {
  return objects
    .slice(-8)
    .reverse()
    .find(({ key, box }) => key === null && intersects(grow(box, longestSide(box) / 5), stroke.box));
}

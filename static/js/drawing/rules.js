/** What follows from a scene's rules. */

import { say } from "./text.js";

/** @import { Rules, SceneObject, Stroke } from "./types" */

/** @param {Rules} rules */
export const isOneObject = (rules) => rules.one_object || rules.prompt !== "";

/** Whether the person drawing chooses labels. @param {Rules} rules */
export const canLabel = (rules) => !isOneObject(rules) && rules.labelling !== "off";

/** Whether objects are told apart, by colours and tags. @param {Rules} rules */
export const showsObjects = (rules) => canLabel(rules) || (rules.live_labels && !isOneObject(rules) && !rules.children);

/** @type {WeakMap<Stroke, number>} */
const lengths = new WeakMap();

/** @param {Stroke} stroke */
function lengthOf(stroke) {
  const { x, y } = stroke;
  const measure = () => x.reduce((sum, _, i) => (i ? sum + Math.hypot(x[i] - x[i - 1], y[i] - y[i - 1]) : 0), 0);
  return lengths.get(stroke) ?? lengths.set(stroke, measure()).get(stroke) ?? 0;
}

/** @param {SceneObject[]} objects */
const inkOf = (objects) => objects.flatMap(({ strokes }) => strokes).reduce((sum, one) => sum + lengthOf(one), 0);

/**
 * What keeps a scene from being submitted, and the object that it concerns.
 * @param {Rules} rules
 * @param {SceneObject[]} objects
 * @returns {{text: string, object?: SceneObject} | null}
 */
export function lackOf(rules, objects) {
  const { min_objects: min, max_objects: max, min_ink: minInk } = rules;
  const { length } = objects;
  const unlabelled = rules.labelling === "required" ? objects.filter(({ label }) => label === null) : [];
  if (!canLabel(rules)) {
    if (!length && min) return { text: say(rules.prompt ? "draw_it" : "no_ink") };
  } else if (length > max) return { text: say("to_remove", { count: length - max }) };
  else if (unlabelled.length) return { text: say("to_label", { count: unlabelled.length }), object: unlabelled[0] };
  else if (length < min) return { text: say(length ? "to_draw_more" : "to_draw", { count: min - length }) };
  if (!minInk) return null;
  const small = canLabel(rules) && objects.find((object) => object.label !== null && inkOf([object]) < minInk);
  if (inkOf(objects) < minInk) return { text: say("little_ink"), object: small || undefined };
  return small ? { text: say("small_object"), object: small } : null;
}

/** An object keeps one colour until its label is confirmed, and then turns to ink. */

/** @import { SceneObject } from "./types" */

const HUES = 6;
/** By an object's first stroke. @type {Map<string, number>} */
const hues = new Map();
/** @type {Map<string, string>} */
const values = new Map();

export const darkScheme = matchMedia("(prefers-color-scheme: dark)");
darkScheme.addEventListener("change", () => values.clear());

/** Gives each new object the hue that is least in use. @param {SceneObject[]} objects */
export function assignColours(objects) {
  const firsts = objects.filter((object) => object.label === null).map((object) => object.strokes[0].id);
  const uses = Array.from({ length: HUES }, (_, hue) => firsts.filter((id) => hues.get(id) === hue).length);
  for (const id of firsts.filter((first) => !hues.has(first))) {
    const hue = uses.indexOf(Math.min(...uses));
    hues.set(id, hue);
    uses[hue]++;
  }
}

/** The name of its CSS variable. @param {SceneObject} object */
export function colourOf(object) {
  return object.label === null ? `hue-${hues.get(object.strokes[0].id) ?? 0}` : "ink";
}

/** @param {string} name a CSS variable's */
export function colourValue(name) {
  const value = values.get(name) ?? getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  values.set(name, value);
  return value;
}

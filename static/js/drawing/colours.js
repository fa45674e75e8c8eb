/** An object keeps one colour until its label is confirmed, and then turns to ink. */

/** @import { Thing } from "./types" */

const HUES = 6;
/** By an object's first stroke. @type {Map<string, number>} */
const hues = new Map();
/** @type {Map<string, string>} */
const values = new Map();

export const darkScheme = matchMedia("(prefers-color-scheme: dark)");
darkScheme.addEventListener("change", () => values.clear());

/** The name of its CSS variable. @param {Thing} thing */
export function colourOf(thing) {
  const { id } = thing.strokes[0];
  if (!hues.has(id)) hues.set(id, hues.size % HUES);
  return thing.label === null ? `hue-${hues.get(id)}` : "ink";
}

/** @param {string} name a CSS variable's */
export function colourValue(name) {
  const value = values.get(name) ?? getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  values.set(name, value);
  return value;
}

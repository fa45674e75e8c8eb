/** The labels that sit by the objects. */

import { colourOf } from "./colours.js";
import { fill, make, patch, percent, write } from "./dom.js";
import { clamp, grow, touches } from "./geometry.js";

/** @import { Box, Thing } from "./types" */
/** @import { Editor } from "./editor.js" */

/** More would hide the drawing. The newest objects in view have them. */
const MOST = 30;
const HEIGHT = 26;
const LETTER = 7;

const create = () => make("button", {}, make("b"), " ", make("span"), " ", make("s"));

/** @param {Thing} thing */
const firstStroke = (thing) => thing.strokes[0].id;

/** @type {(tag: HTMLButtonElement, active: boolean, thing: Thing, texts: string[]) => void} */
function dress(tag, active, thing, texts) {
  texts.forEach((text, i) => write(tag.children[i], text));
  patch(tag, { className: `tag ${colourOf(thing)}`, ariaPressed: String(active) });
}

/**
 * What to call an object, how sure that is, and the network's own guess where context changed it.
 * @param {Editor} editor
 * @param {Thing} thing
 */
export function caption(editor, thing) {
  const [best] = thing.ranked?.ranking ?? [];
  const alone = thing.ranked?.network?.label;
  if (thing.label !== null) return { name: thing.label, chance: "", alone: "" };
  if (!best) return { name: editor.rules.live_labels && editor.live ? "…" : "No label", chance: "", alone: "" };
  return { name: best.label, chance: percent(best.probability), alone: alone && alone !== best.label ? alone : "" };
}

/**
 * The first corner beside `box` where a tag covers no other tag and, if possible, no other object. In a crowd there
 * may be none.
 * @param {Box} box
 * @param {number} width
 * @param {Editor["view"]} view
 * @param {Box[]} tags
 * @param {Box[]} objects
 * @returns {{spot: Box, free: boolean}}
 */
function place([left, top, right, bottom], width, view, tags, objects) {
  const rows = [top - HEIGHT, bottom, top - 2 * HEIGHT, bottom + HEIGHT].filter(
    (y) => y > 0 && y < view.height - HEIGHT,
  );
  const spots = [...rows, clamp(top + 8, 4, view.height - HEIGHT)].flatMap((y) =>
    [left, right - width].map((wanted) => {
      const x = clamp(wanted, 4, view.width - width - 4);
      return /** @type {Box} */ ([x, y, x + width, y + HEIGHT]);
    }),
  );
  const clear = (/** @type {Box} */ spot, /** @type {Box[]} */ boxes) =>
    !boxes.some((box) => touches(grow(spot, -1), box));
  const free = spots.filter((spot) => clear(spot, tags));
  return { spot: free.slice(0, 4).find((spot) => clear(spot, objects)) ?? free[0] ?? spots[0], free: free.length > 0 };
}

/**
 * @param {Editor} editor
 * @param {HTMLElement} parent
 */
export function showTags(editor, parent) {
  const { view, active } = editor;
  const inView = view.box;
  const visible = editor.scene.things.filter(
    ({ box, strokes }) => touches(box, inView) && !editor.lifted.has(strokes[0].id),
  );
  const things = editor.rules.prompt
    ? []
    : visible.filter((thing, i) => i >= visible.length - MOST || thing === active);
  const boxes = things.map((thing) => view.toStage(thing.box));
  /** @type {Box[]} */
  const taken = [];
  /** @type {(tag: HTMLButtonElement, thing: Thing, index: number) => void} */
  const update = (tag, thing, index) => {
    const { name, chance, alone } = caption(editor, thing);
    const width = 36 + LETTER * (name + chance + alone).length;
    const { spot, free } = place(grow(boxes[index], 11), width, view, taken, boxes);
    patch(tag, { hidden: !free && thing !== active, title: alone && `By its shape alone: ${alone}` });
    if (!tag.hidden) taken.push(spot);
    tag.style.translate = `${Math.round(spot[0])}px ${Math.round(spot[1])}px`;
    dress(tag, thing === active, thing, [name, chance, alone]);
  };
  fill(parent, things, create, update, firstStroke);
}

/**
 * The same tags, as a list.
 * @param {Editor} editor
 * @param {HTMLElement} parent
 */
export function listTags(editor, parent) {
  const { active } = editor;
  /** @type {(tag: HTMLButtonElement, thing: Thing) => void} */
  const update = (tag, thing) => {
    const { name, chance } = caption(editor, thing);
    dress(tag, thing === active, thing, [name, chance]);
    tag.onclick = () => editor.select(thing);
  };
  fill(parent, editor.scene.things.slice(-MOST), create, update, firstStroke);
}

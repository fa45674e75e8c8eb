/** Tags: the buttons beside the objects that show their labels. */

import { createElement, patch, renderList, setText } from "./dom.js";
import { clamp, grow, intersects } from "./geometry.js";
import { percent } from "./text.js";

/** @import { Box, SceneObject } from "./types" */
/** @import { Editor } from "./editor.js" */
/** @import { Stage } from "./stage.js" */

/** Only the newest objects in view have tags, since more would hide the drawing. */
const MAX_TAGS = 30;
const HEIGHT = 26;
const LETTER_WIDTH = 7;

const create = () =>
  createElement("button", {}, createElement("b"), " ", createElement("span"), " ", createElement("s"));

/** @param {SceneObject} object */
const firstStroke = (object) => object.strokes[0].id;

/** @type {(tag: HTMLButtonElement, active: boolean, colour: string, texts: string[]) => void} */
function updateTag(tag, active, colour, texts) {
  texts.forEach((text, i) => setText(tag.children[i], text));
  patch(tag, { className: `tag ${colour}`, ariaPressed: String(active) });
}

/**
 * What to call an object, how sure that is, and the network's own guess where context changed it.
 * @param {Editor} editor
 * @param {SceneObject} object
 */
export function caption(editor, object) {
  const [best] = object.prediction?.ranking ?? [];
  const shapeOnly = object.prediction?.network?.label ?? "";
  if (object.label !== null) return { name: object.label, percentage: "", shapeOnly: "" };
  const expected = editor.rules.live_labels && editor.labelsAvailable;
  if (!best) return { name: expected ? "…" : "No label", percentage: "", shapeOnly: "" };
  const { label, probability } = best;
  return { name: label, percentage: percent(probability), shapeOnly: shapeOnly === label ? "" : shapeOnly };
}

/**
 * The first corner beside `box` where a tag covers no other tag and, if possible, no other object. In a crowd there
 * may be none.
 * @param {Box} box
 * @param {number} width
 * @param {Editor["viewport"]} viewport
 * @param {Box[]} tags
 * @param {Box[]} obstacles
 * @returns {{spot: Box, free: boolean}}
 */
function positionTag([left, top, right, bottom], width, viewport, tags, obstacles) {
  const rows = [top - HEIGHT, bottom, top - 2 * HEIGHT, bottom + HEIGHT].filter(
    (y) => y > 0 && y < viewport.height - HEIGHT,
  );
  const spots = [...rows, clamp(top + 8, 4, viewport.height - HEIGHT)].flatMap((y) =>
    [left, right - width].map((wanted) => {
      const x = clamp(wanted, 4, viewport.width - width - 4);
      return /** @type {Box} */ ([x, y, x + width, y + HEIGHT]);
    }),
  );
  const clear = (/** @type {Box} */ spot, /** @type {Box[]} */ boxes) =>
    !boxes.some((box) => intersects(grow(spot, -1), box));
  const free = spots.filter((spot) => clear(spot, tags));
  const best = free.slice(0, 4).find((spot) => clear(spot, obstacles));
  return { spot: best ?? free[0] ?? spots[0], free: free.length > 0 };
}

/**
 * @param {Stage} stage
 * @param {HTMLElement} parent
 */
export function showTags({ editor, palette }, parent) {
  const { viewport, active } = editor;
  const inView = viewport.box;
  const visible = editor.scene.objects.filter(
    ({ box, strokes }) => intersects(box, inView) && !editor.hiddenStrokes.has(strokes[0].id),
  );
  const objects = editor.rules.prompt
    ? []
    : visible.filter((object, i) => i >= visible.length - MAX_TAGS || object === active);
  const boxes = objects.map((object) => viewport.toStage(object.box));
  /** @type {Box[]} */
  const taken = [];
  /** @type {(tag: HTMLButtonElement, object: SceneObject, index: number) => void} */
  const update = (tag, object, index) => {
    const { name, percentage, shapeOnly } = caption(editor, object);
    const width = 36 + LETTER_WIDTH * (name + percentage + shapeOnly).length;
    const { spot, free } = positionTag(grow(boxes[index], 11), width, viewport, taken, boxes);
    patch(tag, { hidden: !free && object !== active, title: shapeOnly && `By its shape alone: ${shapeOnly}` });
    if (!tag.hidden) taken.push(spot);
    tag.style.translate = `${Math.round(spot[0])}px ${Math.round(spot[1])}px`;
    updateTag(tag, object === active, palette.nameOf(object), [name, percentage, shapeOnly]);
  };
  renderList(parent, objects, create, update, firstStroke);
}

/**
 * The same tags, as a list.
 * @param {Stage} stage
 * @param {HTMLElement} parent
 */
export function listTags({ editor, palette }, parent) {
  const { active } = editor;
  /** @type {(tag: HTMLButtonElement, object: SceneObject) => void} */
  const update = (tag, object) => {
    const { name, percentage } = caption(editor, object);
    updateTag(tag, object === active, palette.nameOf(object), [name, percentage]);
    tag.onclick = () => editor.select(object);
  };
  renderList(parent, editor.scene.objects.slice(-MAX_TAGS), create, update, firstStroke);
}

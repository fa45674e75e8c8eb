/** Tags: the buttons beside the objects that show their labels. */

import { createElement, patch, renderList, setText } from "./dom.js";
import { clamp, grow, intersects } from "./geometry.js";
import { showsObjects } from "./rules.js";
import { percent, say } from "./text.js";

/** @import { Box, SceneObject } from "./types" */
/** @import { Editor } from "./editor.js" */
/** @import { Stage } from "./stage.js" */

/** Only the newest objects in view have tags, since more would hide the drawing. */
const MAX_TAGS = 30;
/** How far the middle of a tag is from its object, in CSS pixels. */
const DISTANCE = 24;
const LETTER_WIDTH = 7;
const WIDE_LETTERS = /[\u2e80-\ud7af]/g;

const create = () =>
  createElement("button", {}, createElement("b"), " ", createElement("span"), " ", createElement("s"));

/** @param {SceneObject} object */
const firstStroke = (object) => object.strokes[0].id;

/**
 * What to call an object, how sure that is, and the network's own guess where context changed it.
 * @param {Editor} editor
 * @param {SceneObject} object
 */
export function caption(editor, object) {
  const prediction = editor.predictionOf(object);
  const [best] = prediction?.ranking ?? [];
  const shapeOnly = editor.nameOf(prediction?.network?.label ?? "");
  if (object.label !== null) return { name: editor.nameOf(object.label), percentage: "", shapeOnly: "" };
  const expected = editor.rules.live_labels && editor.labelsAvailable;
  if (!best) return { name: expected ? "…" : say("no_label"), percentage: "", shapeOnly: "" };
  if (prediction?.look === "first")
    return { name: prediction.unsure ? say("not_sure") : editor.nameOf(best.label), percentage: "…", shapeOnly: "" };
  if (prediction?.unsure) return { name: say("not_sure"), percentage: "", shapeOnly: "" };
  const name = editor.nameOf(best.label);
  return { name, percentage: percent(best.probability), shapeOnly: shapeOnly === name ? "" : shapeOnly };
}

/**
 * The first place beside `box` where a tag covers no other tag and, if possible, no other object. In a crowd there
 * may be none.
 * @param {Box} box
 * @param {number} width
 * @param {number} height
 * @param {Editor["viewport"]} viewport
 * @param {Box[]} tags
 * @param {Box[]} obstacles
 * @returns {{spot: Box, free: boolean}}
 */
function positionTag(box, width, height, viewport, tags, obstacles) {
  const [left, top, right, bottom] = box;
  const [minX, minY, maxX, maxY] = grow(viewport.clear, -4);
  const [above, below] = [top - DISTANCE - height / 2, bottom + DISTANCE - height / 2];
  const middle = (top + bottom - height) / 2;
  const ends = (/** @type {number} */ y) => [left - 8, right + 8 - width].map((x) => [clamp(x, minX, maxX - width), y]);
  const around = [...ends(above), ...ends(below), [right + 12, middle], [left - 12 - width, middle]];
  const spots = around
    .filter(([x, y]) => x >= minX && x <= maxX - width && y > minY - 8 && y < maxY - height)
    .concat(ends(clamp(top, minY, maxY - height)))
    .map(([x, y]) => /** @type {Box} */ ([x, y, x + width, y + height]));
  const clear = (/** @type {Box} */ spot, /** @type {Box[]} */ boxes) =>
    !boxes.some((other) => intersects(grow(spot, -1), other));
  const free = spots.filter((spot) => clear(spot, tags));
  const others = obstacles.filter((other) => other !== box);
  const best = free.find((spot) => clear(spot, others));
  return { spot: best ?? free[0] ?? spots[0], free: free.length > 0 };
}

/**
 * @param {Stage} stage
 * @param {HTMLElement} parent
 */
export function showTags({ editor, palette, tagHeight }, parent) {
  const { viewport, active } = editor;
  const inView = viewport.box;
  const visible = editor.scene.objects.filter(
    ({ box, strokes }) => intersects(box, inView) && !editor.hiddenStrokes.has(strokes[0].id),
  );
  const objects = !showsObjects(editor.rules)
    ? []
    : visible.filter((object, i) => i >= visible.length - MAX_TAGS || object === active);
  const boxes = objects.map((object) => viewport.toStage(object.box));
  /** @type {Box[]} */
  const taken = [];
  /** @type {(tag: HTMLButtonElement, object: SceneObject, index: number) => void} */
  const update = (tag, object, index) => {
    const { name, percentage, shapeOnly } = caption(editor, object);
    const texts = [name, percentage, shapeOnly];
    const width = 36 + LETTER_WIDTH * texts.join("").replace(WIDE_LETTERS, "ww").length;
    const { spot, free } = positionTag(boxes[index], width, tagHeight, viewport, taken, boxes);
    patch(tag, {
      hidden: !free && object !== active,
      title: shapeOnly && say("by_shape", { label: shapeOnly }),
      className: `tag ${palette.nameOf(object)}`,
      ariaPressed: String(object === active),
    });
    if (!tag.hidden) taken.push(spot);
    tag.style.translate = `${Math.round(spot[0])}px ${Math.round(spot[1])}px`;
    texts.forEach((text, i) => setText(tag.children[i], text));
  };
  renderList(parent, objects, create, update, firstStroke);
}

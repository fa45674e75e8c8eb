/** Turns mouse, finger and pen events into one gesture at a time. */

import { lerp, clamp, distance } from "./geometry.js";
import { closeMenus } from "./menus.js";
import { canLabel } from "./rules.js";
import { pan, DRAG_THRESHOLD, TAP_SLIDE, tools } from "./tools.js";

/** @import { Gesture, Point, SceneObject } from "./types" */
/** @import { Stage } from "./stage.js" */

const BUTTON = { main: 0, middle: 1, secondary: 2, eraser: 5 };
/** A second finger within this time makes a pinch; a later one is a stray touch. */
const PINCH_MS = 250;
/** A contact wider than this, in CSS pixels, is taken for a palm. */
const PALM_SIZE = 90;

export class Pointers {
  #stage;
  #editor;
  /** @type {{first: PointerEvent, gesture: Gesture | null, tag?: SceneObject, dragged: boolean} | null} */
  #press = null;
  /** Where each finger is on the stage. @type {Map<number, Point>} */
  #fingers = new Map();
  #spaceHeld = false;

  /** @param {Stage} stage */
  constructor(stage) {
    this.#stage = stage;
    this.#editor = stage.editor;
    const { element } = stage;
    element.addEventListener("pointerdown", (event) => this.#down(event));
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    // On the window, so that a stroke goes on past the edge and ends wherever it is let go.
    addEventListener("pointermove", (event) => this.#move(event));
    addEventListener("pointerup", (event) => this.#up(event));
    addEventListener("pointercancel", (event) => this.#up(event));
    addEventListener("pagehide", () => this.finish());
    addEventListener("blur", () => {
      this.#spaceHeld = false;
      this.finish();
    });
    // Unless touch events are cancelled too, iPadOS takes quick Pencil strokes for handwriting and swallows them.
    for (const type of ["touchstart", "touchmove", "mousedown", "contextmenu"]) {
      element.addEventListener(type, (event) => event.preventDefault(), { passive: false });
    }
    element.addEventListener("keydown", (event) => {
      if (event.key !== " " || event.target !== element || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.#spaceHeld = true;
    });
    addEventListener("keyup", (event) => (this.#spaceHeld &&= event.key !== " "));
  }

  /** Ends the gesture in progress, keeping what it did. */
  finish() {
    const press = this.#press;
    this.#press = null;
    if (!press?.tag || press.dragged) return press?.gesture?.end();
    press.gesture?.cancel();
    this.#editor.select(press.tag);
  }

  #cancel() {
    this.#press?.gesture?.cancel();
    this.#press = null;
  }

  /** @param {MouseEvent} event */
  #onStage({ clientX, clientY }, bounds = this.#stage.element.getBoundingClientRect()) {
    return { x: clientX - bounds.left, y: clientY - bounds.top };
  }

  /**
   * @param {PointerEvent} event
   * @param {DOMRect} [bounds]
   */
  #sample(event, bounds) {
    const point = this.#editor.viewport.toScene(this.#onStage(event, bounds));
    return { ...point, time: event.timeStamp, pressure: clamp(event.pressure, 0, 1) };
  }

  /** @param {PointerEvent} event */
  #down(event) {
    const editor = this.#editor;
    if (event.pointerType === "pen") {
      if (this.#press?.first.pointerType === "touch") this.#cancel(); // the palm landed first
      this.#fingers.clear();
      this.#stage.penDetected();
    }
    if (event.pointerType === "touch" && !this.#admitFinger(event)) return;
    this.finish();
    const dismissed = closeMenus();
    this.#stage.focus();
    if (dismissed) return;

    let begin = tools[editor.tool];
    if (editor.rules.children) begin = tools.pen;
    else if (event.button === BUTTON.eraser && editor.may("eraser")) begin = tools.eraser;
    else if ((event.button === BUTTON.secondary || event.altKey) && canLabel(editor.rules)) begin = tools.lasso;
    else if (event.button === BUTTON.middle || this.#spaceHeld) begin = pan;
    else if (event.button !== BUTTON.main) return;
    if (editor.waiting || (editor.locked && editor.rules.children)) return;
    if (editor.locked && begin !== pan) begin = tools.select;

    // A stroke may start on a tag; only a tap selects the tag's object.
    const tag = begin === tools.select ? undefined : this.#stage.taggedObject(event);
    const gesture = tag && editor.whyCannotDraw ? null : begin(editor, this.#stage, this.#sample(event), event);
    this.#press = { first: event, gesture, tag, dragged: false };
  }

  /** Returns whether this finger begins a gesture of its own. @param {PointerEvent} event */
  #admitFinger(event) {
    const first = this.#press?.first;
    if (this.#editor.penOnly || Math.max(event.width, event.height) > PALM_SIZE) return false;
    if (first && first.pointerType !== "touch") return false;
    if (this.#editor.rules.children) {
      // There is no pinching. A finger that has not moved is a resting hand, and gives way to the next.
      if (this.#press?.dragged) return false;
      this.#cancel();
      return true;
    }
    if (event.isPrimary) this.#fingers.clear();
    if (this.#fingers.size && first && event.timeStamp - first.timeStamp > PINCH_MS && this.#press?.dragged)
      return false;
    this.#fingers.set(event.pointerId, this.#onStage(event));
    if (this.#fingers.size > 1) this.#cancel();
    return this.#fingers.size === 1;
  }

  /** @param {PointerEvent} event */
  #move(event) {
    if (event.pointerType === "pen") this.#stage.penDetected(); // most pens hover before the palm lands
    if (this.#fingers.has(event.pointerId)) this.#moveFinger(event);
    const press = this.#press;
    if (press?.first.pointerId !== event.pointerId) return;
    if (event.pointerType === "mouse" && !event.buttons) return this.finish(); // the pointerup event was missed
    const travel = Math.hypot(event.clientX - press.first.clientX, event.clientY - press.first.clientY);
    press.dragged ||= travel > (press.tag ? TAP_SLIDE : DRAG_THRESHOLD);
    const bounds = this.#stage.element.getBoundingClientRect();
    // Browsers offer the points between two frames only on HTTPS and localhost.
    const events = event.getCoalescedEvents?.() ?? [];
    for (const each of events.length ? events : [event]) press.gesture?.move(this.#sample(each, bounds));
  }

  /** @param {PointerEvent} event */
  #moveFinger(event) {
    const [a, b] = this.#fingers.values();
    this.#fingers.set(event.pointerId, this.#onStage(event));
    if (!b) return;
    const [c, d] = this.#fingers.values();
    const [from, to] = [lerp(a, b, 0.5), lerp(c, d, 0.5)];
    this.#editor.viewport.pan(to.x - from.x, to.y - from.y);
    this.#editor.viewport.zoom(Math.max(1, distance(c, d)) / Math.max(1, distance(a, b)), to);
    this.#editor.changed();
  }

  /** @param {PointerEvent} event */
  #up(event) {
    this.#fingers.delete(event.pointerId);
    if (this.#press?.first.pointerId !== event.pointerId) return;
    // A cancelled pointer has no valid position.
    if (event.type === "pointerup") this.#press.gesture?.move(this.#sample(event));
    this.finish();
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    const zooming = event.ctrlKey || event.metaKey;
    if (!zooming && document.documentElement.scrollHeight > innerHeight) return; // the page scrolls instead
    event.preventDefault();
    if (this.#press || this.#editor.rules.children) return;
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 16;
    if (zooming) this.#editor.viewport.zoom(Math.exp(-clamp(event.deltaY * unit, -25, 25) / 100), this.#onStage(event));
    else this.#editor.viewport.pan(-event.deltaX * unit, -event.deltaY * unit);
    this.#editor.changed();
  }
}

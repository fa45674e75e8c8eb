/** The drawing surface: the ink, the gesture in progress above it, and the tags above that. */

import { Palette } from "./colours.js";
import { findPart, setText } from "./dom.js";
import { grow } from "./geometry.js";
import { Layer, Painter } from "./paint.js";
import { showsObjects } from "./rules.js";
import { showTags } from "./tags.js";
import { say } from "./text.js";

/** @import { Box, Stroke, SceneObject } from "./types" */
/** @import { Editor } from "./editor.js" */

const SIDES = ["left", "top", "right", "bottom"];

export class Stage {
  element;
  tagHeight = 0;
  /** A stroke of the object to outline while the pointer is on a reason. @type {string | null} */
  highlighted = null;
  #painter;
  #overlay;
  #tags;
  #penSeen = false;
  #measured = false;

  /**
   * @param {HTMLElement} root
   * @param {Editor} editor
   */
  constructor(root, editor) {
    this.root = root;
    this.element = findPart(root, "stage", HTMLElement);
    this.#tags = findPart(root, "tags", HTMLElement);
    this.palette = new Palette(root, editor);
    this.editor = editor;
    editor.resetViewport();
    this.#measure();
    this.#loadUnderlay();
    this.#painter = new Painter(findPart(root, "ink", HTMLCanvasElement), editor.viewport);
    this.#overlay = new Layer(findPart(root, "overlay", HTMLCanvasElement), editor.viewport);
    this.clearOverlay();
    const resized = () => {
      this.#measure();
      this.clearOverlay();
      editor.changed();
    };
    new ResizeObserver(resized).observe(this.element);
    addEventListener("resize", resized); // the pixel ratio can change while the size does not
    this.element.addEventListener("blur", () => this.element.classList.remove("pointer-focus"));
    // Pointers are handled by the tools; this is for the keyboard and screen readers.
    this.#tags.addEventListener("click", (event) => event.detail || editor.select(this.taggedObject(event)));
  }

  /** The style sheet says how much room the controls take, as the stage's scroll padding, and how tall a tag is. */
  #measure() {
    const { viewport, contentBox } = this.editor;
    const { width, height } = this.element.getBoundingClientRect();
    const style = getComputedStyle(this.element);
    const pixels = (/** @type {string} */ name) => parseFloat(style.getPropertyValue(name)) || 0;
    this.tagHeight = pixels("--tag-height");
    viewport.covered = /** @type {Box} */ (SIDES.map((side) => pixels(`scroll-padding-${side}`)));
    if (!width || !height) return; // a page may keep the editor hidden at first
    viewport.resize(width, height, contentBox);
    if (!this.#measured) this.editor.resetViewport();
    this.#measured = true;
  }

  /** Whether someone can see it and draw on it. */
  get visible() {
    return this.#measured && !document.hidden && this.element.clientWidth > 0 && !this.element.closest("[inert]");
  }

  async #loadUnderlay() {
    const { editor } = this;
    if (!editor.underlayBox) return;
    const image = findPart(this.root, "underlay", HTMLImageElement);
    editor.underlay = await image.decode().then(
      () => /** @type {const} */ ("shown"),
      () => /** @type {const} */ ("failed"),
    );
    editor.changed();
  }

  /** The object whose tag an event is on. @param {Event} event */
  taggedObject(event) {
    const tag = /** @type {Element} */ (event.target).closest("button");
    return this.editor.scene.objectOf(tag?.dataset.key ?? null);
  }

  /** Takes the keyboard focus without showing the focus ring. */
  focus() {
    this.element.classList.add("pointer-focus");
    this.element.focus({ preventScroll: true });
  }

  penDetected() {
    if (this.#penSeen || this.editor.rules.children) return; // a child has no switch to get fingers back
    this.#penSeen = this.editor.penOnly = true;
    findPart(this.root, "pen-only-row", HTMLElement).hidden = false;
    findPart(this.root, "pen-only", HTMLInputElement).checked = true;
  }

  /** A nib for the gesture in progress. @param {string} colour */
  overlayNib(colour) {
    return this.#overlay.nib(this.palette.value(colour));
  }

  /** @param {SceneObject} object */
  copyToOverlay(object) {
    for (const stroke of object.strokes) this.#overlay.paint(stroke, this.palette.value(this.palette.nameOf(object)));
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  moveOverlay(dx, dy) {
    this.#overlay.canvas.style.translate = `${dx}px ${dy}px`;
  }

  clearOverlay() {
    this.#overlay.reset();
    this.moveOverlay(0, 0);
  }

  /**
   * @param {string} part
   * @param {Box | undefined} box
   */
  #outline(part, box, margin = 8) {
    const outline = findPart(this.root, part, HTMLElement);
    outline.hidden = !box;
    if (!box) return;
    const [left, top, right, bottom] = grow(this.editor.viewport.toStage(box), margin);
    outline.style.translate = `${left}px ${top}px`;
    outline.style.width = `${right - left}px`;
    outline.style.height = `${bottom - top}px`;
  }

  render() {
    const { editor } = this;
    /** @type {[Stroke, string][]} */
    const coloured = [];
    this.palette.assign(editor.scene.objects);
    for (const object of editor.scene.objects) {
      const colour = this.palette.value(this.palette.nameOf(object));
      for (const stroke of object.strokes) if (!editor.hiddenStrokes.has(stroke.id)) coloured.push([stroke, colour]);
    }
    this.#painter.show(coloured);
    showTags(this, this.#tags);
    this.#outline(
      "selection",
      editor.hiddenStrokes.size || !showsObjects(editor.rules) ? undefined : editor.active?.box,
    );
    if (editor.underlayBox) this.#outline("underlay", editor.underlayBox, 0);
    this.#outline("neighbour", editor.scene.objectOf(this.highlighted)?.box);
    this.#outline("suggestion-box", editor.suggestion?.box, 0);
    const best = editor.suggestion?.ranking?.[0];
    setText(
      findPart(this.root, "suggestion-box", HTMLElement),
      best ? say("suggestion", { label: editor.nameOf(best.label) }) : "",
    );
    this.element.dataset.tool = editor.locked ? "select" : editor.tool;
    findPart(this.root, "blank", HTMLElement).hidden = editor.contentBox !== null || editor.locked;
    const wait =
      editor.underlay === "failed" ? "no_underlay" : editor.timeUp ? "time_up" : editor.waiting && "get_ready";
    setText(findPart(this.root, "curtain", HTMLElement), wait ? say(wait) : "");
  }
}

/** The drawing surface: the ink, the gesture in progress above it, and the labels above that. */

import { assignColours, colourOf, colourValue, darkScheme } from "./colours.js";
import { find, write } from "./dom.js";
import { grow } from "./geometry.js";
import { Painter, Sheet } from "./paint.js";
import { showTags } from "./tags.js";

/** @import { Box, Stroke, Thing } from "./types" */
/** @import { Editor } from "./editor.js" */

export class Stage {
  element = find("stage", HTMLElement);
  /** A stroke of the neighbour that a reason speaks of. @type {string | null} */
  pointedAt = null;
  #painter;
  #overlay;
  #tags = find("tags", HTMLElement);
  #penSeen = false;

  /** @param {Editor} editor */
  constructor(editor) {
    this.editor = editor;
    this.#measure();
    editor.openView();
    this.#painter = new Painter(find("ink", HTMLCanvasElement), editor.view);
    this.#overlay = new Sheet(find("gesture", HTMLCanvasElement), editor.view);
    this.wipe();
    const resized = () => {
      this.#measure();
      this.wipe();
      editor.changed();
    };
    new ResizeObserver(resized).observe(this.element);
    addEventListener("resize", resized); // the pixel ratio can change while the size does not
    darkScheme.addEventListener("change", () => editor.changed());
    this.element.addEventListener("blur", () => this.element.classList.remove("pointed"));
    // Pointers are handled by the tools; this is for the keyboard and screen readers.
    this.#tags.addEventListener("click", (event) => event.detail || editor.select(this.tagged(event)));
  }

  #measure() {
    const { width, height } = this.element.getBoundingClientRect();
    if (width && height) this.editor.view.resize(width, height, this.editor.inkBox);
  }

  /** The object whose label an event is on. @param {Event} event */
  tagged(event) {
    const tag = /** @type {Element} */ (event.target).closest("button");
    return this.editor.scene.holding(tag?.dataset.key ?? null);
  }

  /** Takes the keys, without the ring that shows someone who tabs here where they are. */
  focus() {
    this.element.classList.add("pointed");
    this.element.focus({ preventScroll: true });
  }

  sawPen() {
    if (this.#penSeen) return;
    this.#penSeen = this.editor.penOnly = true;
    find("pen-only-row", HTMLElement).hidden = false;
    find("pen-only", HTMLInputElement).checked = true;
  }

  /**
   * Adds to the gesture in progress.
   * @param {Parameters<Sheet["paint"]>[0]} line
   * @param {string} colour
   * @param {number} [width]
   */
  trace(line, colour, width) {
    this.#overlay.paint(line, colourValue(colour), width);
  }

  /** @param {Thing} thing */
  lift(thing) {
    for (const stroke of thing.strokes) this.trace(stroke, colourOf(thing));
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  carry(dx, dy) {
    this.#overlay.canvas.style.translate = `${dx}px ${dy}px`;
  }

  wipe() {
    this.#overlay.reset();
    this.carry(0, 0);
  }

  /**
   * @param {string} id
   * @param {Box | undefined} box
   */
  #outline(id, box, margin = 8) {
    const outline = find(id, HTMLElement);
    outline.hidden = !box;
    if (!box) return;
    const [left, top, right, bottom] = grow(this.editor.view.toStage(box), margin);
    outline.style.translate = `${left}px ${top}px`;
    outline.style.width = `${right - left}px`;
    outline.style.height = `${bottom - top}px`;
  }

  render() {
    const { editor } = this;
    /** @type {[Stroke, string][]} */
    const coloured = [];
    assignColours(editor.scene.things);
    for (const thing of editor.scene.things) {
      const colour = colourValue(colourOf(thing));
      for (const stroke of thing.strokes) if (!editor.lifted.has(stroke.id)) coloured.push([stroke, colour]);
    }
    this.#painter.show(coloured);
    showTags(editor, this.#tags);
    this.#outline("selection", editor.lifted.size || editor.rules.prompt ? undefined : editor.active?.box);
    this.#outline("neighbour", editor.scene.holding(this.pointedAt)?.box);
    this.#outline("place", editor.place?.box, 0);
    const best = editor.place?.ranking?.[0];
    write(find("place", HTMLElement), best ? `${best.label}?` : "");
    this.element.dataset.tool = editor.locked ? "select" : editor.tool;
    find("blank", HTMLElement).hidden = editor.scene.strokes.size > 0 || editor.locked;
  }
}

/**
 * Puts ink on canvases without ever holding up a frame.
 *
 * A new stroke is painted over what is there, and a small change repaints only its surroundings. Anything larger is
 * painted out of sight, a few milliseconds each frame, while the old picture stands in for it.
 */

import { around, grow, touches } from "./geometry.js";

/** @import { Box, Stroke } from "./types" */
/** @import { View } from "./view.js" */
/** @typedef {{stroke: Pick<Stroke, "x" | "y" | "dx" | "dy">, box: Box, colour: string}} Mark */

const PEN_WIDTH = 2.5;
const POINTS_AT_ONCE = 1500;
const SLICE_MS = 3;

/** A canvas that is painted in scene units. */
export class Sheet {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {View} view
   * @param {CanvasRenderingContext2DSettings} settings
   */
  constructor(canvas, view, settings = {}) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", settings));
    this.view = view;
    this.ratio = 0;
  }

  /** Clears it, to show `view` at the screen's own density. @param {View} view */
  reset(view = this.view, ratio = devicePixelRatio) {
    const [width, height] = [Math.round(view.width * ratio), Math.round(view.height * ratio)];
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    this.context.clearRect(0, 0, width, height);
    this.context.lineCap = this.context.lineJoin = "round";
    this.view = view;
    this.ratio = ratio;
  }

  /**
   * Scaled here and not by the canvas, whose single precision would garble a scene far from the origin.
   * @param {Mark["stroke"]} stroke
   * @param {string} colour
   */
  paint({ x, y, dx, dy }, colour, width = PEN_WIDTH) {
    const { context, view } = this;
    const scale = view.scale * this.ratio;
    let [lastX, lastY, drawn] = [0, 0, 0];
    context.beginPath();
    for (let i = 0; i < x.length; i++) {
      const across = (x[i] + dx - view.left) * scale;
      const down = (y[i] + dy - view.top) * scale;
      if (i && Math.abs(across - lastX) + Math.abs(down - lastY) < (i < x.length - 1 ? 1.5 : 0.1)) continue;
      context.lineTo((lastX = across), (lastY = down));
      drawn++;
    }
    context.lineWidth = width * this.ratio;
    context.strokeStyle = context.fillStyle = colour;
    if (drawn > 1) return context.stroke();
    context.arc(lastX, lastY, context.lineWidth * 0.8, 0, 2 * Math.PI);
    context.fill();
  }

  /**
   * @param {Box} box
   * @param {Mark[]} marks all that reach into it
   */
  repaint(box, marks) {
    const [left, top, right, bottom] = this.view.toStage(box).map((value) => Math.round(value * this.ratio));
    this.context.save();
    this.context.beginPath();
    this.context.rect(left, top, right - left, bottom - top);
    this.context.clip();
    this.context.clearRect(0, 0, this.canvas.width, this.canvas.height);
    for (const mark of marks) this.paint(mark.stroke, mark.colour);
    this.context.restore();
  }
}

/** @param {Mark[]} marks */
const quick = (marks) => marks.reduce((points, mark) => points + mark.stroke.x.length + 4, 0) <= POINTS_AT_ONCE;

export class Painter {
  #view;
  #front;
  #back;
  /** What the picture shows, or will when the job is done. @type {Map<string, Mark>} */
  #marks = new Map();
  /** What the back sheet still lacks. @type {Mark[] | null} */
  #job = null;
  #frame = 0;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {View} view
   */
  constructor(canvas, view) {
    this.#view = view;
    this.#front = new Sheet(canvas, view.copy());
    this.#back = new Sheet(document.createElement("canvas"), view.copy(), { willReadFrequently: true });
  }

  /** Brings the picture in line with these strokes and with the view. @param {[Stroke, string][]} coloured */
  show(coloured) {
    const before = this.#marks;
    /** @type {Mark[]} */
    const added = [];
    this.#marks = new Map();
    for (const [stroke, colour] of coloured) {
      let mark = before.get(stroke.id);
      if (mark?.box === stroke.box && mark.colour === colour) before.delete(stroke.id);
      else added.push((mark = { stroke, box: stroke.box, colour }));
      this.#marks.set(stroke.id, mark);
    }
    const removed = [...before.values()];
    const target = this.#job ? this.#back : this.#front;
    const moved = !target.view.equals(this.#view) || target.ratio !== devicePixelRatio;
    const patched = !moved && this.#patch(target, added, removed);
    // The stand-in takes a new stroke too, or the stroke would vanish until the job is done.
    if ((!patched || this.#job) && quick(added))
      for (const { stroke, colour } of added) this.#front.paint(stroke, colour);
    if (!patched) this.#start();
  }

  /**
   * @param {Box} box
   * @param {View} view
   */
  #within(box, view) {
    const reach = grow(box, (2 * PEN_WIDTH) / view.scale);
    return [...this.#marks.values()].filter((mark) => touches(reach, mark.box));
  }

  /**
   * @param {Sheet} sheet
   * @param {Mark[]} added
   * @param {Mark[]} removed
   */
  #patch(sheet, added, removed) {
    if (!quick(added)) return false;
    if (removed.length) {
      const box = grow(around(removed), (2 * PEN_WIDTH) / sheet.view.scale);
      const marks = this.#within(box, sheet.view);
      if (this.#job || !quick(marks)) return false;
      sheet.repaint(
        box,
        marks.filter((mark) => !added.includes(mark)),
      );
    }
    for (const { stroke, colour } of added) sheet.paint(stroke, colour);
    return true;
  }

  #start() {
    const view = this.#view.copy();
    const marks = this.#within(view.box, view);
    cancelAnimationFrame(this.#frame);
    if (quick(marks)) {
      this.#replace(view, devicePixelRatio);
      for (const { stroke, colour } of marks) this.#front.paint(stroke, colour);
      return;
    }
    const [left, top, right, bottom] = view.toStage(this.#front.view.box);
    const stretch = `scale(${(right - left) / view.width}, ${(bottom - top) / view.height})`;
    this.#front.canvas.style.transform = `translate(${left}px, ${top}px) ${stretch}`;
    this.#back.reset(view);
    this.#work((this.#job = marks.reverse()));
  }

  /** @param {Mark[]} job */
  #work(job) {
    const deadline = performance.now() + SLICE_MS;
    while (job.length && performance.now() < deadline) {
      for (const { stroke, colour } of job.splice(-6).reverse()) this.#back.paint(stroke, colour);
      this.#back.context.getImageData(0, 0, 1, 1); // a canvas puts off its work until someone looks
    }
    if (job.length) {
      this.#frame = requestAnimationFrame(() => this.#work(job));
      return;
    }
    this.#replace(this.#back.view, this.#back.ratio);
    this.#front.context.drawImage(this.#back.canvas, 0, 0);
  }

  /**
   * @param {View} view
   * @param {number} ratio
   */
  #replace(view, ratio) {
    this.#job = null;
    this.#front.reset(view, ratio);
    this.#front.canvas.style.transform = "";
  }
}

/**
 * Puts ink on canvases without ever holding up a frame.
 *
 * A new stroke is painted over what is there. Whatever else changes is painted anew out of sight, a few milliseconds
 * each frame, while the old picture stands in for it. In a usual scene that takes one frame.
 */

import { around, clamp, grow, touches } from "./geometry.js";

/** @import { Box, Stroke } from "./types" */
/** @import { View } from "./viewport.js" */
/** @typedef {{stroke: Pick<Stroke, "x" | "y" | "dx" | "dy">, box: Box, colour: string}} Mark */

const PEN_WIDTH = 2.5;
const POINTS_AT_ONCE = 1500;
const SLICE_MS = 2.5;
const STROKES_A_SLICE = 60;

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

  /** @param {View} view */
  shows(view) {
    return this.view.equals(view) && this.ratio === devicePixelRatio;
  }

  /** Clears it, to show `view` at the screen's own density. @param {View} view */
  reset(view = this.view) {
    const ratio = devicePixelRatio;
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
   * Replaces a part of this picture with that of another, which shows the same view.
   * @param {Sheet} source
   * @param {Box} box
   */
  copy(source, box) {
    const { width, height } = this.canvas;
    const [left, top, right, bottom] = this.view
      .toStage(box)
      .map((value, i) => clamp(Math.round(value * this.ratio), 0, i % 2 ? height : width));
    const part = /** @type {const} */ ([left, top, right - left, bottom - top]);
    this.context.clearRect(...part);
    this.context.drawImage(source.canvas, ...part, ...part);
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
  /** The part being painted on the back sheet, and the marks that it still lacks. @type {{box: Box, marks: Mark[]} | null} */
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
    const stale = [...before.values()];
    if (quick(added)) {
      for (const { stroke, colour } of added) this.#front.paint(stroke, colour);
      this.#job?.marks.unshift(...added);
    } else stale.push(...added);
    if (stale.length || !(this.#job ? this.#back : this.#front).shows(this.#view)) this.#start(stale);
  }

  /** @param {Mark[]} stale */
  #start(stale) {
    const view = this.#view.copy();
    const margin = (2 * PEN_WIDTH) / view.scale;
    const busy = this.#job;
    const parts = [...stale.map((mark) => ({ box: grow(mark.box, margin) })), ...(busy ? [busy] : [])];
    const box = this.#front.shows(view) && (!busy || this.#back.shows(view)) ? around(parts) : view.box;
    const reach = grow(box, margin);
    const job = { box, marks: [...this.#marks.values()].filter((mark) => touches(reach, mark.box)).reverse() };
    const [left, top, right, bottom] = view.toStage(this.#front.view.box);
    const stretch = `scale(${(right - left) / view.width}, ${(bottom - top) / view.height})`;
    this.#front.canvas.style.transform = `translate(${left}px, ${top}px) ${stretch}`;
    this.#back.reset(view);
    this.#job = job;
    cancelAnimationFrame(this.#frame);
    // This frame has had its slice, or has enough to do with a job that one slice would not finish anyway.
    if (busy || job.marks.length > STROKES_A_SLICE) this.#frame = requestAnimationFrame(() => this.#work(job));
    else this.#work(job);
  }

  /** @param {{box: Box, marks: Mark[]}} job */
  #work(job) {
    const deadline = performance.now() + SLICE_MS;
    while (job.marks.length && performance.now() < deadline) {
      for (const { stroke, colour } of job.marks.splice(-6).reverse()) this.#back.paint(stroke, colour);
      this.#back.context.getImageData(0, 0, 1, 1); // a canvas puts off its work until someone looks
    }
    if (job.marks.length) {
      this.#frame = requestAnimationFrame(() => this.#work(job));
      return;
    }
    this.#job = null;
    if (!this.#front.shows(this.#back.view)) this.#front.reset(this.#back.view);
    this.#front.copy(this.#back, job.box);
    this.#front.canvas.style.transform = "";
  }
}

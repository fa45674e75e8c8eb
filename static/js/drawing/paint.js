/**
 * Paints strokes on canvases, spreading large repaints over several frames.
 *
 * A new stroke is painted straight onto the front layer. Any other change is repainted on an offscreen back layer, a
 * few milliseconds each frame, while the front layer keeps the old picture. In a usual scene that takes one frame.
 */

import { unionBox, clamp, grow, intersects } from "./geometry.js";
import { Nib, PEN_WIDTH, widthAt } from "./nib.js";

/** @import { Box, Stroke } from "./types" */
/** @import { Viewport } from "./viewport.js" */
/** @typedef {{stroke: Stroke, box: Box, colour: string}} PaintedStroke */

const POINTS_AT_ONCE = 1500;
const SLICE_MS = 2.5;
const STROKES_A_SLICE = 60;

/** A canvas that is painted in scene units. */
export class Layer {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Viewport} viewport
   * @param {CanvasRenderingContext2DSettings} settings
   */
  constructor(canvas, viewport, settings = {}) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", settings));
    this.viewport = viewport;
    this.ratio = 0;
  }

  /** @param {Viewport} viewport */
  shows(viewport) {
    return this.viewport.equals(viewport) && this.ratio === devicePixelRatio;
  }

  /** Clears it, to show `viewport` at the screen's own density. @param {Viewport} viewport */
  reset(viewport = this.viewport) {
    const ratio = devicePixelRatio;
    const [width, height] = [Math.round(viewport.width * ratio), Math.round(viewport.height * ratio)];
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    this.context.clearRect(0, 0, width, height);
    this.context.lineCap = this.context.lineJoin = "round";
    this.viewport = viewport;
    this.ratio = ratio;
  }

  /**
   * A nib that takes scene units. They are scaled before they reach the canvas, whose single precision would garble a
   * scene far from the origin.
   * @param {string} colour
   */
  nib(colour) {
    this.context.strokeStyle = colour;
    return new Nib(this.context, this.viewport, this.ratio);
  }

  /**
   * @param {Stroke} stroke
   * @param {string} colour
   */
  paint({ x, y, p, dx, dy, pointer }, colour) {
    const nib = this.nib(colour);
    for (let i = 0; i < x.length; i++) nib.add(x[i] + dx, y[i] + dy, widthAt(pointer, p?.[i]));
    nib.end();
  }

  /**
   * Replaces a part of this picture with that of another, which shows the same viewport.
   * @param {Layer} source
   * @param {Box} box
   */
  copy(source, box) {
    const { width, height } = this.canvas;
    const [left, top, right, bottom] = this.viewport
      .toStage(box)
      .map((value, i) => clamp(Math.round(value * this.ratio), 0, i % 2 ? height : width));
    const part = /** @type {const} */ ([left, top, right - left, bottom - top]);
    this.context.clearRect(...part);
    this.context.drawImage(source.canvas, ...part, ...part);
  }
}

/** @param {PaintedStroke[]} items */
const fitsInOneFrame = (items) =>
  items.reduce((points, item) => points + item.stroke.x.length + 4, 0) <= POINTS_AT_ONCE;

export class Painter {
  #viewport;
  #front;
  #back;
  /** What the picture shows, or will when the job is done. @type {Map<string, PaintedStroke>} */
  #items = new Map();
  /**
   * The area being repainted on the back layer, and the strokes still to paint.
   * @type {{box: Box, items: PaintedStroke[]} | null}
   */
  #job = null;
  #frame = 0;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Viewport} viewport
   */
  constructor(canvas, viewport) {
    this.#viewport = viewport;
    this.#front = new Layer(canvas, viewport.copy());
    this.#back = new Layer(document.createElement("canvas"), viewport.copy(), { willReadFrequently: true });
  }

  /** Brings the picture in line with these strokes and with the viewport. @param {[Stroke, string][]} coloured */
  show(coloured) {
    const before = this.#items;
    /** @type {PaintedStroke[]} */
    const added = [];
    this.#items = new Map();
    for (const [stroke, colour] of coloured) {
      let item = before.get(stroke.id);
      if (item?.box === stroke.box && item.colour === colour) before.delete(stroke.id);
      else added.push((item = { stroke, box: stroke.box, colour }));
      this.#items.set(stroke.id, item);
    }
    const stale = [...before.values()];
    if (fitsInOneFrame(added)) {
      for (const { stroke, colour } of added) this.#front.paint(stroke, colour);
      this.#job?.items.unshift(...added);
    } else stale.push(...added);
    if (stale.length || !(this.#job ? this.#back : this.#front).shows(this.#viewport)) this.#start(stale);
  }

  /** @param {PaintedStroke[]} stale */
  #start(stale) {
    const viewport = this.#viewport.copy();
    const margin = (2 * PEN_WIDTH) / viewport.scale;
    const busy = this.#job;
    const parts = [...stale.map((item) => ({ box: grow(item.box, margin) })), ...(busy ? [busy] : [])];
    const box = this.#front.shows(viewport) && (!busy || this.#back.shows(viewport)) ? unionBox(parts) : viewport.box;
    const padded = grow(box, margin);
    const job = { box, items: [...this.#items.values()].filter((item) => intersects(padded, item.box)).reverse() };
    const [left, top, right, bottom] = viewport.toStage(this.#front.viewport.box);
    const stretch = `scale(${(right - left) / viewport.width}, ${(bottom - top) / viewport.height})`;
    this.#front.canvas.style.transform = `translate(${left}px, ${top}px) ${stretch}`;
    this.#back.reset(viewport);
    this.#job = job;
    cancelAnimationFrame(this.#frame);
    // Start in the next frame if this one has already painted a slice, or if one slice would not finish the job.
    if (busy || job.items.length > STROKES_A_SLICE) this.#frame = requestAnimationFrame(() => this.#work(job));
    else this.#work(job);
  }

  /** @param {{box: Box, items: PaintedStroke[]}} job */
  #work(job) {
    const deadline = performance.now() + SLICE_MS;
    while (job.items.length && performance.now() < deadline) {
      for (const { stroke, colour } of job.items.splice(-6).reverse()) this.#back.paint(stroke, colour);
      this.#back.context.getImageData(0, 0, 1, 1); // makes the canvas paint now, within the deadline
    }
    if (job.items.length) {
      this.#frame = requestAnimationFrame(() => this.#work(job));
      return;
    }
    this.#job = null;
    if (!this.#front.shows(this.#back.viewport)) this.#front.reset(this.#back.viewport);
    this.#front.copy(this.#back, job.box);
    this.#front.canvas.style.transform = "";
  }
}

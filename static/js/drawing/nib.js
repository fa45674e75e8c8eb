/** Turns a stroke's points into a smooth line on a canvas, one point at a time. It only affects how ink looks. */

/** @import { Viewport } from "./viewport.js" */

/** Lengths are in CSS pixels. */
export const PEN_WIDTH = 2.5;
/** Nearer points are passed over, which hides a mouse's whole-pixel steps. */
const MIN_STEP = 3;
/** A bend is rounded over at most this length on each side, so long straight lines stay straight. */
const MAX_ROUNDING = 14;
/** A turn of more than about 70 degrees is meant as a corner. */
const CORNER_COSINE = 0.35;
/** Each change of width costs the canvas another path, so smaller ones wait. */
const WIDTH_STEP = 0.2;

/**
 * Only a pen's pressure counts: mice and fingers report made-up values. A pen without a sensor reports 0.5.
 * @param {string} pointer
 * @param {number} pressure
 */
export function widthAt(pointer, pressure = 0.5) {
  return pointer === "pen" ? PEN_WIDTH * (0.3 + 1.4 * pressure) : PEN_WIDTH;
}

export class Nib {
  #context;
  #viewport;
  #ratio;
  /** The newest point on the line and the step that led to it, in the canvas's pixels. */
  #x = NaN;
  #y = NaN;
  #dx = 0;
  #dy = 0;
  #length = 0;
  /** The newest point given, which may have been passed over. */
  #tipX = 0;
  #tipY = 0;
  /** Where the path has got to: short of the newest point, until the next one shows how the line bends there. */
  #pathX = 0;
  #pathY = 0;
  #width = 0;
  #pathWidth = 0;

  /**
   * @param {CanvasRenderingContext2D} context with round caps and joins
   * @param {Viewport} viewport
   * @param {number} ratio the canvas's pixels to a CSS pixel
   */
  constructor(context, viewport, ratio) {
    this.#context = context;
    this.#viewport = viewport;
    this.#ratio = ratio;
  }

  /**
   * @param {number} sceneX
   * @param {number} sceneY
   * @param {number} width
   */
  add(sceneX, sceneY, width) {
    const { left, top, scale } = this.#viewport;
    const x = (this.#tipX = (sceneX - left) * scale * this.#ratio);
    const y = (this.#tipY = (sceneY - top) * scale * this.#ratio);
    if (Number.isNaN(this.#x)) {
      this.#x = this.#pathX = x;
      this.#y = this.#pathY = y;
      this.#width = width;
      this.#begin();
      this.#context.lineTo(x + 0.01, y); // shows as a dot until the line goes on
      return this;
    }
    const dx = x - this.#x;
    const dy = y - this.#y;
    const length = Math.sqrt(dx * dx + dy * dy);
    if (length < MIN_STEP * this.#ratio) {
      if (!this.#length) this.#width = Math.max(this.#width, width);
      return this;
    }
    this.#width += (width - this.#width) / 2;
    if (Math.abs(this.#width - this.#pathWidth) > WIDTH_STEP) this.flush();
    this.#bend(dx, dy, length);
    this.#x = x;
    this.#y = y;
    this.#dx = dx;
    this.#dy = dy;
    this.#length = length;
    return this;
  }

  /**
   * Takes the path round the newest point, and along the step that leaves it.
   * @param {number} dx
   * @param {number} dy
   * @param {number} length
   */
  #bend(dx, dy, length) {
    const context = this.#context;
    const share = Math.min(0.5, (MAX_ROUNDING * this.#ratio) / length);
    const smooth = dx * this.#dx + dy * this.#dy > CORNER_COSINE * length * this.#length;
    if (smooth) context.quadraticCurveTo(this.#x, this.#y, this.#x + dx * share, this.#y + dy * share);
    else context.lineTo(this.#x, this.#y);
    this.#pathX = this.#x + dx * (1 - share);
    this.#pathY = this.#y + dy * (1 - share);
    if (!smooth || share < 0.5) context.lineTo(this.#pathX, this.#pathY);
  }

  #begin() {
    this.#pathWidth = this.#width;
    this.#context.lineWidth = this.#width * this.#ratio;
    this.#context.beginPath();
    this.#context.moveTo(this.#pathX, this.#pathY);
  }

  /** Paints the line as far as it is known. */
  flush() {
    this.#context.stroke();
    this.#begin();
  }

  /** Paints the rest of the line. One that never left its first point is a bold dot. */
  end() {
    if (this.#length) this.#context.lineTo(this.#x, this.#y);
    else this.#context.lineWidth = Math.max(this.#width, PEN_WIDTH) * 1.6 * this.#ratio;
    this.#context.lineTo(this.#tipX, this.#tipY);
    this.#context.stroke();
  }
}

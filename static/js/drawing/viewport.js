/** Which part of the unbounded scene the stage shows. */

import { clamp, contains, longestSide } from "./geometry.js";

/** @import { Box, Point } from "./types" */

/** A new scene's stage is this many units wide on every screen, so coordinates do not depend on the screen. */
const DEFAULT_WIDTH = 1200;
/** The margin around fitted ink, in CSS pixels. It leaves room for tags. */
const MARGIN = 44;
const ZOOM_RANGE = 32;

export class Viewport {
  /** The scene point at the stage's top left corner. */
  left = 0;
  top = 0;
  /** CSS pixels per scene unit. */
  scale = 1;
  /** The stage, in CSS pixels. */
  width = 1;
  height = 1;
  #fittedScale = 1;

  /** @returns {Box} */
  get box() {
    return [this.left, this.top, this.left + this.width / this.scale, this.top + this.height / this.scale];
  }

  /** @param {Point} point on the stage */
  toScene({ x, y }) {
    return { x: this.left + x / this.scale, y: this.top + y / this.scale };
  }

  /**
   * @param {Box} box in the scene
   * @returns {Box}
   */
  toStage(box) {
    return /** @type {Box} */ (box.map((value, i) => (value - (i % 2 ? this.top : this.left)) * this.scale));
  }

  /** @param {number | null} sceneWidth */
  home(sceneWidth) {
    this.left = this.top = 0;
    this.scale = this.#fittedScale = this.width / (sceneWidth || DEFAULT_WIDTH);
  }

  /** @param {Box} box */
  fit(box) {
    const [left, top, right, bottom] = box;
    const usable = (/** @type {number} */ length) => Math.max(length - 2 * MARGIN, length / 2);
    const scale = Math.min(usable(this.width) / (right - left), usable(this.height) / (bottom - top));
    if (longestSide(box) > 0 && Number.isFinite(scale)) this.scale = this.#fittedScale = scale;
    this.left = (left + right - this.width / this.scale) / 2;
    this.top = (top + bottom - this.height / this.scale) / 2;
  }

  /**
   * The same width of the scene stays in view, and so does the ink if it all was.
   * @param {number} width
   * @param {number} height
   * @param {Box | null} ink
   */
  resize(width, height, ink) {
    const allShown = ink && contains(this.box, ink);
    this.scale *= width / this.width;
    this.#fittedScale *= width / this.width;
    this.width = width;
    this.height = height;
    if (allShown && !contains(this.box, ink)) this.fit(ink);
  }

  /**
   * @param {number} dx CSS pixels that the scene moves to the right
   * @param {number} dy
   */
  pan(dx, dy) {
    this.left -= dx / this.scale;
    this.top -= dy / this.scale;
  }

  /**
   * @param {number} factor
   * @param {Point} centre the point of the stage that stays put
   */
  zoom(factor, centre = { x: this.width / 2, y: this.height / 2 }) {
    const fixed = this.toScene(centre);
    this.scale = clamp(this.scale * factor, this.#fittedScale / ZOOM_RANGE, this.#fittedScale * ZOOM_RANGE);
    this.left = fixed.x - centre.x / this.scale;
    this.top = fixed.y - centre.y / this.scale;
  }

  copy() {
    return Object.assign(new Viewport(), this);
  }

  /** @param {Viewport} other */
  equals(other) {
    return this.scale === other.scale && this.box.every((value, i) => value === other.box[i]);
  }
}

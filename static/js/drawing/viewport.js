/** Which part of the unbounded scene the stage shows. */

import { clamp, contains, longestSide } from "./geometry.js";

/** @import { Box, Point } from "./types" */

/** A new scene's stage is this many units wide on every screen, so coordinates do not depend on the screen. */
export const DEFAULT_WIDTH = 1200;
/** The margin around fitted ink, in CSS pixels. */
const MARGIN = 24;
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
  /** How far the floating controls reach in from each edge, in CSS pixels. @type {Box} */
  covered = [0, 0, 0, 0];
  #fittedScale = 1;
  /**
   * The view as it was last chosen, and the ink then. Every later size of the stage is worked out from it, so a size
   * that comes back brings its view back.
   * @type {{view: Viewport, fittedScale: number, ink: Box | null} | null}
   */
  #chosen = null;

  /** @returns {Box} */
  get box() {
    return [this.left, this.top, this.left + this.width / this.scale, this.top + this.height / this.scale];
  }

  /** The part of the stage that no control covers, in CSS pixels. @returns {Box} */
  get clear() {
    const [left, top, right, bottom] = this.covered;
    return [left, top, this.width - right, this.height - bottom];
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
    this.#chosen = null;
    this.left = this.top = 0;
    this.scale = this.#fittedScale = this.width / (sceneWidth || DEFAULT_WIDTH);
  }

  /**
   * @param {Box} box
   * @param {number} maxScale
   */
  fit(box, maxScale = Infinity) {
    const [left, top, right, bottom] = box;
    const { clear } = this;
    const usable = (/** @type {number} */ length) => Math.max(length - 2 * MARGIN, length / 2, 1);
    const [width, height] = [usable(clear[2] - clear[0]), usable(clear[3] - clear[1])];
    const scale = Math.min(width / (right - left), height / (bottom - top), maxScale);
    if (longestSide(box) > 0 && Number.isFinite(scale)) this.scale = this.#fittedScale = scale;
    this.left = (left + right - (clear[0] + clear[2]) / this.scale) / 2;
    this.top = (top + bottom - (clear[1] + clear[3]) / this.scale) / 2;
    this.#chosen = null;
  }

  /**
   * The same width of the scene stays in view, and so does the ink if it all was.
   * @param {number} width
   * @param {number} height
   * @param {Box | null} ink
   */
  resize(width, height, ink) {
    if (width === this.width && height === this.height) return;
    const chosen = this.#chosen ?? { view: this.copy(), fittedScale: this.#fittedScale, ink };
    const { view } = chosen;
    const drawnSince = String(ink) !== String(chosen.ink);
    const allShown = ink && (contains(view.box, ink) || (drawnSince && contains(this.box, ink)));
    const factor = width / view.width;
    Object.assign(this, { left: view.left, top: view.top, scale: view.scale * factor, width, height });
    this.#fittedScale = chosen.fittedScale * factor;
    if (allShown) {
      // Ink that was drawn under a control may stay there, but a new width must not put it there.
      const shown = factor === 1 ? contains(this.box, ink) : contains(this.clear, this.toStage(ink));
      if (!shown) this.fit(ink, this.scale);
    }
    this.#chosen = chosen;
  }

  /**
   * @param {number} dx CSS pixels that the scene moves to the right
   * @param {number} dy
   */
  pan(dx, dy) {
    this.#chosen = null;
    this.left -= dx / this.scale;
    this.top -= dy / this.scale;
  }

  /**
   * @param {number} factor
   * @param {Point} centre the point of the stage that stays put
   */
  zoom(factor, centre = { x: this.width / 2, y: this.height / 2 }) {
    this.#chosen = null;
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

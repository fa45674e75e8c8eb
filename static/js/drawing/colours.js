/** An object keeps one colour until its label is confirmed, and then turns to ink. One without a tag is always ink. */

import { showsObjects } from "./rules.js";

/** @import { SceneObject } from "./types" */
/** @import { Editor } from "./editor.js" */

const HUES = 6;

export class Palette {
  /** Each object's hue, by its first stroke. @type {Map<string, number>} */
  #hues = new Map();
  /** The values of the CSS variables, which are slow to read. @type {Map<string, string>} */
  #values = new Map();
  #root;
  #editor;

  /**
   * @param {HTMLElement} root
   * @param {Editor} editor
   */
  constructor(root, editor) {
    this.#root = root;
    this.#editor = editor;
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
      this.#values.clear();
      editor.changed();
    });
  }

  /** Gives each new object the hue that is least in use. @param {SceneObject[]} objects */
  assign(objects) {
    const firsts = objects.filter((object) => object.label === null).map((object) => object.strokes[0].id);
    const uses = Array.from({ length: HUES }, (_, hue) => firsts.filter((id) => this.#hues.get(id) === hue).length);
    for (const id of firsts.filter((first) => !this.#hues.has(first))) {
      const hue = uses.indexOf(Math.min(...uses));
      this.#hues.set(id, hue);
      uses[hue]++;
    }
  }

  /** The name of an object's colour, which is both a CSS variable and a class. @param {SceneObject} object */
  nameOf(object) {
    if (object.label !== null || !showsObjects(this.#editor.rules)) return "ink";
    return `hue-${this.#hues.get(object.strokes[0].id) ?? 0}`;
  }

  /** @param {string} name */
  value(name) {
    const value = this.#values.get(name) ?? getComputedStyle(this.#root).getPropertyValue(`--${name}`);
    this.#values.set(name, value);
    return value;
  }
}

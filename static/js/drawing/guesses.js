/** The guesses for a confirmed object. `labels` messages leave such objects out, so a worker is asked. */

import { canLabel } from "./rules.js";

/** @import { Guess, Prediction, SceneObject } from "./types" */
/** @import { Editor } from "./editor.js" */

/**
 * A ranking's guesses, marked where a second look may still overturn them.
 * @param {Pick<Prediction, "ranking" | "look"> | null} ranked
 * @returns {Guess[]}
 */
export function guessesOf(ranked) {
  if (ranked?.look !== "first") return ranked?.ranking ?? [];
  return ranked.ranking.map((guess) => ({ ...guess, provisional: true }));
}

export class ConfirmedGuesses {
  #editor;
  /** The rankings that hold for `#version` of the scene, by each object's first stroke. @type {Map<string, Guess[]>} */
  #rankings = new Map();
  #version = -1;
  #asking = false;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
  }

  /** Any change to the scene outdates them all, since every object is context for the others. */
  get #current() {
    const { version } = this.#editor.scene;
    if (version !== this.#version) [this.#version, this.#rankings] = [version, new Map()];
    return this.#rankings;
  }

  /** @param {SceneObject} object */
  of(object) {
    return this.#current.get(object.strokes[0].id) ?? [];
  }

  /**
   * @param {SceneObject} object
   * @param {Guess[]} ranking one that holds for the scene as it is now
   */
  keep(object, ranking) {
    if (ranking.length) this.#current.set(object.strokes[0].id, ranking);
  }

  /** Asks about the selected object if that is needed, with one question on its way at a time. */
  async refresh() {
    const editor = this.#editor;
    const { rules, sync } = editor;
    if (!rules.live_labels || !canLabel(rules) || editor.locked) return;
    const rankings = this.#current;
    // A question that got no answer is asked again when labels return.
    if (!editor.labelsAvailable) return rankings.forEach((ranking, id) => ranking.length || rankings.delete(id));
    const stroke = sync.labelsCurrent && editor.active?.label && editor.active.strokes[0].id;
    if (this.#asking || !stroke || rankings.has(stroke)) return;
    this.#asking = true;
    rankings.set(stroke, []);
    const answer = await sync.ask({ type: "guess", stroke });
    this.#asking = false;
    if (answer) rankings.set(stroke, guessesOf(answer));
    editor.changed();
  }
}

/** "Why this label?": what moved the active object's label, kept up to date while it is open. */

import { fill, find, make, write } from "./dom.js";

/** @import { Reason } from "./types" */
/** @import { Stage } from "./stage.js" */

/** A change in log-odds, as the factor by which the odds rose or fell. @param {number} effect */
function factor(effect) {
  return `×${Math.exp(effect).toLocaleString("en", { maximumSignificantDigits: 2 })}`;
}

export class Reasons {
  details = find("why", HTMLDetailsElement);
  #stage;
  /** What the reasons on show are about, and the state of the scene they were asked in. */
  #subject = "";
  /** @type {unknown} */
  #things = null;
  #asking = false;

  /** @param {Stage} stage */
  constructor(stage) {
    this.#stage = stage;
    this.details.addEventListener("toggle", () => stage.editor.changed());
  }

  async render() {
    const { editor } = this.#stage;
    const { active } = editor;
    const label = active?.label ?? active?.ranked?.ranking[0]?.label;
    this.details.hidden = !active || !label || !editor.rules.live_labels || Boolean(editor.rules.prompt);
    if (!active || this.details.hidden || !this.details.open) return;
    const stroke = active.strokes[0].id;
    const subject = `${stroke} ${label} ${editor.live}`;
    if (subject !== this.#subject) {
      this.#subject = subject;
      this.#things = null;
      this.#show([], editor.live ? "Asking…" : "Reasons return when labels do.");
    }
    if (this.#asking || this.#things === editor.scene.things || !editor.live || !editor.link.labelsCurrent) return;
    this.#things = editor.scene.things;
    this.#asking = true;
    const answer = await editor.link.ask({ type: "explain", stroke, label });
    this.#asking = false;
    editor.changed();
    if (subject !== this.#subject) return;
    if (!answer) this.#show([], "No answer came. The next change asks again.");
    else if (!answer.reasons.length) this.#show([], `Nothing around it moved “${label}”: its shape decides.`);
    else this.#show(answer.reasons, `What raised or lowered the odds of “${label}”:`);
  }

  /**
   * @param {Reason[]} reasons
   * @param {string} summary
   */
  #show(reasons, summary) {
    write(find("why-summary", HTMLElement), summary);
    this.#point(null);
    const create = () => make("li", {}, make("span"), " ", make("span"));
    fill(find("reasons", HTMLElement), reasons, create, (row, { text, effect, strokes }) => {
      write(row.children[0], text);
      write(row.children[1], factor(effect));
      row.children[1].className = `badge ${effect < 0 ? "warning" : "success"}`;
      row.onpointerenter = () => this.#point(strokes[0] ?? null);
      row.onpointerleave = () => this.#point(null);
    });
  }

  /** @param {string | null} stroke */
  #point(stroke) {
    if (this.#stage.pointedAt === stroke) return;
    this.#stage.pointedAt = stroke;
    this.#stage.editor.changed();
  }
}

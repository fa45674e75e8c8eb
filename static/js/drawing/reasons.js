/** "Why this label?": what moved the active object's label, kept up to date while it is open. */

import { createElement, findPart, renderList, setText } from "./dom.js";

/** @import { Reason } from "./types" */
/** @import { Stage } from "./stage.js" */

/** A change in log-odds, as the factor by which the odds rose or fell. @param {number} effect */
function oddsFactor(effect) {
  return `×${Math.exp(effect).toLocaleString("en", { maximumSignificantDigits: 2 })}`;
}

export class Reasons {
  details;
  #stage;
  /** The stroke and label that the reasons are about. `#objects` is the scene as it was when they were asked for. */
  #subject = "";
  /** @type {unknown} */
  #objects = null;
  #asking = false;

  /** @param {Stage} stage */
  constructor(stage) {
    this.#stage = stage;
    this.details = findPart(stage.root, "why", HTMLDetailsElement);
    this.details.addEventListener("toggle", () => stage.editor.changed());
  }

  async render() {
    const { editor } = this.#stage;
    const { active } = editor;
    const label = active?.label ?? active?.prediction?.ranking[0]?.label;
    this.details.hidden = !active || !label || !editor.rules.live_labels || Boolean(editor.rules.prompt);
    if (!active || this.details.hidden || !this.details.open) return;
    const stroke = active.strokes[0].id;
    const subject = `${stroke} ${label} ${editor.labelsAvailable}`;
    if (subject !== this.#subject) {
      this.#subject = subject;
      this.#objects = null;
      this.#show([], editor.labelsAvailable ? "Asking…" : "Reasons return when labels do.");
    }
    if (this.#asking || this.#objects === editor.scene.objects) return;
    if (!editor.labelsAvailable || !editor.sync.labelsCurrent) return;
    this.#objects = editor.scene.objects;
    this.#asking = true;
    const answer = await editor.sync.ask({ type: "explain", stroke, label });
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
    setText(findPart(this.details, "why-summary", HTMLElement), summary);
    this.#highlight(null);
    const create = () => createElement("li", {}, createElement("span"), " ", createElement("span"));
    renderList(findPart(this.details, "reasons", HTMLElement), reasons, create, (row, { text, effect, strokes }) => {
      setText(row.children[0], text);
      setText(row.children[1], oddsFactor(effect));
      row.children[1].className = `badge ${effect < 0 ? "warning" : "success"}`;
      row.onpointerenter = () => this.#highlight(strokes[0] ?? null);
      row.onpointerleave = () => this.#highlight(null);
    });
  }

  /** @param {string | null} stroke */
  #highlight(stroke) {
    if (this.#stage.highlighted === stroke) return;
    this.#stage.highlighted = stroke;
    this.#stage.editor.changed();
  }
}

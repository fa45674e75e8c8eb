/** "Why this label?": what moved the active object's label, kept up to date while it is open. */

import { createElement, findPart, patch, renderList, setText } from "./dom.js";

/** @import { Reason } from "./types" */
/** @import { Stage } from "./stage.js" */

export class Reasons {
  open = false;
  #element;
  #stage;
  /** The stroke and label that the reasons are about. `#objects` is the scene as it was when they were asked for. */
  #subject = "";
  /** @type {unknown} */
  #objects = null;
  #asking = false;

  /** @param {Stage} stage */
  constructor(stage) {
    this.#stage = stage;
    this.#element = findPart(stage.root, "why", HTMLElement);
  }

  async render() {
    const { editor } = this.#stage;
    const { active } = editor;
    const label = active?.label ?? editor.guesses[0]?.label;
    const possible = Boolean(label) && editor.rules.live_labels && !editor.rules.prompt && !editor.locked;
    patch(findPart(this.#stage.root, "why-button", HTMLElement), { hidden: !possible });
    patch(this.#element, { hidden: !possible || !this.open });
    if (!active || this.#element.hidden) return this.#highlight(null);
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
    else this.#show(answer.reasons, `Why “${label}”?`);
  }

  /**
   * @param {Reason[]} reasons
   * @param {string} summary
   */
  #show(reasons, summary) {
    setText(findPart(this.#element, "why-summary", HTMLElement), summary);
    this.#highlight(null);
    const create = () => createElement("li");
    renderList(findPart(this.#element, "reasons", HTMLElement), reasons, create, (row, { text, strokes }) => {
      setText(row, text);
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

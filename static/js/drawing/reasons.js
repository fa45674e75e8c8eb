/** "Why this label?": what moved the active object's label, kept up to date while it is open. */

import { createElement, findPart, patch, renderList, setText } from "./dom.js";
import { canLabel } from "./rules.js";
import { inEnglish, say } from "./text.js";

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
    const possible = Boolean(label) && editor.rules.live_labels && canLabel(editor.rules) && !editor.locked;
    patch(findPart(this.#stage.root, "why-button", HTMLElement), { hidden: !possible });
    patch(this.#element, { hidden: !possible || !this.open });
    if (!active || this.#element.hidden) return this.#highlight(null);
    const stroke = active.strokes[0].id;
    const subject = `${stroke} ${label} ${editor.labelsAvailable}`;
    if (subject !== this.#subject) {
      this.#subject = subject;
      this.#objects = null;
      this.#show([], say(editor.labelsAvailable ? "asking" : "reasons_paused"));
    }
    if (this.#asking || this.#objects === editor.scene.objects) return;
    if (!editor.labelsAvailable || !editor.sync.labelsCurrent) return;
    this.#objects = editor.scene.objects;
    this.#asking = true;
    const answer = await editor.sync.ask({ type: "explain", stroke, label });
    this.#asking = false;
    editor.changed();
    if (subject !== this.#subject) return;
    if (!answer) return this.#show([], say("no_answer"));
    const name = editor.nameOf(label);
    this.#show(this.#worded(answer.reasons, name), say(answer.reasons.length ? "why" : "no_reasons", { label: name }));
  }

  /**
   * The server's sentences are English, and use the categories' own names. Elsewhere, plainer ones stand in for them.
   * @param {Reason[]} reasons the shape's comes first
   * @param {string} label
   */
  #worded(reasons, label) {
    const { editor } = this.#stage;
    if (inEnglish() && !Object.keys(editor.rules.display_names).length) return reasons;
    return reasons.map((reason, index) => {
      const neighbour = editor.scene.objectOf(reason.strokes[0] ?? null);
      const key = `${neighbour ? "neighbour" : index ? "scene" : "shape"}_${reason.effect > 0 ? "for" : "against"}`;
      const other = neighbour?.label ?? neighbour?.prediction?.ranking[0]?.label ?? "";
      return { ...reason, text: say(key, { label, other: editor.nameOf(other) }) };
    });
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

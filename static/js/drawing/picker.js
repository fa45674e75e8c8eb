/** The dialog that searches the vocabulary. Its order is alphabetical, whatever the model predicts. */

import { createElement, findPart, renderList, setText } from "./dom.js";
import { asLabel, search } from "./search.js";
import { say } from "./text.js";

/** @import { Editor } from "./editor.js" */
/** @import { Entry } from "./search.js" */
/** @typedef {{label: string, name: string, word: string, kind: string}} Option */

export class Picker {
  #dialog;
  #input;
  #list;
  #noMatch;
  #editor;
  #synonyms;
  /** @type {Entry[]} */
  #entries = [];
  /** @type {Option[]} */
  #options = [];
  #index = -1;

  /**
   * @param {HTMLElement} root
   * @param {Editor} editor
   * @param {Record<string, string[]>} synonyms
   */
  constructor(root, editor, synonyms) {
    this.#dialog = findPart(root, "picker", HTMLDialogElement);
    this.#input = findPart(root, "picker-query", HTMLInputElement);
    this.#list = findPart(root, "picker-options", HTMLElement);
    this.#noMatch = findPart(root, "picker-no-match", HTMLElement);
    this.#editor = editor;
    this.#synonyms = new Map(Object.entries(synonyms));
    this.#input.addEventListener("input", () => this.#filter());
    this.#input.addEventListener("keydown", (event) => {
      if (event.isComposing) return;
      const count = this.#options.length;
      if (event.key === "Enter") this.#choose(this.#options[this.#index]);
      else if (event.key === "ArrowDown") this.#highlight(Math.min(this.#index + 1, count - 1));
      else if (event.key === "ArrowUp") this.#highlight((this.#index > 0 ? this.#index : count) - 1);
      else return;
      event.preventDefault();
    });
    this.#list.addEventListener("click", ({ target }) => {
      this.#choose(
        this.#options[[...this.#list.children].findIndex((row) => row.contains(/** @type {Node} */ (target)))],
      );
    });
  }

  open() {
    const editor = this.#editor;
    const { compare } = new Intl.Collator(this.#dialog.closest("[lang]")?.getAttribute("lang") ?? undefined);
    // Words that were typed for other objects are listed too, so that they are spelt alike.
    this.#entries = [...new Set([...editor.rules.vocabulary, ...editor.scene.labels.values()])]
      .map((label) => ({ label, name: editor.nameOf(label), words: this.#synonyms.get(label) ?? [] }))
      .sort((a, b) => compare(a.name, b.name));
    this.#input.value = "";
    this.#dialog.showModal();
    this.#filter();
  }

  #filter() {
    const typed = asLabel(this.#input.value);
    /** @type {Option[]} */
    const options = (this.#options = search(this.#entries, typed));
    if (
      typed &&
      this.#editor.rules.own_labels &&
      !options.some(({ label, name }) => [label, asLabel(name)].includes(typed))
    ) {
      // A display name is its category, even where that is not on offer.
      const [label] = Object.entries(this.#editor.rules.display_names).find(([, name]) => asLabel(name) === typed) ?? [];
      options.push({ label: label ?? typed, name: say("own_word", { label: typed }), word: "", kind: "own" });
    }
    const create = () =>
      createElement("li", { role: "option" }, createElement("span"), createElement("small", { ariaHidden: "true" }));
    renderList(this.#list, options, create, (row, { name, word, kind }, index) => {
      row.id = `${this.#list.id}-${index}`;
      row.classList.toggle("own", kind === "own");
      setText(row.children[0], name);
      setText(row.children[1], word && say("found_as", { word }));
    });
    this.#list.scrollTop = 0;
    this.#list.hidden = !options.length;
    this.#input.ariaExpanded = String(options.length > 0);
    setText(this.#noMatch, options.length ? "" : say("no_match"));
    // Enter never takes a weak match, such as "snowman" for "man".
    this.#highlight(typed ? options.findIndex(({ kind }) => kind !== "weak") : -1);
  }

  /** @param {number} index */
  #highlight(index) {
    this.#index = index;
    [...this.#list.children].forEach((option, i) => (option.ariaSelected = String(i === index)));
    const option = this.#list.children[index];
    this.#input.setAttribute("aria-activedescendant", option?.id ?? "");
    option?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Option} [option] */
  #choose(option) {
    if (!option) return;
    this.#dialog.close();
    this.#editor.label(option.label, option.kind === "own" ? "own" : "search");
  }
}

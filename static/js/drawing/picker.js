/** The dialog that searches the vocabulary. Its order is alphabetical, whatever the model predicts. */

import { createElement, findPart, renderList, setText } from "./dom.js";
import { search } from "./search.js";

/** @import { Editor } from "./editor.js" */

export class Picker {
  #dialog;
  #input;
  #list;
  #noMatch;
  #editor;
  /** @type {string[]} */
  #names = [];
  #index = -1;

  /**
   * @param {HTMLElement} root
   * @param {Editor} editor
   */
  constructor(root, editor) {
    this.#dialog = findPart(root, "picker", HTMLDialogElement);
    this.#input = findPart(root, "picker-query", HTMLInputElement);
    this.#list = findPart(root, "picker-options", HTMLElement);
    this.#noMatch = findPart(root, "picker-no-match", HTMLElement);
    this.#editor = editor;
    this.#input.addEventListener("input", () => this.#filter());
    this.#input.addEventListener("keydown", (event) => {
      if (event.isComposing) return;
      if (event.key === "Enter") this.#choose(this.#names[this.#index]);
      else if (event.key === "ArrowDown") this.#highlight(Math.min(this.#index + 1, this.#names.length - 1));
      else if (event.key === "ArrowUp") this.#highlight(Math.max(this.#index - 1, 0));
      else return;
      event.preventDefault();
    });
    this.#list.addEventListener("click", ({ target }) => {
      this.#choose(this.#names[[...this.#list.children].indexOf(/** @type {Element} */ (target))]);
    });
  }

  open() {
    this.#input.value = "";
    this.#dialog.showModal();
    this.#filter();
  }

  #filter() {
    this.#names = search(this.#editor.rules.vocabulary, this.#input.value);
    const create = () => createElement("li", { role: "option" });
    renderList(this.#list, this.#names, create, (option, name, index) => {
      option.id = `${this.#list.id}-${index}`;
      setText(option, name);
    });
    this.#list.scrollTop = 0;
    this.#list.hidden = !this.#names.length;
    this.#input.ariaExpanded = String(this.#names.length > 0);
    setText(this.#noMatch, this.#names.length ? "" : "No label has that name. Try a shorter or simpler word.");
    this.#highlight(this.#input.value.trim() ? 0 : -1);
  }

  /** @param {number} index */
  #highlight(index) {
    this.#index = index;
    [...this.#list.children].forEach((option, i) => (option.ariaSelected = String(i === index)));
    const option = this.#list.children[index];
    this.#input.setAttribute("aria-activedescendant", option?.id ?? "");
    option?.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} [name] */
  #choose(name) {
    if (name === undefined) return;
    this.#dialog.close();
    this.#editor.label(name, "search");
  }
}

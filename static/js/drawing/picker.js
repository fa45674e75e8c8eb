/** The dialog that searches the vocabulary. Its order is alphabetical, and owes nothing to the model. */

import { renderList, find, createElement, setText } from "./dom.js";

/** @import { Editor } from "./editor.js" */

/** @param {string} text */
const normalise = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[\s_-]+/g, " ")
    .trim()
    .toLowerCase();

/**
 * The exact name, then names that begin with the query, then those with a word that does, then the rest that hold it.
 * @param {string[]} vocabulary
 * @param {string} typed
 */
function search(vocabulary, typed) {
  const query = normalise(typed);
  const rank = (/** @type {string} */ name) =>
    [name === query, name.startsWith(query), name.includes(` ${query}`), name.includes(query)].indexOf(true);
  const ranks = vocabulary.map((name) => rank(normalise(name)));
  return [0, 1, 2, 3].flatMap((wanted) => vocabulary.filter((_, i) => ranks[i] === wanted));
}

export class Picker {
  #dialog = find("picker", HTMLDialogElement);
  #input = find("picker-query", HTMLInputElement);
  #list = find("picker-options", HTMLElement);
  #editor;
  /** @type {string[]} */
  #names = [];
  #index = -1;

  /** @param {Editor} editor */
  constructor(editor) {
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
      option.id = `picker-option-${index}`;
      setText(option, name);
    });
    this.#list.scrollTop = 0;
    this.#list.hidden = !this.#names.length;
    this.#input.ariaExpanded = String(this.#names.length > 0);
    setText(
      find("picker-none", HTMLElement),
      this.#names.length ? "" : "No label has that name. Try a shorter or simpler word.",
    );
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

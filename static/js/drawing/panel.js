/** What floats over the drawing: the hint, the active object's labels, and whether all is saved. */

import { createElement, findPart, patch, renderList, setText } from "./dom.js";
import { hintFor, saveStatus } from "./hints.js";
import { canLabel } from "./rules.js";
import { caption } from "./tags.js";
import { percent, say } from "./text.js";

/** @import { Guess } from "./types" */
/** @import { Stage } from "./stage.js" */

const guessParts = () => [
  createElement("span", { className: "name" }),
  " ",
  createElement("span", { className: "probability" }),
];
const guessItem = () => createElement("li", { className: "guess" }, ...guessParts());
const guessButton = () =>
  createElement("button", { className: "guess" }, createElement("kbd", { ariaHidden: "true" }), ...guessParts());

/** @param {Stage} stage */
export function holdGuessesWhileChoosing({ root, editor }) {
  const list = findPart(root, "guesses", HTMLElement);
  for (const type of ["pointerenter", "focusin"]) list.addEventListener(type, () => editor.setChoosing(true));
  list.addEventListener("pointerleave", () => editor.setChoosing(false));
  list.addEventListener("focusout", ({ relatedTarget }) => {
    if (!list.contains(/** @type {Node | null} */ (relatedTarget))) editor.setChoosing(false);
  });
}

/** @param {Stage} stage */
function showGuesses({ root, editor }) {
  const part = (/** @type {string} */ name) => findPart(root, name, HTMLElement);
  // No second look follows for an object that has been given its label.
  const pending = canLabel(editor.rules) && editor.active?.label ? "" : "…";
  /** @type {(row: HTMLElement, guess: Guess) => void} */
  const updateGuess = (row, { label, probability, provisional }) => {
    const [name, percentage] = row.querySelectorAll("span");
    setText(name, editor.nameOf(label));
    setText(percentage, provisional ? pending : percent(probability));
    row.style.setProperty("--share", String(provisional ? 0 : probability));
  };
  renderList(part("suggestions"), editor.suggestion?.ranking ?? [], guessItem, updateGuess);
  const { guesses, locked } = editor;
  const pickable = canLabel(editor.rules);
  const murmur = part("prompt-guesses");
  if (!pickable) murmur.dataset.lead = say(editor.unsure ? "perhaps" : "looks_like");
  renderList(murmur, pickable ? [] : guesses.slice(0, 3), guessItem, updateGuess);
  renderList(part("guesses"), pickable && !locked ? guesses : [], guessButton, (button, guess, index) => {
    updateGuess(button, guess);
    setText(button.children[0], String(index + 1));
    button.ariaPressed = String(guess.label === editor.active?.label);
    button.onclick = () => editor.label(guess.label, "click");
  });
}

/** @param {Stage} stage */
export function showPanel(stage) {
  const { root, editor, palette } = stage;
  const part = (/** @type {string} */ name) => findPart(root, name, HTMLElement);
  const { rules, active } = editor;
  const live = rules.live_labels && editor.labelsAvailable ? "live" : "";
  setText(part("hint"), hintFor(editor));
  patch(part("choices"), {
    className: `choices ${active ? palette.nameOf(active) : ""} ${live}`,
    hidden: !active || editor.locked || !canLabel(rules),
  });
  patch(part("next"), { hidden: !editor.addingToActive });
  showGuesses(stage);
  patch(findPart(root, "auto-grouping", HTMLInputElement), { disabled: editor.locked });
  const closed = editor.sync.state === "forbidden";
  patch(part("deleted"), { hidden: !closed || editor.closedReason !== "deleted" });
  patch(part("signed-out"), { hidden: !closed || editor.closedReason === "deleted" });
  root.dataset.labels = editor.sync.labelsCurrent ? "current" : "behind";
}

/** Called at once and not with the next frame, so that "Saved" is never untrue. @param {Stage} stage */
export function showSaveStatus({ root, editor }) {
  const part = (/** @type {string} */ name) => findPart(root, name, HTMLElement);
  const { sync, rules, active } = editor;
  const [state, text] = saveStatus(editor);
  const { dataset } = root;
  setText(part("save-status"), text);
  part("paused").hidden = !(rules.live_labels && sync.labelsPaused && sync.state === "open");
  dataset.save = state;
  if (!sync.labelsCurrent) dataset.labels = "behind";

  // Screen readers hear of trouble and of each new best label, but not of every stroke being saved.
  const guess = () => (editor.unsure ? say("not_sure") : editor.nameOf(editor.guesses[0]?.label ?? ""));
  const best = () => (canLabel(rules) ? active && caption(editor, active).name : guess());
  const spoken = state === "unsaved" ? say("not_saved_yet") : sync.labelsCurrent && best();
  if (spoken) setText(part("announcement"), spoken);
}

/** The panel beside the drawing: the active object's labels, the scene's objects, and whether all is saved. */

import { createElement, findPart, patch, renderList, setText } from "./dom.js";
import { caption, listTags } from "./tags.js";
import { percent, pluralise } from "./text.js";

/** @import { Guess } from "./types" */
/** @import { Editor } from "./editor.js" */
/** @import { Stage } from "./stage.js" */

/** @type {(editor: Editor) => [heading: string, hint: string]} */
function headingAndHint(editor) {
  const { active, rules, suggestion, scene } = editor;
  if (editor.sync.state === "forbidden") return ["Closed", "This page can no longer change the scene."];
  if (editor.locked && !editor.finished) return [rules.prompt || "Please wait", "Submitting…"];
  if (rules.prompt)
    return [rules.prompt, editor.finished ? "This drawing is finished." : "Draw only this, with nothing around it."];
  if (suggestion) {
    if (suggestion.ranking === null) return ["What belongs here?", "Suggestions return when labels do."];
    return ["What belongs here?", suggestion.ranking ? "These would fit the place you marked." : "Asking…"];
  }
  if (editor.tool === "suggest") return ["What belongs here?", "Tap an empty place, or drag a box over one."];
  if (editor.tool === "lasso") return ["Split or merge", "Draw a loop. The strokes inside it become one object."];
  if (editor.finished) return [active?.label ?? "Finished", "This scene can no longer be changed."];
  if (!active) {
    const heading = scene.objects.length ? "Draw the next object" : "Draw something";
    if (editor.autoGrouping) return [heading, "Just draw. Strokes are grouped into objects as you go."];
    return [heading, "Draw one object, then label it or press Next object."];
  }
  if (active.label !== null) {
    return [
      active.label,
      active.key === editor.target ? "New strokes join this object." : "Confirmed. Draw the next object.",
    ];
  }
  if (!editor.guesses.length) {
    const expected = rules.live_labels && editor.labelsAvailable;
    return ["What is it?", expected ? "Looking…" : "When it is drawn, choose its label."];
  }
  const { shapeOnly } = caption(editor, active);
  return ["What is it?", shapeOnly ? `By its shape alone: ${shapeOnly}.` : "Pick a label, or keep drawing."];
}

const guessParts = () => [
  createElement("span", { className: "name" }),
  " ",
  createElement("span", { className: "probability" }),
];
const guessItem = () => createElement("li", { className: "guess" }, ...guessParts());
const guessButton = () =>
  createElement("button", { className: "guess" }, createElement("kbd", { ariaHidden: "true" }), ...guessParts());

/** @type {(row: HTMLElement, guess: Guess) => void} */
function updateGuess(row, { label, probability }) {
  const [name, percentage] = row.querySelectorAll("span");
  setText(name, label);
  setText(percentage, percent(probability));
  row.style.setProperty("--share", String(probability));
}

/** @param {Stage} stage */
function showGuesses({ root, editor }) {
  const part = (/** @type {string} */ name) => findPart(root, name, HTMLElement);
  renderList(part("suggestions"), editor.suggestion?.ranking ?? [], guessItem, updateGuess);
  const { guesses, locked, rules } = editor;
  patch(part("prompt-guesses"), { hidden: !rules.prompt || !guesses.length });
  renderList(part("prompt-guess-list"), rules.prompt ? guesses : [], guessItem, updateGuess);
  renderList(part("guesses"), locked || rules.prompt ? [] : guesses, guessButton, (button, guess, index) => {
    updateGuess(button, guess);
    setText(button.children[0], String(index + 1));
    button.ariaPressed = String(guess.label === editor.active?.label);
    button.onclick = () => editor.label(guess.label, "click");
  });
}

/** @type {(editor: Editor) => [state: string, text: string]} */
function saveStatus({ sync, scene }) {
  const waiting = `${pluralise(sync.queue.length, "change")} unsaved`;
  if (sync.state === "forbidden")
    return ["unsaved", `${sync.queue.length ? waiting : "Closed"}: you were signed out, or the scene is gone`];
  if (sync.settled && sync.state !== "connecting")
    return ["saved", sync.state === "lost" ? "Saved, but offline" : scene.submitted ? "Submitted" : "Saved"];
  if (!sync.queue.length) return ["saving", "Loading…"]; // on connecting, or after a refused edit
  const warning = sync.memoryOnly.size ? ". Keep this page open" : "";
  if (sync.state === "lost") return ["unsaved", `Offline: ${waiting}${warning}`];
  return sync.retryReason ? ["unsaved", `${waiting}${warning}. ${sync.retryReason}`] : ["saving", "Saving…"];
}

/** @param {Stage} stage */
export function showPanel(stage) {
  const { root, editor, palette } = stage;
  const part = (/** @type {string} */ name) => findPart(root, name, HTMLElement);
  const { rules, active, scene } = editor;
  const [heading, hint] = headingAndHint(editor);
  setText(part("heading"), heading);
  setText(part("hint"), hint);
  patch(part("choices"), {
    className: active ? palette.nameOf(active) : "",
    hidden: !active || editor.locked || Boolean(rules.prompt),
  });
  showGuesses(stage);
  patch(findPart(root, "auto-grouping", HTMLInputElement), { disabled: editor.locked });
  part("inventory").hidden = !scene.objects.length || Boolean(rules.prompt);
  setText(part("object-count"), pluralise(scene.objects.length, "object"));
  listTags(stage, part("objects"));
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
  const best = () => (rules.prompt ? editor.guesses[0]?.label : active && caption(editor, active).name);
  const spoken = state === "unsaved" ? "Your drawing is not saved yet." : sync.labelsCurrent && best();
  if (spoken) setText(part("announcement"), spoken);
}

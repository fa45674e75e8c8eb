/** What stands beside the drawing: the active object's labels, the scene's objects, and whether all is saved. */

import { colourOf } from "./colours.js";
import { count, fill, find, make, patch, percent, write } from "./dom.js";
import { caption, listTags } from "./tags.js";

/** @import { Guess } from "./types" */
/** @import { Editor } from "./editor.js" */

/** @param {string} id */
const element = (id) => find(id, HTMLElement);

/** The active object's best labels, unless they are for ink that has changed while no worker could look. @param {Editor} editor */
export function guessesOf({ active, live, rules }) {
  const outdated = !live && active?.ranked?.strokes.length !== active?.strokes.length;
  return outdated || rules.prompt ? [] : (active?.ranked?.ranking ?? []);
}

/** @type {(editor: Editor) => [heading: string, hint: string]} */
function introduce(editor) {
  const { active, rules, place, scene } = editor;
  if (rules.prompt)
    return [rules.prompt, editor.locked ? "This drawing is finished." : "Draw only this, with nothing around it."];
  if (place) {
    if (place.ranking === null) return ["What belongs here?", "Suggestions return when labels do."];
    return ["What belongs here?", place.ranking ? "These would fit the place you marked." : "Asking…"];
  }
  if (editor.tool === "suggest") return ["What belongs here?", "Tap an empty place, or drag a box over one."];
  if (editor.tool === "lasso") return ["Split or merge", "Draw a loop. The strokes inside it become one object."];
  if (editor.locked) return [active?.label ?? "Finished", "This scene can no longer be changed."];
  if (!active) {
    const heading = scene.things.length ? "Draw the next object" : "Draw something";
    if (editor.automatic) return [heading, "Just draw. Strokes are grouped into objects as you go."];
    return [heading, "Draw one object, then label it or press Next object."];
  }
  if (active.label !== null) {
    return [
      active.label,
      active.key === editor.target ? "New strokes join this object." : "Confirmed. Draw the next object.",
    ];
  }
  const guesses = guessesOf(editor);
  if (!guesses.length)
    return ["What is it?", rules.live_labels && editor.live ? "Looking…" : "When it is drawn, choose its label."];
  const { alone } = caption(editor, active);
  return ["What is it?", alone ? `By its shape alone: ${alone}.` : "Pick a label, or keep drawing."];
}

/** @param {Editor} editor */
function showGuesses(editor) {
  const parts = () => [make("span", { className: "name" }), " ", make("span", { className: "chance" })];
  /** @type {(row: HTMLElement, guess: Guess) => void} */
  const update = (row, { label, probability }) => {
    const [name, chance] = row.querySelectorAll("span");
    write(name, label);
    write(chance, percent(probability));
    row.style.setProperty("--share", String(probability));
  };
  const suggestions = editor.place?.ranking ?? [];
  fill(element("suggestions"), suggestions, () => make("li", { className: "guess" }, ...parts()), update);

  const create = () => make("button", { className: "guess" }, make("kbd", { ariaHidden: "true" }), ...parts());
  fill(element("guesses"), editor.locked ? [] : guessesOf(editor), create, (button, guess, index) => {
    update(button, guess);
    write(button.children[0], String(index + 1));
    button.ariaPressed = String(guess.label === editor.active?.label);
    button.onclick = () => editor.label(guess.label, "click");
  });
}

/** @type {(editor: Editor) => [state: string, text: string]} */
function saving({ link, scene }) {
  const waiting = `${count(link.queue.length, "change")} unsaved`;
  if (link.state === "forbidden")
    return ["unsaved", `${link.queue.length ? waiting : "Closed"}: you were signed out, or the scene is gone`];
  if (!link.queue.length)
    return ["saved", link.state === "lost" ? "Saved, but offline" : scene.submitted ? "Submitted" : "Saved"];
  const warning = link.unkept.size ? ". Keep this page open" : "";
  if (link.state === "lost") return ["unsaved", `Offline: ${waiting}${warning}`];
  return link.trouble ? ["unsaved", `${waiting}${warning}. ${link.trouble}`] : ["saving", "Saving…"];
}

/** @param {Editor} editor */
export function showPanel(editor) {
  const { rules, active, scene } = editor;
  const [heading, hint] = introduce(editor);
  write(element("heading"), heading);
  write(element("hint"), hint);
  patch(element("choices"), {
    className: active ? colourOf(active) : "",
    hidden: !active || editor.locked || Boolean(rules.prompt),
  });
  showGuesses(editor);
  element("inventory").hidden = !scene.things.length || Boolean(rules.prompt);
  write(element("object-count"), count(scene.things.length, "object"));
  listTags(editor, element("objects"));
  element("editor").dataset.labels = editor.link.labelsCurrent ? "current" : "behind";
}

/** Called at once and not with the next frame, so that "Saved" is never untrue. @param {Editor} editor */
export function showSaving(editor) {
  const { link, rules, active } = editor;
  const [state, text] = saving(editor);
  const { dataset } = element("editor");
  write(element("saved"), text);
  element("paused").hidden = !(rules.live_labels && link.labelsPaused && link.state === "open");
  dataset.save = state;
  if (!link.labelsCurrent) dataset.labels = "behind";

  // Screen readers hear of trouble and of each new best label, but not of every stroke being saved.
  const best = active && link.labelsCurrent ? caption(editor, active).name : "";
  const spoken = state === "unsaved" ? "Your drawing is not saved yet." : best;
  if (spoken) write(element("spoken"), spoken);
}

/** What the page says about the next step and about saving. */

import { pluralise } from "./text.js";

/** @import { SceneObject } from "./types" */
/** @import { Editor } from "./editor.js" */

/** @type {(editor: Editor, active: SceneObject) => string} */
function objectHint(editor, active) {
  const { addingToActive, autoGrouping, guesses, rules } = editor;
  if (active.label !== null) {
    if (addingToActive) return `New strokes join “${active.label}” until you press Next object.`;
    return `Labelled “${active.label}”.${editor.whyCannotDraw ? "" : " Draw the next object."}`;
  }
  if (addingToActive) return "Label it or press Next object to start another.";
  if (!guesses.length) return rules.live_labels && editor.labelsAvailable ? "Looking…" : "Choose its label.";
  return autoGrouping ? "What is it? Pick a label, or keep drawing." : "What is it? Pick a label.";
}

/** The next step, among those that the scene's rules allow. @param {Editor} editor */
export function hintFor(editor) {
  const { active, rules, suggestion, scene } = editor;
  if (editor.sync.state === "forbidden") return "";
  if (editor.locked) return editor.finished ? "Finished. It can no longer be changed." : "Submitting…";
  if (rules.prompt) return editor.guesses.length ? "" : `Draw only “${rules.prompt}”, with nothing around it.`;
  if (suggestion?.ranking === null) return "Suggestions return when labels do.";
  if (suggestion) return suggestion.ranking ? "These would fit the place you marked." : "Asking…";
  if (editor.tool === "suggest") return "Tap an empty place, or drag a box over one.";
  if (editor.tool === "lasso") return "Draw a loop. The strokes inside it become one object.";
  if (active) return objectHint(editor, active);
  if (editor.tool === "select") return "Tap an object to select it, or drag it to move it.";
  if (editor.tool === "eraser") return "Rub over a stroke to erase it.";
  if (!editor.autoGrouping) return "Draw one object, then label it or press Next object.";
  return scene.objects.length ? "Draw the next object." : "Strokes are grouped into objects as you go.";
}

/** @type {(editor: Editor) => [state: string, text: string]} */
export function saveStatus({ sync, scene, closedReason }) {
  const waiting = `${pluralise(sync.queue.length, "change")} unsaved`;
  if (closedReason === "deleted") return ["unsaved", "Closed: the scene is gone"];
  if (sync.state === "forbidden") return ["unsaved", `${sync.queue.length ? waiting : "Closed"}: you were signed out`];
  if (sync.settled && sync.state !== "connecting")
    return ["saved", sync.state === "lost" ? "Saved, but offline" : scene.submitted ? "Submitted" : "Saved"];
  if (!sync.queue.length) return ["saving", "Loading…"]; // on connecting, or after a refused edit
  const warning = sync.memoryOnly.size ? ". Keep this page open" : "";
  if (sync.state === "lost") return ["unsaved", `Offline: ${waiting}${warning}`];
  return sync.retryReason ? ["unsaved", `${waiting}${warning}. ${sync.retryReason}`] : ["saving", "Saving…"];
}

/** What the page says about the next step and about saving. */

import { canLabel } from "./rules.js";
import { say } from "./text.js";

/** @import { SceneObject } from "./types" */
/** @import { Editor } from "./editor.js" */

/** @type {(editor: Editor, active: SceneObject) => string} */
function objectHint(editor, active) {
  const { addingToActive, autoGrouping, guesses, rules } = editor;
  if (active.label !== null) {
    const label = editor.nameOf(active.label);
    return say(addingToActive ? "adding" : editor.whyCannotDraw ? "labelled" : "labelled_draw_next", { label });
  }
  if (editor.unsure) return say(rules.own_labels ? "unsure_type" : "unsure_search");
  if (addingToActive) return say("label_or_next");
  if (guesses.length) return say(autoGrouping ? "pick_or_draw" : "pick");
  if (rules.live_labels && editor.labelsAvailable) return say("looking");
  return say(rules.labelling === "optional" ? "choose_if_you_like" : "choose");
}

/** The next step, among those that the scene's rules allow. @param {Editor} editor */
export function hintFor(editor) {
  const { active, rules, suggestion, scene } = editor;
  if (editor.sync.state === "forbidden" || editor.waiting) return "";
  if (editor.locked) return say(editor.finished ? "finished" : "submitting");
  if (rules.prompt) return editor.guesses.length ? "" : say("draw_prompt", { label: editor.nameOf(rules.prompt) });
  if (suggestion?.ranking === null) return say("suggestions_paused");
  if (suggestion) return say(suggestion.ranking ? "suggested" : "asking");
  if (editor.tool === "suggest" || editor.tool === "lasso") return say(`use_${editor.tool}`);
  if (active && canLabel(rules)) return objectHint(editor, active);
  if (editor.tool === "select") return say(editor.may("move") ? "use_move" : "use_select");
  if (editor.tool === "eraser") return say("use_eraser");
  if (!canLabel(rules)) return "";
  return say(!editor.autoGrouping ? "draw_one" : scene.objects.length ? "draw_next" : "grouped");
}

/** @param {...string} messages */
const joined = (...messages) => messages.filter(Boolean).reduce((first, second) => say("and", { first, second }));

/** @type {(editor: Editor) => [state: string, text: string]} */
export function saveStatus({ sync, scene, closedReason }) {
  const count = sync.queue.length;
  if (closedReason === "deleted") return ["unsaved", say("gone")];
  if (sync.state === "forbidden") return ["unsaved", say(count ? "unsaved_signed_out" : "signed_out", { count })];
  if (sync.settled && sync.state !== "connecting")
    return ["saved", say(sync.state === "lost" ? "saved_offline" : scene.submitted ? "saved_submitted" : "saved")];
  if (!count) return ["saving", say("loading")]; // on connecting, or after a refused edit
  const warning = sync.memoryOnly.size ? say("keep_open") : "";
  if (sync.state === "lost") return ["unsaved", joined(say("unsaved_offline", { count }), warning)];
  if (sync.retryReason) return ["unsaved", joined(say("unsaved", { count }), warning, sync.retryReason)];
  return ["saving", say("saving")];
}

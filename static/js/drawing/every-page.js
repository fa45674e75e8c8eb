/**
 * Runs on every page. It sends the edits that earlier pages left unsent, holds forms and links marked
 * `data-after-save` until all are saved, and clears the stored ones when a form marked `data-forget` goes.
 */

import { createElement } from "./dom.js";
import { Sync, syncs } from "./sync.js";
import * as outbox from "./outbox.js";

/** How long edits wait for their author to sign in again. */
const KEEP_DAYS = 30;

/** @param {string} scene */
async function flush(scene) {
  const sync = new Sync(scene, 1);
  await sync.whenSettled();
  sync.close();
  for (const edit of sync.queue) if (outbox.ageInDays(edit) > KEEP_DAYS) outbox.remove(scene, edit);
}

const shown = document.getElementById("editor")?.dataset.scene;
for (const scene of outbox.sceneIds()) if (scene !== shown) flush(scene);

const notice = createElement("p", { className: "toast", role: "status" }, "Waiting until the drawing is saved…");
/** What was last asked for while edits were unsaved. @type {(() => void) | null} */
let held = null;

/**
 * @param {Event} event
 * @param {() => void} again
 */
async function hold(event, again) {
  const unsettled = [...syncs].filter((sync) => !sync.settled);
  if (!unsettled.length) return;
  event.preventDefault();
  held = again;
  document.querySelector("main")?.append(notice);
  await Promise.all(unsettled.map((sync) => sync.whenSettled()));
  notice.remove();
  if (held === again) again();
}

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (!event.defaultPrevented && "afterSave" in form.dataset) hold(event, () => form.requestSubmit(event.submitter));
  if (!event.defaultPrevented && "forget" in form.dataset) outbox.forget();
});

document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a[data-after-save]");
  if (link instanceof HTMLElement) hold(event, () => link.click());
});

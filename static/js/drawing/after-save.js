/** Forms and links marked `data-after-save` wait until every edit is saved. Going back to the drawing calls that off. */

import { createElement } from "./dom.js";
import { say } from "./text.js";

/** @import { Sync } from "./sync.js" */

/**
 * With several scenes on a page, each holds the form or link in turn.
 * @param {Sync} sync
 */
export function holdUntilSaved(sync) {
  const notice = createElement("p", { className: "toast", role: "status" });
  /** Repeats the last submission or click that was held. @type {(() => void) | null} */
  let latest = null;

  /**
   * @param {Event} event
   * @param {() => void} repeat
   */
  async function hold(event, repeat) {
    const offline = sync.state === "lost" && !navigator.onLine; // the browser's error page would replace the drawing
    if ((sync.settled && !offline) || event.defaultPrevented) return;
    event.preventDefault();
    notice.textContent = say(sync.settled ? "offline" : "waiting");
    document.querySelector("main")?.append(notice);
    if (sync.settled) return;
    latest = repeat;
    await sync.whenSettled();
    notice.remove();
    if (latest === repeat) repeat();
  }

  document.addEventListener("pointerdown", ({ target }) => {
    if (!(/** @type {Element} */ (target).closest(".editor :is(.stage, .panel)"))) return;
    latest = null;
    notice.remove();
  });
  document.addEventListener("submit", (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    if ("afterSave" in form.dataset) hold(event, () => form.requestSubmit(event.submitter));
  });
  document.addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest("a[data-after-save]");
    if (link instanceof HTMLElement) hold(event, () => link.click());
  });
}

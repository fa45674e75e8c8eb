/** Mounts each editor that the server put on the page, and connects it to the server and to the page's navigation. */

import { holdUntilSaved } from "./after-save.js";
import { mountEditor } from "./component.js";
import { findPart } from "./dom.js";
import { browserStorage } from "./outbox.js";
import { SocketTransport } from "./socket.js";

/** @import { Editor } from "./editor.js" */

/** How often one page reloads itself at most, if its socket opens each time and is then closed again. */
const MAX_RELOADS = 3;

/**
 * Reloads a participant's page when the server closes its scene, so that the server can say what happened.
 * @param {Editor} editor
 */
function reloadWhenForbidden(editor) {
  // A form that is on its way may be what closed the scene, and a reload would cancel it.
  let posting = false;
  addEventListener("formdata", ({ target }) => {
    posting ||= /** @type {Element} */ (target).getAttribute("method") === "post";
  });
  editor.addEventListener("forbidden", () => {
    const reloads = history.state?.reloads ?? 0;
    if (posting || reloads >= (editor.sync.opened ? MAX_RELOADS : 1)) return;
    history.replaceState({ reloads: reloads + 1 }, "");
    location.reload();
  });
}

for (const root of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".editor[data-scene]"))) {
  const options = JSON.parse(findPart(root, "options", HTMLElement).textContent);
  // The page may have taken a while to load, which must not be added to a time limit.
  const [loading] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (loading?.responseStart) options.snapshot.clock += performance.now() - loading.responseStart;
  const transport = new SocketTransport(options.snapshot.id);
  const editor = mountEditor(root, { ...options, transport, storage: browserStorage() });
  const { sync } = editor;
  holdUntilSaved(sync);
  addEventListener("beforeunload", (event) => sync.memoryOnly.size && !sync.settled && event.preventDefault());
  if (root.querySelector("[data-part=submit-form]")) reloadWhenForbidden(editor);
}

// A page that comes back from the browser's cache may be another person's, or long out of date.
addEventListener("pageshow", (event) => event.persisted && location.reload());

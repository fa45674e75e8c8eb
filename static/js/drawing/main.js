/** Mounts each editor that the server put on the page, and connects it to the server and to the page's navigation. */

import { holdUntilSaved } from "./after-save.js";
import { mountEditor } from "./component.js";
import { findPart } from "./dom.js";
import { browserStorage } from "./outbox.js";
import { SocketTransport } from "./socket.js";

for (const root of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".editor[data-scene]"))) {
  const options = JSON.parse(findPart(root, "options", HTMLElement).textContent);
  const transport = new SocketTransport(options.snapshot.id);
  const { sync } = mountEditor(root, { ...options, transport, storage: browserStorage() });
  holdUntilSaved(sync);
  addEventListener("beforeunload", (event) => sync.memoryOnly.size && event.preventDefault());
}

// A page that comes back from the browser's cache may be another person's, or long out of date.
addEventListener("pageshow", (event) => event.persisted && location.reload());

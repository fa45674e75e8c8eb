/** Runs on every page, and sends the edits that earlier pages left unsent. */

import { holdUntilSaved } from "./after-save.js";
import { ageInDays, browserStorage, Outbox, scenesWithEdits } from "./outbox.js";
import { SocketTransport } from "./socket.js";
import { Sync } from "./sync.js";
import { addTexts } from "./text.js";

/** How long edits wait for their author to sign in again. */
const KEEP_DAYS = 30;

/** @param {string} sceneId */
async function flush(sceneId) {
  const transport = new SocketTransport(sceneId);
  const outbox = new Outbox(sceneId, browserStorage());
  const sync = new Sync(transport, outbox, 1);
  holdUntilSaved(sync);
  await sync.whenSettled();
  transport.close();
  for (const edit of sync.queue) if (ageInDays(edit) > KEEP_DAYS) outbox.remove(edit);
}

// A page without an editor has no texts of its own but these, which its body carries.
const { waiting = "", offline = "" } = document.body.dataset;
addTexts({ waiting, offline });

// An editor sends its own scene's edits.
for (const sceneId of scenesWithEdits(browserStorage()))
  if (!document.querySelector(`.editor[data-scene="${CSS.escape(sceneId)}"]`)) flush(sceneId);

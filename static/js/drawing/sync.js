/** The client's side of docs/protocol.md: edits are kept until they are answered, and sent again after a break. */

import { newClient } from "./outbox.js";
import { say, sayWhy } from "./text.js";

/** @import { Change, Edit, Prediction, Snapshot, Transport } from "./types" */
/** @import { Outbox } from "./outbox.js" */

/**
 * @typedef {object} Listener
 * @property {(snapshot: Snapshot, edits: Edit[]) => void} [scene] the server's state, and the edits that it lacks
 * @property {(predictions: Prediction[], again: boolean) => void} [labels] `again`: for the same revision as the last
 * @property {(reason: string, edit: Edit) => void} [refused]
 * @property {(reason: string) => void} [forbidden] the server closed the scene to this browser
 * @property {() => void} [changed] called when any public field may have changed
 */

const RETRY_MS = 1000;
const ANSWER_MS = 10_000;
const MESSAGE_BYTES = 2 * 2 ** 20;

/** The server would close the socket on it, each time that it was sent. @param {Edit} edit */
const tooLarge = (edit) => new TextEncoder().encode(JSON.stringify(edit)).length > MESSAGE_BYTES;

export class Sync {
  client = newClient();
  /** @type {"connecting" | "open" | "lost" | "forbidden"} */
  state = "connecting";
  /** Whether the server has ever sent the scene over this transport. */
  opened = false;
  labelsPaused = false;
  /** Why the server cannot store edits just now. */
  retryReason = "";
  /** Unanswered edits, oldest first. @type {Edit[]} */
  queue;
  /** Those of them that the browser's storage could not take. @type {Set<Edit>} */
  memoryOnly = new Set();

  #outbox;
  #maxInFlight;
  #listener;
  #transport;
  #seq = 0;
  #sent = 0;
  #retryTimer = 0;
  /** The revision that the page shows, the newest one heard of, and the one that the labels cover. */
  #revision = { shown: -1, latest: -1, labelled: -1 };
  /** @type {Record<string, number>} */
  #snapshotSeqs = {};
  #showsRefusedEdit = false;
  #syncing = false;
  #clockOffset = -Infinity;
  #questionCount = 0;
  /** @type {Map<string, (answer: any) => void>} */
  #questions = new Map();
  /** @type {(() => void)[]} */
  #waiting = [];

  /**
   * @param {Transport} transport
   * @param {Outbox} outbox
   * @param {number} maxInFlight how many edits may be on their way at once
   * @param {Listener} listener
   */
  constructor(transport, outbox, maxInFlight, listener = {}) {
    this.#transport = transport;
    this.#outbox = outbox;
    this.#maxInFlight = maxInFlight;
    this.#listener = listener;
    this.queue = outbox.load();
    transport.open({
      message: (message) => this.#receive(message),
      lost: () => {
        this.state = "lost";
        this.#settle();
      },
      forbidden: (reason) => {
        this.state = "forbidden";
        // After any other reason, the edits' author may come back and send them.
        if (reason === "deleted") outbox.clear();
        this.#settle();
        listener.forbidden?.(reason);
      },
    });
  }

  /** Whether every edit is answered and any refused one rolled back, or the server has closed the scene. */
  get settled() {
    return this.state === "forbidden" || (!this.queue.length && !this.#showsRefusedEdit);
  }

  get labelsCurrent() {
    return !this.queue.length && this.#revision.labelled >= this.#revision.shown;
  }

  /** @returns {Promise<void>} */
  whenSettled() {
    return new Promise((resolve) => (this.settled ? resolve() : this.#waiting.push(resolve)));
  }

  /** An event's time stamp as milliseconds since the scene was created. @param {number} timeStamp */
  clock(timeStamp) {
    return Math.max(0, timeStamp + this.#clockOffset);
  }

  /** @param {Change[]} changes */
  edit(changes) {
    /** @type {Edit} */
    const edit = { type: "edit", client: this.client, seq: ++this.#seq, changes };
    // Once one edit could not be stored, store no later ones: another tab would fill the gap with an empty edit.
    if (this.memoryOnly.size || !this.#outbox.save(edit)) this.memoryOnly.add(edit);
    this.queue.push(edit);
    this.#send();
  }

  /**
   * Asks a worker about the scene, once every edit is in it.
   * @param {object} question
   * @returns {Promise<any>} null if no answer comes
   */
  ask(question) {
    const id = `q${++this.#questionCount}`;
    this.whenSettled().then(() => this.#transport.send({ ...question, id }));
    return new Promise((resolve) => {
      this.#questions.set(id, resolve);
      setTimeout(() => resolve(null), ANSWER_MS);
    }).finally(() => this.#questions.delete(id));
  }

  /** @param {Snapshot} snapshot */
  loadSnapshot(snapshot) {
    this.#clockOffset = Math.max(this.#clockOffset, snapshot.clock - performance.now());
    this.#snapshotSeqs = snapshot.clients;
    // The revision is -1 in a page that holds a large scene thinned.
    const unchanged = snapshot.revision === this.#revision.shown && snapshot.revision >= 0 && !this.#showsRefusedEdit;
    this.#revision.shown = this.#revision.latest = snapshot.revision;
    this.#showsRefusedEdit = this.#syncing = false;
    const missing = this.queue.filter((edit) => this.#notInSnapshot(edit));
    if (!unchanged) this.#listener.scene?.(snapshot, missing);
  }

  /** Whether the last snapshot was without this edit. @param {Edit} edit */
  #notInSnapshot(edit) {
    return edit.seq > (this.#snapshotSeqs[edit.client] ?? 0);
  }

  /** A server restored from a backup would wait for ever for edits that it has lost, so send empty ones instead. */
  #fillGaps() {
    const last = { ...this.#snapshotSeqs };
    this.queue = this.queue.flatMap((edit) => {
      const first = (last[edit.client] ?? 0) + 1;
      last[edit.client] = Math.max(edit.seq, first - 1);
      return [...Array.from({ length: edit.seq - first }, (_, i) => ({ ...edit, seq: first + i, changes: [] })), edit];
    });
    if (this.#seq) this.#seq = last[this.client] ?? 0;
  }

  #send() {
    if (this.state !== "open" || this.#retryTimer) return;
    while (this.#sent < Math.min(this.queue.length, this.#maxInFlight)) {
      const edit = this.queue[this.#sent];
      // The server keeps only one client's edits in order, so a submit could overtake an earlier page's ink.
      if (this.queue[0].client !== edit.client && edit.changes.some(({ op }) => op === "submit")) return;
      this.#sent++;
      // An empty edit is refused, which uses up the number and takes the change back.
      this.#transport.send(tooLarge(edit) ? { ...edit, changes: [] } : edit);
    }
  }

  /** @param {any} message */
  #receive(message) {
    switch (message.type) {
      case "scene":
        this.loadSnapshot(message);
        if (this.state === "open") break;
        this.state = "open";
        this.opened = true;
        this.#sent = 0;
        this.#fillGaps();
        break;
      case "ack":
      case "refused":
        this.#answered(message);
        break;
      case "retry":
        // Only the first reason is the cause. Later edits are told that an earlier one is missing.
        if (!this.#retryTimer) this.retryReason = sayWhy(message) || say("failed");
        this.#retryTimer ||= setTimeout(() => {
          this.#retryTimer = this.#sent = 0;
          this.#send();
        }, RETRY_MS);
        break;
      case "labels":
        this.#revision.latest = Math.max(this.#revision.latest, message.revision);
        this.#listener.labels?.(message.objects, message.revision === this.#revision.labelled);
        this.#revision.labelled = message.revision;
        break;
      case "pong":
        this.labelsPaused = message.labels === "paused";
        this.#syncing = false; // if a sync went unanswered, ask again
        break;
      default:
        this.#questions.get(message.id)?.(message.type === "error" ? null : message);
    }
    this.#send();
    this.#settle();
  }

  /** @param {{type: string, client: string, seq: number, revision: number, reason: string}} answer */
  #answered(answer) {
    const { type, client, seq, revision } = answer;
    const index = this.queue.findIndex((edit) => edit.client === client && edit.seq === seq);
    if (index < 0) return;
    const [edit] = this.queue.splice(index, 1);
    if (index < this.#sent) this.#sent--;
    this.#outbox.remove(edit);
    this.memoryOnly.delete(edit);
    this.retryReason = "";
    this.#revision.latest = Math.max(this.#revision.latest, revision);
    if (type === "ack" && this.#notInSnapshot(edit)) this.#revision.shown++;
    if (type === "refused" && edit.changes.length) {
      this.#showsRefusedEdit = true;
      this.#listener.refused?.(tooLarge(edit) ? say("too_large") : sayWhy(answer), edit);
    }
  }

  #settle() {
    const differs = this.#showsRefusedEdit || this.#revision.latest !== this.#revision.shown;
    if (differs && !this.queue.length && !this.#syncing) {
      this.#syncing = true;
      this.#transport.send({ type: "sync" });
    }
    if (this.settled) for (const resolve of this.#waiting.splice(0)) resolve();
    this.#listener.changed?.();
  }
}

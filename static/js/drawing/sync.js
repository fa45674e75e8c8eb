/** The client's side of docs/protocol.md: edits are kept until they are answered, and sent again after a break. */

import * as outbox from "./outbox.js";
import { Socket } from "./socket.js";

/** @import { Change, Edit, Ranked, Snapshot } from "./types" */

/**
 * @typedef {object} Listener
 * @property {(snapshot: Snapshot, edits: Edit[]) => void} [scene] the server's state, and the edits that it lacks
 * @property {(objects: Ranked[]) => void} [labels]
 * @property {(reason: string) => void} [refused]
 * @property {() => void} [changed] anything that `Link` tells may have changed
 */

const RETRY_MS = 1000;
const ANSWER_MS = 10_000;

/** Every link of this page. @type {Set<Link>} */
export const links = new Set();

export class Link {
  client = outbox.newClient();
  /** @type {"connecting" | "open" | "lost" | "forbidden"} */
  state = "connecting";
  labelsPaused = false;
  /** Why the server cannot store edits just now. */
  trouble = "";
  /** Unanswered edits, oldest first. @type {Edit[]} */
  queue;
  /** Those of them that the browser's storage could not take. @type {Set<Edit>} */
  unkept = new Set();

  #scene;
  #window;
  #listener;
  #socket;
  #seq = 0;
  #sent = 0;
  #retry = 0;
  /** The revision that the page shows, the newest one heard of, and the one that the labels cover. */
  #revision = { shown: -1, heard: -1, labelled: -1 };
  /** @type {Record<string, number>} */
  #included = {};
  #showsRefusedEdit = false;
  #syncing = false;
  #clockOffset = -Infinity;
  #asked = 0;
  /** @type {Map<string, (answer: any) => void>} */
  #questions = new Map();
  /** @type {(() => void)[]} */
  #waiting = [];

  /**
   * @param {string} scene its id
   * @param {number} window how many edits may be on their way at once
   * @param {Listener} listener
   */
  constructor(scene, window, listener = {}) {
    this.#scene = scene;
    this.#window = window;
    this.#listener = listener;
    this.queue = outbox.kept(scene);
    this.#socket = new Socket(`/ws/scenes/${scene}`, {
      message: (message) => this.#receive(message),
      lost: (forGood) => {
        this.state = forGood ? "forbidden" : "lost";
        this.#settle();
      },
    });
    links.add(this);
  }

  /** Whether waiting would change nothing more. */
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
    // Storage never holds an edit without those before it, or another tab would take the gap for a loss.
    if (this.unkept.size || !outbox.keep(this.#scene, edit)) this.unkept.add(edit);
    this.queue.push(edit);
    this.#send();
  }

  /**
   * Asks a worker about the scene, once every edit is in it.
   * @param {object} question
   * @returns {Promise<any>} null if no answer comes
   */
  ask(question) {
    const id = `q${++this.#asked}`;
    this.whenSettled().then(() => this.#socket.send({ ...question, id }));
    return new Promise((resolve) => {
      this.#questions.set(id, resolve);
      setTimeout(() => resolve(null), ANSWER_MS);
    }).finally(() => this.#questions.delete(id));
  }

  close() {
    this.#socket.stop();
    links.delete(this);
  }

  /** @param {Snapshot} snapshot */
  adopt(snapshot) {
    this.#clockOffset = Math.max(this.#clockOffset, snapshot.clock - performance.now());
    this.#included = snapshot.clients;
    const unchanged = snapshot.revision === this.#revision.shown && !this.#showsRefusedEdit;
    this.#revision.shown = this.#revision.heard = snapshot.revision;
    this.#showsRefusedEdit = this.#syncing = false;
    const missing = this.queue.filter((edit) => this.#lacks(edit));
    if (!unchanged) this.#listener.scene?.(snapshot, missing);
  }

  /** Whether the last snapshot was without this edit. @param {Edit} edit */
  #lacks(edit) {
    return edit.seq > (this.#included[edit.client] ?? 0);
  }

  /** A server restored from a backup would wait for ever for edits that it once acknowledged. Empty ones stand in. */
  #fillGaps() {
    const last = { ...this.#included };
    this.queue = this.queue.flatMap((edit) => {
      const first = (last[edit.client] ?? 0) + 1;
      last[edit.client] = Math.max(edit.seq, first - 1);
      return [...Array.from({ length: edit.seq - first }, (_, i) => ({ ...edit, seq: first + i, changes: [] })), edit];
    });
    if (this.#seq) this.#seq = last[this.client] ?? 0;
  }

  #send() {
    if (this.state !== "open" || this.#retry) return;
    while (this.#sent < Math.min(this.queue.length, this.#window)) this.#socket.send(this.queue[this.#sent++]);
  }

  /** @param {any} message */
  #receive(message) {
    switch (message.type) {
      case "scene":
        this.adopt(message);
        if (this.state === "open") break;
        this.state = "open";
        this.#sent = 0;
        this.#fillGaps();
        break;
      case "ack":
      case "refused":
        this.#answered(message);
        break;
      case "retry":
        if (!this.#retry) this.trouble = message.reason; // the edits behind the first only say that it is missing
        this.#retry ||= setTimeout(() => {
          this.#retry = this.#sent = 0;
          this.#send();
        }, RETRY_MS);
        break;
      case "labels":
        this.#revision.heard = Math.max(this.#revision.heard, message.revision);
        this.#revision.labelled = message.revision;
        this.#listener.labels?.(message.objects);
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
  #answered({ type, client, seq, revision, reason }) {
    const index = this.queue.findIndex((edit) => edit.client === client && edit.seq === seq);
    if (index < 0) return;
    const [edit] = this.queue.splice(index, 1);
    if (index < this.#sent) this.#sent--;
    outbox.drop(this.#scene, edit);
    this.unkept.delete(edit);
    this.trouble = "";
    this.#revision.heard = Math.max(this.#revision.heard, revision);
    if (type === "ack" && this.#lacks(edit)) this.#revision.shown++;
    if (type === "refused" && edit.changes.length) {
      this.#showsRefusedEdit = true;
      this.#listener.refused?.(reason);
    }
  }

  #settle() {
    const differs = this.#showsRefusedEdit || this.#revision.heard !== this.#revision.shown;
    if (differs && !this.queue.length && !this.#syncing) {
      this.#syncing = true;
      this.#socket.send({ type: "sync" });
    }
    if (this.settled) for (const resolve of this.#waiting.splice(0)) resolve();
    this.#listener.changed?.();
  }
}

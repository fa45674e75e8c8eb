/**
 * What the browser stores for a scene: the edits that the server has not answered, and whether automatic grouping is
 * off. Browsers may hold entries from any released version, so the keys and values must stay readable.
 *
 * Each edit has its own key, and each page load is a new client, so tabs never overwrite one another. Any page may
 * send any edit, since the server applies it once.
 */

/** @import { Edit } from "./types" */

const EDIT_PREFIX = "sketchweb:edit:";
const MANUAL_PREFIX = "sketchweb:manual:";

/** A client name that is unique and sorts by age. `crypto.randomUUID` is missing on plain HTTP. */
export function newClient() {
  return Date.now().toString(36) + "-" + crypto.getRandomValues(new Uint32Array(1))[0].toString(36);
}

/** @param {Edit} edit */
export function ageInDays(edit) {
  return (Date.now() - parseInt(edit.client, 36)) / 86_400_000;
}

/**
 * Returns null if `action` throws, as storage does when it is full or switched off.
 * @template T
 * @param {() => T} action
 */
function orNull(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

export const browserStorage = () => orNull(() => localStorage);

/** @type {(storage: Storage | null, prefix: string) => string[]} */
const keysIn = (storage, prefix) =>
  (orNull(() => Object.keys(storage ?? {})) ?? []).filter((key) => key.startsWith(prefix)).sort();

/** The ids of the scenes that have stored edits. @param {Storage | null} storage */
export const scenesWithEdits = (storage) => [...new Set(keysIn(storage, EDIT_PREFIX).map((key) => key.split(":")[2]))];

export class Outbox {
  #storage;
  #editPrefix;
  #manualKey;

  /**
   * @param {string} sceneId
   * @param {Storage | null} storage null stores nothing
   */
  constructor(sceneId, storage) {
    this.#storage = storage;
    this.#editPrefix = `${EDIT_PREFIX}${sceneId}:`;
    this.#manualKey = MANUAL_PREFIX + sceneId;
  }

  /** The stored edits, oldest first. @returns {Edit[]} */
  load() {
    const parse = (/** @type {string} */ key) => orNull(() => JSON.parse(this.#get(key) ?? ""));
    return keysIn(this.#storage, this.#editPrefix).flatMap((key) => parse(key) ?? []);
  }

  /** Returns whether it could be stored. @param {Edit} edit */
  save(edit) {
    return this.#set(this.#keyOf(edit), JSON.stringify(edit));
  }

  /** @param {Edit} edit */
  remove(edit) {
    this.#remove(this.#keyOf(edit));
  }

  /** Removes everything that is stored for this scene. */
  clear() {
    for (const key of [...keysIn(this.#storage, this.#editPrefix), this.#manualKey]) this.#remove(key);
  }

  get manualGrouping() {
    return Boolean(this.#get(this.#manualKey));
  }

  set manualGrouping(manual) {
    if (manual) this.#set(this.#manualKey, "yes");
    else this.#remove(this.#manualKey);
  }

  /** @param {Edit} edit */
  #keyOf({ client, seq }) {
    return `${this.#editPrefix}${client}:${String(seq).padStart(9, "0")}`;
  }

  /** @param {string} key */
  #get(key) {
    return orNull(() => this.#storage?.getItem(key));
  }

  /**
   * @param {string} key
   * @param {string} value
   */
  #set(key, value) {
    return this.#storage !== null && orNull(() => this.#storage?.setItem(key, value)) !== null;
  }

  /** @param {string} key */
  #remove(key) {
    orNull(() => this.#storage?.removeItem(key));
  }
}

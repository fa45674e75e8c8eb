/**
 * What this browser keeps in local storage: above all, the edits that the server has not answered.
 *
 * Each edit has its own key, and each page load is a new client, so tabs never overwrite one another. Any page may
 * send any entry, since the server applies an edit once.
 */

/** @import { Edit } from "./types" */

const NAMESPACE = "sketchweb:";
const PREFIX = `${NAMESPACE}edit:`;

/** Unique, and sorts by age. `crypto.randomUUID` is missing on plain HTTP. */
export function newClient() {
  return Date.now().toString(36) + "-" + crypto.getRandomValues(new Uint32Array(1))[0].toString(36);
}

/** @param {Edit} edit */
export function ageInDays(edit) {
  return (Date.now() - parseInt(edit.client, 36)) / 86_400_000;
}

/**
 * Storage throws when it is full or switched off.
 * @template T
 * @param {(storage: Storage) => T} use
 */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

/** @type {(scene: string, edit: Edit) => string} */
const keyOf = (scene, edit) => `${PREFIX}${scene}:${edit.client}:${String(edit.seq).padStart(9, "0")}`;

const keys = (prefix = PREFIX) => (withStorage(Object.keys) ?? []).filter((key) => key.startsWith(prefix)).sort();

/** Returns whether it could be stored. @type {(scene: string, edit: Edit) => boolean} */
export const save = (scene, edit) =>
  withStorage((storage) => storage.setItem(keyOf(scene, edit), JSON.stringify(edit))) !== null;

/** @type {(scene: string, edit: Edit) => void} */
export const remove = (scene, edit) => void withStorage((storage) => storage.removeItem(keyOf(scene, edit)));

/** Oldest first. @type {(scene: string) => Edit[]} */
export const load = (scene) =>
  keys(`${PREFIX}${scene}:`).flatMap((key) => withStorage((storage) => JSON.parse(storage[key])) ?? []);

export const sceneIds = () => [...new Set(keys().map((key) => key.split(":")[2]))];

/** Whether automatic grouping was switched off in a scene. @type {(scene: string) => boolean} */
export const isManualGrouping = (scene) => Boolean(withStorage((storage) => storage[`${NAMESPACE}manual:${scene}`]));

/** @type {(scene: string, manual: boolean) => void} */
export const setManualGrouping = (scene, manual) =>
  void withStorage((storage) => (storage[`${NAMESPACE}manual:${scene}`] = manual ? "yes" : ""));

export function forget() {
  for (const key of keys(NAMESPACE)) localStorage.removeItem(key);
}

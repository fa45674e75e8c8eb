/** Searching the vocabulary, by display names, names and other words. */

/**
 * @typedef {object} Entry
 * @property {string} label as it is stored
 * @property {string} name as it is shown
 * @property {string[]} words its plural and synonyms
 */
/**
 * @typedef {object} Match
 * @property {string} label
 * @property {string} name
 * @property {"name" | "word" | "start" | "weak"} kind whether the query is its name, another word for it, the start
 *   of its name, or only the start of another word or somewhere inside the name
 * @property {string} word the other word that found it, if one did
 */

/** Only accents are dropped. In other scripts, marks tell words apart. @param {string} text */
const fold = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/[\s_-]+/g, " ")
    .trim()
    .toLowerCase()
    .replaceAll("ß", "ss");

/** A typed word as the server will store it. @param {string} typed */
export const asLabel = (typed) =>
  typed
    .replace(/[\ufeff\u200b]/g, "")
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_]+/g, " ")
    .trim();

/**
 * The best matches first, and otherwise in the order given.
 * @param {Entry[]} entries
 * @param {string} typed
 * @returns {Match[]}
 */
export function search(entries, typed) {
  const query = fold(typed);
  const is = (/** @type {string} */ text) => text === query;
  const starts = (/** @type {string} */ text) => text.startsWith(query);
  const startsAWord = (/** @type {string} */ text) => text.includes(` ${query}`);
  const holds = (/** @type {string} */ text) => text.includes(query);
  /** @type {[Match["kind"], (text: string) => boolean, "name" | "label" | "words"][]} */
  const steps = [
    ["name", is, "name"],
    ["word", is, "label"],
    ["word", is, "words"],
    ["start", starts, "name"],
    ["start", startsAWord, "name"],
    ["start", starts, "label"],
    ["weak", starts, "words"],
    ["weak", holds, "name"],
  ];
  const matches = entries.flatMap((entry) => {
    const folded = { name: [fold(entry.name)], label: [fold(entry.label)], words: entry.words.map(fold) };
    const step = steps.findIndex(([, test, field]) => folded[field].some(test));
    if (step < 0) return [];
    const [kind, test, field] = steps[step];
    const place = folded[field].findIndex(test);
    const word = { name: "", label: entry.label, words: entry.words[place] }[field];
    return [{ label: entry.label, name: entry.name, kind, word, step, place }];
  });
  return matches.sort((a, b) => a.step - b.step || a.place - b.place);
}

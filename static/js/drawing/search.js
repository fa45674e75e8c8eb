/** Searching the vocabulary. */

/** @param {string} text */
const normalise = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[\s_-]+/g, " ")
    .trim()
    .toLowerCase();

/**
 * The exact name, then names that begin with the query, then those with a word that does, then the rest that hold it.
 * @param {string[]} vocabulary
 * @param {string} typed
 */
export function search(vocabulary, typed) {
  const query = normalise(typed);
  const rank = (/** @type {string} */ name) =>
    [name === query, name.startsWith(query), name.includes(` ${query}`), name.includes(query)].indexOf(true);
  const ranks = vocabulary.map((name) => rank(normalise(name)));
  return [0, 1, 2, 3].flatMap((wanted) => vocabulary.filter((_, i) => ranks[i] === wanted));
}

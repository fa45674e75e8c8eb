/** Numbers as the page writes them. */

/** @param {number} probability */
export function percent(probability) {
  const rounded = Math.round(probability * 100);
  return rounded < 1 ? "<1%" : rounded > 99 ? ">99%" : `${rounded}%`;
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function pluralise(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

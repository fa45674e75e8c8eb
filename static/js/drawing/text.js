/** Sentences and numbers in the page's language. The sentences are those of frontend/drawing/texts.py. */

/** @import { Texts } from "./types" */

/** @type {Texts} */
const texts = {};
let language = "en";
let percents = new Intl.NumberFormat(language, { style: "percent" });

/**
 * @param {Texts} added
 * @param {string} [theirLanguage]
 */
export function addTexts(added, theirLanguage = language) {
  Object.assign(texts, added);
  language = theirLanguage;
  percents = new Intl.NumberFormat(language, { style: "percent" });
}

export const inEnglish = () => new Intl.Locale(language).language === "en";

/**
 * @param {Record<string, string>} forms the sentence for each of a few counts
 * @param {number} count
 */
function formFor(forms, count) {
  if (count in forms) return forms[count];
  const plurals = new Intl.PluralRules(language);
  const counts = Object.keys(forms).map(Number).reverse();
  return forms[counts.find((other) => plurals.select(other) === plurals.select(count)) ?? counts[0]];
}

/**
 * @param {string} key
 * @param {Record<string, string | number>} values for its placeholders. `count` also chooses the plural form.
 */
export function say(key, values = {}) {
  const text = texts[key] ?? "";
  const sentence = typeof text === "string" ? text : formFor(text, Number(values.count));
  return sentence.replace(/%\((\w+)\)[sd]|%%/g, (whole, name) =>
    name ? (values[name]?.toLocaleString(language) ?? whole) : "%",
  );
}

/** Why the server did not store an edit. Only a fault of the program has no code. @param {any} answer */
export function sayWhy({ code, count, reason }) {
  return code in texts ? say(code, { count }) : inEnglish() ? String(reason) : "";
}

/** @param {string[]} items */
export const listOf = (items) => new Intl.ListFormat(language).format(items);

/** @param {number} probability */
export function percent(probability) {
  const rounded = Math.round(probability * 100);
  if (rounded < 1) return `<${percents.format(0.01)}`;
  return rounded > 99 ? `>${percents.format(0.99)}` : percents.format(rounded / 100);
}

/** Minutes and seconds, rounded up. @param {number} milliseconds */
export function minutes(milliseconds) {
  const seconds = Math.ceil(milliseconds / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

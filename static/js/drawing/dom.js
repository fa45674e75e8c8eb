/** Small helpers for building and finding elements. */

/**
 * The element within `root` that has this `data-part`.
 * @template {Element} T
 * @param {Element} root
 * @param {string} name
 * @param {new () => T} type
 * @returns {T}
 */
export function findPart(root, name, type) {
  const found = root.querySelector(`[data-part="${name}"]`);
  if (!(found instanceof type)) throw new Error(`The editor has no part called ${name}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {...(Node | string)} children
 */
export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Leaves unchanged text alone, which spares a layout and keeps screen readers from repeating it.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Gives `parent` a child for each item. An item keeps the child that its key had, so little changes on the page, and
 * focus and a press in progress survive an update.
 * @template T
 * @template {HTMLElement} E
 * @param {Element} parent
 * @param {T[]} items
 * @param {() => E} create
 * @param {(child: E, item: T, index: number) => void} update
 * @param {(item: T, index: number) => string} keyOf
 */
export function renderList(parent, items, create, update, keyOf = (_, index) => String(index)) {
  const keys = items.map(keyOf);
  const old = new Map(/** @type {E[]} */ ([...parent.children]).map((child) => [child.dataset.key ?? "", child]));
  for (const [key, child] of old) if (!keys.includes(key)) child.remove();
  let next = parent.firstElementChild;
  keys.forEach((key, index) => {
    const child = old.get(key) ?? create();
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next).dataset.key = key;
    update(child, items[index], index);
  });
}

/**
 * Sets only the properties that differ, since even an equal value can make the browser restyle the element.
 * @template {HTMLElement} E
 * @param {E} element
 * @param {Partial<E>} properties
 */
export function patch(element, properties) {
  for (const name in properties)
    if (element[name] !== properties[name]) Object.assign(element, { [name]: properties[name] });
}

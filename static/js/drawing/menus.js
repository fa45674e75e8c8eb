/** The editor's menus are popovers. This places each by its button, and closes it once something is chosen. */

import { clamp } from "./geometry.js";

const GAP = 10;

/** Returns whether one was open. */
export function closeMenus() {
  const open = document.querySelector(":popover-open");
  if (open instanceof HTMLElement) open.hidePopover();
  return open !== null;
}

/**
 * @param {HTMLElement} menu
 * @param {HTMLElement} button
 */
function place(menu, button) {
  const { top, right, bottom } = button.getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = menu;
  const wanted = top < innerHeight / 2 ? bottom + GAP : top - GAP - height;
  menu.style.left = `${clamp(right - width, GAP, innerWidth - width - GAP)}px`;
  menu.style.top = `${clamp(wanted, GAP, innerHeight - height - GAP)}px`;
}

/** @param {HTMLElement} root */
export function bindMenus(root) {
  for (const button of root.querySelectorAll("button")) {
    const menu = button.popoverTargetElement;
    if (!(menu instanceof HTMLElement)) continue;
    menu.addEventListener("beforetoggle", () => requestAnimationFrame(() => place(menu, button)));
    addEventListener("resize", () => place(menu, button));
    menu.addEventListener("click", ({ target }) => {
      if (/** @type {Element} */ (target).closest("a, button:not([data-command^=zoom])")) closeMenus();
    });
  }
}

/** Small behaviours that the study pages ask for with data attributes. */

const REFRESH_MS = 2500;
const ONWARD_MS = 2000;

document.addEventListener("click", (event) => {
  const button = /** @type {Element} */ (event.target).closest("button");
  if (!button) return;
  const { confirm: question, opens, copy } = button.dataset;
  if (question && !confirm(question)) event.preventDefault();
  if (opens) /** @type {HTMLDialogElement} */ (document.getElementById(opens)).showModal();
  if (copy !== undefined) {
    /** @type {HTMLInputElement} */ (button.previousElementSibling).select();
    // The clipboard API is missing on a lab's plain-HTTP address.
    if (document.execCommand("copy")) button.textContent = button.dataset.copied ?? "";
    setTimeout(() => (button.textContent = copy), 1500);
  }
});

// A filter applies as soon as it is chosen, so that what is on the page is never out of step with it. Arrow keys change
// a closed menu at every press, so it keeps the focus across the reload.
document.addEventListener("change", (event) => {
  const menu = /** @type {HTMLSelectElement} */ (event.target);
  if (!menu.form || !("submitOnChange" in menu.form.dataset)) return;
  sessionStorage.setItem("filter-focus", menu.id);
  menu.form.requestSubmit();
});
document.getElementById(sessionStorage.getItem("filter-focus") ?? "")?.focus();
sessionStorage.removeItem("filter-focus");

const onward = document.querySelector("a[data-onward]");
if (onward instanceof HTMLAnchorElement) setTimeout(() => location.replace(onward.href), ONWARD_MS);

// The Back button must not bring one participant's page to the next from the browser's memory.
addEventListener("pageshow", (event) => event.persisted && location.reload());

/** Replaces #live with the server's newest for as long as it carries `data-refresh`. */
async function refresh() {
  const live = document.getElementById("live");
  if (!live?.dataset.refresh) return;
  if (!document.hidden) {
    const response = await fetch(live.dataset.refresh).catch(() => null);
    const text = response?.ok ? await response.text().catch(() => "") : "";
    const fresh = new DOMParser().parseFromString(text, "text/html").getElementById("live");
    document.getElementById("stale")?.toggleAttribute("hidden", fresh !== null);
    if (fresh && !fresh.isEqualNode(live)) swap(live, fresh);
  }
  setTimeout(refresh, REFRESH_MS);
}

/** @param {HTMLElement} old @param {HTMLElement} fresh */
function swap(old, fresh) {
  const controls = (/** @type {HTMLElement} */ part) => [...part.querySelectorAll("a, button, [tabindex]")];
  const focused = controls(old).findIndex((control) => control === document.activeElement);
  old.replaceWith(fresh);
  /** @type {HTMLElement | undefined} */ (controls(fresh)[focused])?.focus({ preventScroll: true });
}

setTimeout(refresh, REFRESH_MS);

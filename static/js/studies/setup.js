/** The study form: more rows, and how long the study would take. */

const form = /** @type {HTMLFormElement} */ (document.getElementById("setup"));
const output = /** @type {HTMLOutputElement} */ (document.getElementById("estimate"));
const TYPING_MS = 250;

for (const rows of form.querySelectorAll("[data-rows]")) {
  const template = rows.querySelector("template");
  const total = /** @type {HTMLInputElement} */ (rows.querySelector("[name$=TOTAL_FORMS]"));
  template?.nextElementSibling?.addEventListener("click", () => {
    template.insertAdjacentHTML("beforebegin", template.innerHTML.replaceAll("__prefix__", total.value));
    total.value = String(Number(total.value) + 1);
    template.previousElementSibling?.querySelector("input")?.focus();
  });
}

let timer = 0;
let asked = 0;

/** Only the answer to the newest question is shown. */
async function estimate() {
  const number = ++asked;
  const response = await fetch(output.dataset.from ?? "", { method: "POST", body: new FormData(form) }).catch(() => null);
  const text = response?.ok && !response.redirected ? await response.text() : "";
  if (number === asked) output.value = text;
}

form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(estimate, TYPING_MS);
});
estimate();
for (const fault of form.querySelectorAll("details .errorlist")) fault.closest("details")?.setAttribute("open", "");
/** @type {HTMLElement | null} */ (form.querySelector("[aria-invalid=true]"))?.focus();

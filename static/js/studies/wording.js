/** The wording page: finding a text, and unfolding those that were changed or refused. */

const form = /** @type {HTMLFormElement} */ (document.getElementById("wording"));
const find = /** @type {HTMLInputElement} */ (document.getElementById("find"));

function filter() {
  const query = find.value.trim().toLowerCase();
  for (const section of form.querySelectorAll("details")) {
    const boxes = [...section.querySelectorAll("textarea")];
    const found = boxes.filter((box) => {
      const row = /** @type {HTMLElement} */ (box.parentElement);
      row.hidden = !`${row.textContent} ${box.placeholder} ${box.value}`.toLowerCase().includes(query);
      return !row.hidden;
    });
    section.hidden = !found.length;
    section.open = Boolean(query) || boxes.some((box) => box.value);
  }
}

find.addEventListener("input", filter);
find.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
filter();
/** @type {HTMLElement | null} */ (form.querySelector("[aria-invalid=true]"))?.focus();

export {};

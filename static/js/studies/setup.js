/** The study form: more rows, and how long the study would take. */

const form = /** @type {HTMLFormElement} */ (document.getElementById("setup"));
/** Seconds, from `studies.design.protocols.PACE`. @type {{start: number, scene: number, object: number, prompt: number}} */
const pace = JSON.parse(document.getElementById("pace")?.textContent ?? "");

for (const rows of form.querySelectorAll("[data-rows]")) {
  const template = rows.querySelector("template");
  const total = /** @type {HTMLInputElement} */ (rows.querySelector("[name$=TOTAL_FORMS]"));
  template?.nextElementSibling?.addEventListener("click", () => {
    template.insertAdjacentHTML("beforebegin", template.innerHTML.replaceAll("__prefix__", total.value));
    total.value = String(Number(total.value) + 1);
    template.previousElementSibling?.querySelector("input")?.focus();
  });
}

function estimate() {
  const data = new FormData(form);
  const number = (/** @type {string} */ name) => Number(data.get(name));
  const prompted = data.has("quota");
  let [fewest, most] = [0, 0];
  for (let row = 0; row < number("groups-TOTAL_FORMS"); row++) {
    if (data.has(`groups-${row}-DELETE`) || data.get(`groups-${row}-name`) === "") continue;
    fewest += number(`groups-${row}-fewest`);
    most += number(`groups-${row}-most`);
  }
  let needed = "";
  if (prompted) {
    const categories = String(data.get("groups-0-categories")).split(/[,;\t\n]/).filter((name) => name.trim()).length;
    fewest = most = Math.min(most, categories);
    if (most) needed = ` Filling every category takes about ${Math.ceil((categories * number("quota")) / most)} people.`;
  }
  const each = prompted ? pace.prompt : pace.scene + pace.object * number("min_objects");
  const minutes = (/** @type {number} */ count) => Math.ceil((pace.start + count * each) / 60);
  const range = (/** @type {number} */ low, /** @type {number} */ high) => (high > low ? `${low} to ${high}` : low);
  const what = (prompted ? "drawing" : "scene") + (most === 1 ? "" : "s");
  /** @type {HTMLOutputElement} */ (document.getElementById("estimate")).value =
    `${range(fewest, most)} ${what} a person: about ${range(minutes(fewest), minutes(most))} minutes.${needed}`;
}

form.addEventListener("input", estimate);
estimate();
/** @type {HTMLElement | null} */ (form.querySelector("[aria-invalid=true]"))?.focus();

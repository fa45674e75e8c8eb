/**
 * Takes a trial from waiting for Start, through viewing its prompt, to drawing. The server keeps the times; the editor
 * starts the drawing's clock when it is shown.
 */

const TICK_MS = 250;

const element = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const trial = element("trial");
const form = /** @type {HTMLFormElement | null} */ (document.getElementById("start"));
const play = document.getElementById("play");
const sound = new Audio();

/** A browser may refuse until something is pressed. The button is there for that. */
function playSound() {
  if (!sound.src) return;
  sound.currentTime = 0;
  sound.play().catch(() => play?.focus());
}

async function loadSound() {
  if (!play) return;
  const response = await fetch(play.dataset.sound ?? "");
  if (!response.ok) throw new Error(response.statusText);
  sound.src = URL.createObjectURL(await response.blob());
}

function showCanvas() {
  if (trial.dataset.imagePlace !== "beside") trial.querySelector(".cue")?.remove();
  trial.dataset.phase = "drawing";
  /** @type {HTMLElement} */ (trial.querySelector(".whole-window")).hidden = false;
}

/** @param {number} end On the clock of `performance.now`. */
function viewUntil(end) {
  const left = end - performance.now();
  if (left <= 0) return showCanvas();
  trial.dataset.phase = "viewing";
  element("seconds-left").textContent = String(Math.ceil(left / 1000));
  setTimeout(viewUntil, Math.min(left, TICK_MS), end);
}

/** @param {HTMLFormElement} form */
async function start(form) {
  // Safari plays later only what was loaded during a press.
  if (sound.src) sound.load();
  const response = await fetch(form.action, { method: "POST", body: new FormData(form) }).catch(() => null);
  element("not-started").hidden = Boolean(response && response.status < 500);
  if (!response || response.status >= 500) return;
  const viewing = response.ok ? (await response.json()).viewing : null;
  if (viewing === null) return location.reload();
  if (!form.isConnected) return;
  form.remove();
  viewUntil(performance.now() + viewing * 1000);
  playSound();
}

const failed = () => (element("not-loaded").hidden = false);
sound.addEventListener("error", failed);
play?.addEventListener("click", playSound);
form?.addEventListener("submit", (event) => {
  event.preventDefault();
  start(form);
});

if (trial.dataset.phase === "viewing") {
  const [page] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  viewUntil((page?.responseStart ?? 0) + Number(trial.dataset.viewing) * 1000);
}

const image = /** @type {HTMLImageElement | null} */ (trial.querySelector(".cue img"));
Promise.all([image?.decode(), loadSound()]).then(
  () => {
    const button = form?.querySelector("button");
    if (!button) return playSound();
    button.textContent = button.dataset.label ?? "";
    button.disabled = false;
    button.focus();
  },
  () => (image && !image.isConnected) || failed(),
);

export {};

/** The review queue's keys, and the replay of a scene's strokes. */

/** @typedef {{points: number[][], times: number[] | null, kept: boolean}} Stroke */

const LONGEST_PAUSE_MS = 400;
const LONGEST_REPLAY_MS = 20_000;
const UNTIMED_STROKE_MS = 250;
const HOLD_MS = 800;

let leaving = false;
document.addEventListener("submit", (event) => (leaving = event.submitter?.getAttribute("formmethod") !== "dialog"));

document.addEventListener("keydown", (event) => {
  // A key that is held down must not decide scenes that nobody has seen.
  if (leaving || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target instanceof HTMLInputElement) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const dialog = document.querySelector("dialog[open]");
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const target = [...document.querySelectorAll("[data-key]")].find(
    (control) => control.getAttribute("data-key") === key && control.closest("dialog") === dialog,
  );
  if (!(target instanceof HTMLElement)) return;
  event.preventDefault();
  if (target instanceof HTMLInputElement) {
    target.focus();
    target.select();
  } else target.click();
});

/**
 * When each point appears: at the pace it was drawn, with pauses cut short, and quicker if that would take too long.
 * @param {Stroke[]} strokes
 */
function schedule(strokes) {
  let clock = 0;
  let lifted = Infinity;
  const moments = strokes.map(({ points, times }) => {
    const own = times ?? points.map((_, index) => (index * UNTIMED_STROKE_MS) / points.length);
    const start = clock + Math.min(Math.max(own[0] - lifted, 0), LONGEST_PAUSE_MS) - own[0];
    lifted = own[own.length - 1];
    clock = Math.max(clock, start + lifted);
    return own.map((time) => start + time);
  });
  return { moments, end: clock, speed: Math.max(1, clock / LONGEST_REPLAY_MS) };
}

/** @type {Stroke[]} */
const strokes = JSON.parse(document.getElementById("strokes")?.textContent ?? "");
const layer = /** @type {Element} */ (document.getElementById("replayed"));
const button = /** @type {HTMLButtonElement} */ (document.getElementById("replay"));
let frame = 0;

function stop() {
  cancelAnimationFrame(frame);
  layer.replaceChildren();
  button.setAttribute("aria-pressed", "false");
}

function play() {
  const { moments, end, speed } = schedule(strokes);
  const began = performance.now();
  let next = 0;
  const step = () => {
    const now = (performance.now() - began) * speed;
    for (; next < strokes.length; next++) {
      const shown = strokes[next].points.filter((_, index) => moments[next][index] <= now);
      if (!shown.length) break;
      const path = layer.children[next] ?? layer.appendChild(document.createElementNS(layer.namespaceURI, "path"));
      path.setAttribute("d", `M${shown.join(" ")}h0`);
      if (shown.length < strokes[next].points.length) break;
      path.classList.toggle("removed", !strokes[next].kept);
    }
    if (now > end + HOLD_MS * speed) stop();
    else frame = requestAnimationFrame(step);
  };
  button.setAttribute("aria-pressed", "true");
  step();
}

button.addEventListener("click", () => (button.getAttribute("aria-pressed") === "true" ? stop() : play()));

/** Keeps a class's wall up to date, fits its drawings to the screen, and hides one at a tap. */

const POLL_MS = 500;
const TIMEOUT_MS = 10_000;
/** A tile's place stays empty this long, so that a double tap does not hide its neighbour too. */
const GAP_MS = 600;
const TILE_SHAPE = 6 / 5;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const [wall, tiles, undo, fullScreen] = ["wall", "tiles", "undo", "full-screen"].map(byId);
const token = /** @type {HTMLInputElement} */ (wall.querySelector("[name=csrfmiddlewaretoken]")).value;

/** What was tapped and has not reached the server yet, in order. It is sent until it has. @type {string[]} */
const unsent = [];
/** How to put back what this page hid, the latest last. @type {string[]} */
const undoable = [];
let tappedAt = -Infinity;
/** Ends the wait between two refreshes. */
let wake = () => {};

/** Chooses the grid that makes the drawings largest. */
function fit() {
  const count = tiles.children.length;
  const rows = (/** @type {number} */ columns) => Math.ceil(count / columns);
  const size = (/** @type {number} */ columns) =>
    Math.min(tiles.clientWidth / columns / TILE_SHAPE, tiles.clientHeight / rows(columns));
  let best = 1;
  for (let columns = 2; columns <= count; columns++) if (size(columns) > size(best)) best = columns;
  tiles.style.setProperty("--columns", String(best));
  tiles.style.setProperty("--rows", String(rows(best)));
}

/** The tiles on show, by their stamps. */
const shown = () => new Map([...tiles.children].map((tile) => [tile.getAttribute("data-stamp"), tile]));

/** Tiles that stay are not touched, so they keep the focus. @param {Document} fresh */
function update(fresh) {
  const old = shown();
  const wanted = [...fresh.querySelectorAll("#tiles > li")].map(
    (tile) => old.get(tile.getAttribute("data-stamp")) ?? tile,
  );
  for (const tile of old.values()) if (!wanted.includes(tile)) tile.remove();
  wanted.forEach((tile, place) => {
    tile.classList.remove("going");
    if (tiles.children[place] !== tile) tiles.insertBefore(tile, tiles.children[place] ?? null);
  });
  const summary = fresh.getElementById("summary");
  if (summary && !summary.isEqualNode(byId("summary"))) byId("summary").replaceWith(summary);
  document.getElementById("invitation")?.toggleAttribute("hidden", !fresh.querySelector("[data-admits]"));
  fit();
}

/** Someone who was signed out, or has lost the study, gets the page that says so. @param {string} address */
async function ask(address, method = "GET") {
  const headers = { "X-CSRFToken": token };
  const response = await fetch(address, { method, headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (method === "POST" && response.status === 404) return ""; // the pupil has just withdrawn it
  if (response.redirected || response.status === 403 || response.status === 404) {
    tiles.replaceChildren();
    location.reload();
    await new Promise(() => {}); // asking again would start the reload over
  }
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}

async function refresh() {
  for (; unsent.length; unsent.shift()) await ask(unsent[0], "POST");
  const query = new URLSearchParams(location.search);
  query.set("have", [...shown().keys()].join());
  const text = await ask(`${wall.dataset.live}?${query}`);
  const settled = !unsent.length && performance.now() - tappedAt > GAP_MS;
  if (settled) update(new DOMParser().parseFromString(text, "text/html"));
}

/** @param {string} address */
function send(address) {
  unsent.push(address);
  undo.hidden = !undoable.length;
  wake();
}

tiles.addEventListener("click", (event) => {
  const button = /** @type {Element} */ (event.target).closest("button");
  if (!button?.dataset.post) return;
  button.parentElement?.classList.add("going");
  tappedAt = performance.now();
  if (button.dataset.undo) undoable.push(button.dataset.undo);
  send(button.dataset.post);
});
undo.addEventListener("click", (event) => {
  const address = event.detail > 1 ? undefined : undoable.pop();
  if (address) send(address);
});
fullScreen.hidden = !document.fullscreenEnabled;
fullScreen.addEventListener("click", () =>
  document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen(),
);
new ResizeObserver(fit).observe(tiles);
// Back must not show drawings from the browser's memory that were hidden since.
addEventListener("pageshow", (event) => event.persisted && location.reload());

async function keepUp() {
  for (;;) {
    await new Promise((resolve) => setTimeout((wake = () => resolve(null)), POLL_MS));
    byId("stale").hidden = await refresh().then(
      () => true,
      () => false,
    );
  }
}

keepUp();

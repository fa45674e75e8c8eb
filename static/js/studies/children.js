/** A child may walk away at any time, and the next must not carry on in their name. */

const UNATTENDED_MS = 90_000;

const address = document.querySelector("[data-unattended]")?.getAttribute("data-unattended") ?? "";
let timer = 0;

function wait() {
  clearTimeout(timer);
  const viewing = () => document.querySelector(".trial[data-phase=viewing]");
  timer = setTimeout(() => (viewing() ? wait() : location.replace(address)), UNATTENDED_MS);
}

if (address) {
  for (const type of ["pointerdown", "pointermove", "keydown"]) addEventListener(type, wait, { capture: true });
  wait();
}

export {};

/** A timed scene's clock on the page: it starts it, shows it, and submits the scene when it runs out. */

import { findPart, setText } from "./dom.js";
import { minutes } from "./text.js";

/** @import { Stage } from "./stage.js" */

const TICK_MS = 100;
const LAST_MS = 10_000;

/**
 * @param {Stage} stage
 * @param {{stopInput(): void, submit(): void}} page
 */
export function runCountdown(stage, { stopInput, submit }) {
  const { root, editor } = stage;
  const { rules, scene, sync } = editor;
  if (!rules.seconds && scene.deadline === null) return;
  const total = rules.seconds ? rules.seconds * 1000 : editor.timeLeft;
  const [text, bar] = ["time-left", "time-bar"].map((name) => findPart(root, name, HTMLElement));
  let shown = "";

  // Only the socket's clock is exact enough to start by.
  const ready = () => sync.state === "open" && stage.visible && editor.underlay === "shown";

  function tick() {
    if (scene.deadline === null && !scene.submitted && ready()) editor.start();
    const left = Math.min(editor.timeLeft, total);
    // A submit that was pressed in time may yet be refused, and then the clock takes over.
    if (!left && !scene.submitted) {
      stopInput();
      editor.runOut();
      submit();
    }
    const state = editor.timeUp ? "up" : editor.waiting ? "waiting" : "running";
    if (state !== shown) {
      root.dataset.clock = shown = state;
      editor.changed();
    }
    if (!scene.submitted || editor.timeUp) {
      setText(text, minutes(left));
      bar.style.scale = `${total ? left / total : 0} 1`;
      root.classList.toggle("last-seconds", left < Math.min(LAST_MS, total / 4));
    }
    if (!editor.timeUp && !editor.finished) setTimeout(tick, Math.min(TICK_MS, left || TICK_MS));
  }
  tick();
}

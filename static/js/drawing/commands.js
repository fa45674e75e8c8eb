/** Every button and shortcut. A button names its command in `data-command`. */

import { patch } from "./dom.js";
import { contains } from "./geometry.js";
import { canLabel } from "./rules.js";
import { idsOf } from "./scene.js";
import { shortcutOf } from "./shortcuts.js";

/** @import { SceneObject, Tool } from "./types" */
/** @import { Editor } from "./editor.js" */
/**
 * @typedef {object} Command
 * @property {string[]} keys as `shortcutOf` writes them
 * @property {() => void} run
 * @property {() => unknown} [when] whether it can run now
 * @property {() => boolean} [pressed]
 */

/** How far an arrow key moves an object, in CSS pixels. */
const NUDGE = 8;

/**
 * @param {Editor} editor
 * @param {{search(): void, help(): void, focus(): void, hasFocus(): boolean, reasons: {open: boolean}}} ui
 * @returns {Record<string, Command>}
 */
export function commandsFor(editor, ui) {
  const { scene, viewport, rules } = editor;
  const editable = () => !editor.locked;
  const canEditObject = () => editable() && editor.active && canLabel(rules);
  const active = () => /** @type {SceneObject} */ (editor.active);
  const previous = () => scene.objects[scene.objects.indexOf(active()) - 1];

  /** @type {(tool: Tool, key: string, allowed?: boolean) => Command} */
  const tool = (name, key, allowed = true) => ({
    keys: [key],
    run: () => editor.setTool(name),
    when: () => editable() && allowed,
    pressed: () => editor.tool === name,
  });
  /** @type {(key: string, dx: number, dy: number) => Command} */
  const nudge = (key, dx, dy) => ({
    keys: [key],
    run: () => editor.move(active(), (dx * NUDGE) / viewport.scale, (dy * NUDGE) / viewport.scale),
    when: () => editable() && editor.may("move") && editor.active && ui.hasFocus(),
  });
  /** @type {(key: string, by: number) => Command} */
  const step = (key, by) => ({
    keys: [key],
    run() {
      const from = editor.active ? scene.objects.indexOf(editor.active) : Math.min(0, -by);
      editor.select(scene.objects.at((from + by) % scene.objects.length));
      ui.focus();
      if (editor.contentBox && !contains(viewport.box, active().box)) viewport.fit(editor.contentBox);
    },
    when: () => scene.objects.length,
  });
  /** @type {(index: number) => [string, Command]} */
  const pick = (index) => [
    `pick-${index}`,
    {
      keys: [String(index + 1)],
      run: () => editor.label(editor.guesses[index].label, "key"),
      when: () => canEditObject() && editor.guesses[index],
    },
  ];

  return {
    pen: tool("pen", "p"),
    eraser: tool("eraser", "e", editor.may("eraser")),
    select: tool("select", "v", canLabel(rules) || editor.may("move")),
    lasso: tool("lasso", "g", canLabel(rules)),
    suggest: tool("suggest", "b", rules.live_labels && canLabel(rules)),
    undo: {
      keys: ["mod+z"],
      run: () => editor.undo(),
      when: () => editable() && editor.may("undo") && editor.undoStack.length,
    },
    redo: {
      keys: ["mod+shift+z", "ctrl+y"],
      run: () => editor.redo(),
      when: () => editable() && editor.may("undo") && editor.redoStack.length,
    },
    ...Object.fromEntries([0, 1, 2, 3, 4].map(pick)),
    search: { keys: ["/", "l"], run: ui.search, when: canEditObject },
    why: { keys: ["w"], run: () => (ui.reasons.open = !ui.reasons.open), pressed: () => ui.reasons.open },
    unlabel: {
      keys: ["u"],
      run: () => editor.label(null, "undo"),
      when: () => canEditObject() && active().label !== null,
    },
    next: { keys: ["enter", "n"], run: () => editor.next(), when: canEditObject },
    extend: {
      keys: ["a"],
      run: () => editor.extend(),
      when: canEditObject,
      pressed: () => editor.addingToActive,
    },
    split: {
      keys: ["s"],
      run: () => editor.regroup(active().strokes.slice(-1)),
      when: () => canEditObject() && active().strokes.length > 1,
    },
    merge: {
      keys: ["m"],
      run: () => editor.regroup([...previous().strokes, ...active().strokes]),
      when: () => canEditObject() && previous(),
    },
    delete: {
      keys: ["delete", "backspace"],
      run: () => editor.erase(idsOf(active().strokes)),
      when: () => editable() && editor.may("eraser") && editor.active,
    },
    left: nudge("arrowleft", -1, 0),
    right: nudge("arrowright", 1, 0),
    up: nudge("arrowup", 0, -1),
    down: nudge("arrowdown", 0, 1),
    earlier: step("[", -1),
    later: step("]", 1),
    escape: {
      keys: ["escape"],
      run() {
        if (ui.reasons.open) return void (ui.reasons.open = false);
        editor.select();
        editor.setTool("pen");
      },
    },
    "zoom-in": { keys: ["+", "="], run: () => viewport.zoom(1.25) },
    "zoom-out": { keys: ["-"], run: () => viewport.zoom(0.8) },
    fit: {
      keys: ["0", "f"],
      run: () => (editor.contentBox ? viewport.fit(editor.contentBox) : editor.resetViewport()),
    },
    help: { keys: ["?"], run: ui.help },
  };
}

/** Whether a key press belongs to the control that has the focus. @param {KeyboardEvent} event */
function isForFocusedControl({ target, key }) {
  const focused = /** @type {Element} */ (target);
  if (
    document.querySelector(":is(dialog[open], :popover-open)") ||
    focused.matches("textarea, select, input:not([type=checkbox])")
  )
    return true;
  return key === "Enter" && focused.matches("a, button, summary");
}

/**
 * Wires up the buttons and keys.
 * @param {HTMLElement} root
 * @param {HTMLElement | null} keyScope the element within which key presses count, if they do
 * @param {Record<string, Command>} commands
 * @param {{before(): void, after(): void}} hooks
 * @returns {() => void} a function that updates which buttons are enabled and pressed
 */
export function bindCommands(root, keyScope, commands, { before, after }) {
  /** @param {Command} command */
  const enabled = (command) => Boolean(command.when?.() ?? !command.when);
  /** @param {Command} command */
  const run = (command) => {
    before();
    if (enabled(command)) command.run();
    after();
  };
  keyScope?.addEventListener("keydown", (event) => {
    const focusedEditor = /** @type {Element} */ (event.target).closest(".editor");
    if (focusedEditor && focusedEditor !== root) return;
    const command = Object.values(commands).find(({ keys }) => keys.includes(shortcutOf(event)));
    if (!command || isForFocusedControl(event) || !enabled(command)) return;
    event.preventDefault();
    run(command);
  });
  const buttons = [...root.querySelectorAll("button")].filter((button) => button.dataset.command);
  const commandOf = (/** @type {HTMLElement} */ button) => commands[button.dataset.command ?? ""];
  for (const button of buttons) button.addEventListener("click", () => run(commandOf(button)));
  return () => {
    for (const button of buttons) {
      const command = commandOf(button);
      patch(button, { disabled: !enabled(command), ariaPressed: command.pressed ? String(command.pressed()) : null });
    }
  };
}

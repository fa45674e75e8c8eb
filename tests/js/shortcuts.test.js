import assert from "node:assert/strict";
import { test } from "node:test";

import { commandsFor } from "../../static/js/drawing/commands.js";
import { shortcutOf } from "../../static/js/drawing/shortcuts.js";
import { open } from "./open.js";

const commands = Object.entries(commandsFor(open().editor, {}));

function commandOf(key, held = "", code = "") {
  const modifiers = Object.fromEntries(held.split("+").map((name) => [`${name}Key`, true]));
  const shortcut = shortcutOf({ key, code, ...modifiers, getModifierState: () => held.includes("altGraph") });
  return commands.find(([, { keys }]) => keys.includes(shortcut))?.[0];
}

test("no plain shortcut fires with Alt, Ctrl or ⌘ held", () => {
  const plain = commands.flatMap(([, { keys }]) => keys).filter((key) => !/.\+./.test(key));
  assert.ok(plain.includes("arrowleft"));
  for (const key of plain) {
    assert.ok(commandOf(key), key);
    for (const held of ["alt", "ctrl", "meta", "ctrl+alt", "meta+alt", "alt+shift", "ctrl+shift"])
      assert.equal(commandOf(key, held, "BracketLeft"), undefined, `${held}+${key}`);
  }
});

test("Shift types a character, and modifies any other key", () => {
  assert.deepEqual([commandOf("?", "shift"), commandOf("Escape", "shift")], ["help", undefined]);
});

test("undo and redo take Ctrl or ⌘, but ⌘Y stays the browser's", () => {
  const found = [commandOf("z", "meta"), commandOf("Z", "ctrl+shift"), commandOf("y", "ctrl"), commandOf("y", "meta")];
  assert.deepEqual(found, ["undo", "redo", "redo", undefined]);
});

test("other layouts reach the keys", () => {
  assert.equal(commandOf("[", "ctrl+alt+altGraph", "Digit8"), "earlier");
  assert.equal(commandOf("]", "alt", "Digit6"), "later");
  assert.equal(commandOf("я", "ctrl", "KeyZ"), "undo");
});

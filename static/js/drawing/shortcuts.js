/** Names key presses, such as "p", "arrowleft" and "mod+shift+z". */

/**
 * A press with a modifier never has the name of the plain key, so the browser's own shortcuts are left to it.
 * @param {KeyboardEvent} event
 */
export function shortcutOf(event) {
  const { key, code, ctrlKey, metaKey, shiftKey, altKey } = event;
  // Many layouts type brackets with AltGr, which Windows reports as Ctrl and Alt, or with a Mac's Option key.
  const altGraph = event.getModifierState("AltGraph") || (altKey && !ctrlKey && !code.startsWith("Bracket"));
  if (altGraph && !metaKey && "[]".includes(key)) return key;
  if (altKey) return "";
  // On a non-Latin layout, use the physical key instead of the character.
  const name = (/^[^ -~]$/.test(key) ? code.replace(/^(Key|Digit)/, "") : key).toLowerCase();
  // ⌘Y opens a Mac's history, so Y is the one key for which ⌘ does not stand for Ctrl.
  if (ctrlKey || metaKey) return `${name === "y" && !metaKey ? "ctrl" : "mod"}+${shiftKey ? "shift+" : ""}${name}`;
  // Shift is part of typing a character, and a modifier of any other key.
  return shiftKey && key.length > 1 ? `shift+${name}` : name;
}

/** The editor's forms: submitting a scene, and opening a file. */

import { findPart, patch, setText } from "./dom.js";
import { canLabel } from "./rules.js";
import { say } from "./text.js";

/** @import { Editor } from "./editor.js" */

/** How long "Time is up" shows, at least. */
const TIME_UP_MS = 800;

/**
 * @param {Editor} editor
 * @param {HTMLFormElement} form
 */
export function bindSubmitForm(editor, form) {
  const button = findPart(form, "submit", HTMLButtonElement);
  let busy = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (busy) return;
    const { lack } = editor;
    if (lack) {
      if (canLabel(editor.rules)) editor.select(lack.object);
      // An object that is too small is mended by drawing more of it.
      if (lack.object?.label) editor.extend();
      return editor.notify(lack.text);
    }
    busy = true;
    editor.changed();
    // On success it stays busy, so that a second press cannot post again while the next page loads.
    const pause = editor.timeUp && new Promise((resolve) => setTimeout(resolve, TIME_UP_MS));
    const [agreed] = await Promise.all([editor.submit(), pause]);
    if (agreed) return form.submit();
    busy = false;
    editor.changed();
  });
  return () => {
    const { lack } = editor;
    setText(findPart(form, "missing", HTMLElement), lack?.text ?? "");
    setText(
      findPart(form, "submit-text", HTMLElement),
      say(busy ? "submitting" : editor.finished ? "continue" : "submit"),
    );
    patch(button, { disabled: editor.sync.state === "forbidden" || editor.waiting });
    button.classList.toggle("primary", !lack);
  };
}

/**
 * @param {Editor} editor
 * @param {HTMLFormElement} form
 * @param {HTMLElement} dropZone
 */
export function bindOpenForm(editor, form, dropZone) {
  const input = findPart(form, "file", HTMLInputElement);
  const open = () => {
    const file = input.files?.[0];
    const { uploadBytes } = editor.limits;
    if (!file) return;
    if (file.size <= uploadBytes) return form.requestSubmit();
    input.value = "";
    editor.notify(say("large_file", { file: file.name, size: uploadBytes / 2 ** 20 }));
  };
  input.addEventListener("change", open);
  findPart(form, "open", HTMLButtonElement).addEventListener("click", () => {
    input.value = ""; // so that choosing the same file again counts as a change
    input.click();
  });
  dropZone.addEventListener("dragover", (event) => event.preventDefault());
  dropZone.addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    input.files = event.dataTransfer.files;
    open();
  });
}

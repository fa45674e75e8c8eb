/** The editor's forms: submitting a scene, and opening a file. */

import { findPart, patch, setText } from "./dom.js";

/** @import { Editor } from "./editor.js" */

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
    if (!editor.scene.submitted && editor.whyCannotSubmit) {
      editor.select(editor.scene.objects.find((object) => object.label === null));
      return editor.notify(editor.whyCannotSubmit);
    }
    busy = true;
    editor.changed();
    // On success it stays busy, so that a second press cannot post again while the next page loads.
    if (await editor.submit()) return form.submit();
    busy = false;
    editor.changed();
  });
  return () => {
    const whyCannotSubmit = editor.scene.submitted ? "" : editor.whyCannotSubmit;
    setText(findPart(form, "missing", HTMLElement), whyCannotSubmit);
    setText(button, busy ? "Submitting…" : editor.finished ? "Continue" : "Submit");
    patch(button, { disabled: editor.sync.state === "forbidden" });
    button.classList.toggle("primary", !whyCannotSubmit);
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
    editor.notify(`${file.name} is too large: the limit is ${uploadBytes / 2 ** 20} MB.`);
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

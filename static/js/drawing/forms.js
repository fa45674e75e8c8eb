/** The ways out of the editor: submitting a scene, and opening a file. */

import { find, setText } from "./dom.js";

/** @import { Editor } from "./editor.js" */

/**
 * @param {Editor} editor
 * @param {HTMLFormElement} form
 */
export function bindSubmitForm(editor, form) {
  const button = find("submit", HTMLButtonElement);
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
    if (await editor.submit()) return HTMLFormElement.prototype.submit.call(form); // `form.submit` is the button
    busy = false;
    editor.changed();
  });
  return () => {
    const whyCannotSubmit = editor.scene.submitted ? "" : editor.whyCannotSubmit;
    setText(find("missing", HTMLElement), whyCannotSubmit);
    setText(button, busy ? "Submitting…" : editor.scene.submitted ? "Continue" : "Submit");
    button.classList.toggle("primary", !whyCannotSubmit);
  };
}

/**
 * @param {Editor} editor
 * @param {HTMLInputElement} input
 */
export function bindFileInput(editor, input) {
  const open = () => {
    const file = input.files?.[0];
    const { uploadBytes } = editor.limits;
    if (!file) return;
    if (file.size <= uploadBytes) return input.form?.requestSubmit();
    input.value = "";
    editor.notify(`${file.name} is too large: the limit is ${uploadBytes / 2 ** 20} MB.`);
  };
  input.addEventListener("change", open);
  find("open", HTMLButtonElement).addEventListener("click", () => input.click());
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    input.files = event.dataTransfer.files;
    open();
  });
}

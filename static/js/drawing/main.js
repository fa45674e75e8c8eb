/** Puts the editor's parts together. */

import { bindCommands, commandsFor } from "./commands.js";
import { find, setText } from "./dom.js";
import { Editor } from "./editor.js";
import { bindFileInput, bindSubmitForm } from "./forms.js";
import { showPanel, showSaving } from "./panel.js";
import { Picker } from "./picker.js";
import { Pointers } from "./pointer.js";
import { Reasons } from "./reasons.js";
import { Stage } from "./stage.js";

const NOTICE_MS = 6000;
/** When the stage takes longer than this to update, the panel waits for the next frame. */
const STAGE_MS = 2;

const { snapshot, limits } = JSON.parse(find("editor-data", HTMLScriptElement).text);
const editor = new Editor(snapshot, limits);
const stage = new Stage(editor);
const pointers = new Pointers(stage);
const picker = new Picker(editor);
const reasons = new Reasons(stage);

const commands = commandsFor(editor, {
  search: () => picker.open(),
  focus: () => stage.focus(),
  why: () => (reasons.details.open = !reasons.details.open),
});
const showButtons = bindCommands(commands, { before: () => pointers.finish(), after: () => editor.changed() });

const submitForm = document.getElementById("submit-form");
const showSubmit = submitForm instanceof HTMLFormElement ? bindSubmitForm(editor, submitForm) : null;
const fileInput = document.getElementById("file");
if (fileInput instanceof HTMLInputElement) bindFileInput(editor, fileInput);

let frame = 0;
let panelFrame = 0;

function renderPanel() {
  panelFrame = 0;
  showPanel(editor);
  reasons.render();
  showButtons();
  showSubmit?.();
}

function render() {
  const began = performance.now();
  frame = 0;
  stage.render();
  if (performance.now() - began < STAGE_MS) renderPanel();
  else panelFrame ||= requestAnimationFrame(renderPanel);
}
editor.addEventListener("change", () => {
  frame ||= requestAnimationFrame(render);
  showSaving(editor);
});

const notice = find("notice", HTMLElement);
let noticeTimer = 0;
editor.addEventListener("notice", (event) => {
  setText(notice, /** @type {CustomEvent<string>} */ (event).detail);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => setText(notice, ""), NOTICE_MS);
});

const autoGrouping = find("auto-grouping", HTMLInputElement);
autoGrouping.checked = editor.autoGrouping;
autoGrouping.addEventListener("change", () => editor.setAutoGrouping(autoGrouping.checked));
const penOnly = find("pen-only", HTMLInputElement);
penOnly.addEventListener("change", () => (editor.penOnly = penOnly.checked));

// After a click the keys go back to the drawing, so that Enter does not press the same button again.
find("editor", HTMLElement).addEventListener("click", ({ target, detail }) => {
  if (target instanceof HTMLDialogElement)
    target.close(); // its backdrop
  else if (
    detail &&
    /** @type {Element} */ (target).closest(".panel :is(button, summary), [data-command], [role=option]")
  ) {
    stage.focus();
  }
});

addEventListener("beforeunload", (event) => editor.sync.memoryOnly.size && event.preventDefault());
// A page that comes back from the browser's cache may be another person's, or long out of date.
addEventListener("pageshow", (event) => event.persisted && location.reload());

showSaving(editor);
render();

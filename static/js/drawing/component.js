/** The editor as a component: it joins an `Editor` to the markup of templates/drawing/editor.html. */

import { bindCommands, commandsFor } from "./commands.js";
import { runCountdown } from "./countdown.js";
import { findPart, setText } from "./dom.js";
import { Editor } from "./editor.js";
import { bindOpenForm, bindSubmitForm } from "./forms.js";
import { bindMenus, closeMenus } from "./menus.js";
import { holdGuessesWhileChoosing, showPanel, showSaveStatus } from "./panel.js";
import { Picker } from "./picker.js";
import { Pointers } from "./pointer.js";
import { Reasons } from "./reasons.js";
import { Stage } from "./stage.js";
import { addTexts } from "./text.js";

/** @import { EditorOptions, Texts } from "./types" */

const NOTICE_MS = 6000;
/** When the stage takes longer than this to update, the panel waits for the next frame. */
const STAGE_MS = 2;

/**
 * With `globalKeys`, shortcuts and dropped files count anywhere on the page, and not only within `root`.
 * @param {HTMLElement} root
 * @param {EditorOptions & {globalKeys?: boolean, texts?: Texts, synonyms?: Record<string, string[]>}} options
 */
export function mountEditor(root, { globalKeys = false, texts = {}, synonyms = {}, ...options }) {
  addTexts(texts, root.lang || undefined);
  const editor = new Editor(options);
  const stage = new Stage(root, editor);
  const pointers = new Pointers(stage);
  const picker = new Picker(root, editor, synonyms);
  const reasons = new Reasons(stage);
  const scope = globalKeys ? document.documentElement : root;

  const commands = commandsFor(editor, {
    search: () => picker.open(),
    reasons,
    help: () => findPart(root, "help", HTMLDialogElement).showModal(),
    focus: () => stage.focus(),
    hasFocus: () => stage.element.matches(":focus-within"),
  });
  const hooks = { before: () => pointers.finish(), after: () => editor.changed() };
  const showButtons = bindCommands(root, editor.rules.children ? null : scope, commands, hooks);

  bindMenus(root);
  holdGuessesWhileChoosing(stage);

  const submitForm = root.querySelector("[data-part=submit-form]");
  const showSubmit = submitForm instanceof HTMLFormElement ? bindSubmitForm(editor, submitForm) : null;
  const openForm = root.querySelector("[data-part=open-form]");
  if (openForm instanceof HTMLFormElement) bindOpenForm(editor, openForm, scope);

  let frame = 0;
  let panelFrame = 0;

  function renderPanel() {
    panelFrame = 0;
    showPanel(stage);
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
    showSaveStatus(stage);
  });

  const notice = findPart(root, "notice", HTMLElement);
  let noticeTimer = 0;
  editor.addEventListener("notice", (event) => {
    setText(notice, /** @type {CustomEvent<string>} */ (event).detail);
    clearTimeout(noticeTimer);
    noticeTimer = setTimeout(() => setText(notice, ""), NOTICE_MS);
  });

  const autoGrouping = findPart(root, "auto-grouping", HTMLInputElement);
  autoGrouping.checked = editor.autoGrouping;
  autoGrouping.addEventListener("change", () => editor.setAutoGrouping(autoGrouping.checked));
  const penOnly = findPart(root, "pen-only", HTMLInputElement);
  penOnly.addEventListener("change", () => (editor.penOnly = penOnly.checked));

  root.addEventListener("click", (event) => {
    const target = /** @type {Element} */ (event.target);
    // A click on a dialog itself is on its backdrop.
    if (target instanceof HTMLDialogElement) return target.close();
    // The focus returns to the stage after a click, so that Enter does not press the same button again.
    if (event.detail && target.closest(".guess, [data-command], [role=option]")) stage.focus();
  });

  runCountdown(stage, {
    stopInput() {
      pointers.finish();
      closeMenus();
      for (const dialog of root.querySelectorAll("dialog")) dialog.close();
    },
    submit: () => (submitForm instanceof HTMLFormElement ? submitForm.requestSubmit() : editor.submit()),
  });
  showSaveStatus(stage);
  render();
  return editor;
}

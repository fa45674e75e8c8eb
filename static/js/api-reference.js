/** Shows the OpenAPI schema with the copy of Swagger UI that comes with Django Ninja. */

const main = /** @type {HTMLElement} */ (document.getElementById("reference"));
const { SwaggerUIBundle } = /** @type {any} */ (window);

SwaggerUIBundle({
  domNode: main,
  url: main.dataset.schema,
  defaultModelsExpandDepth: -1,
  syntaxHighlight: false,
  validatorUrl: null,
});

/** Gives Swagger UI's controls the names, and its scrolling boxes the focus, that a keyboard or screen reader needs. */
function mend() {
  const names = { ".close-modal": "Close", ".copy-to-clipboard button": "Copy", textarea: "Request body" };
  for (const [selector, name] of Object.entries(names)) {
    for (const control of main.querySelectorAll(selector)) control.setAttribute("aria-label", name);
  }
  for (const row of main.querySelectorAll("[data-param-name]")) {
    row.querySelector("select")?.setAttribute("aria-label", row.getAttribute("data-param-name") ?? "");
  }
  for (const button of main.querySelectorAll(".modal-btn")) button.removeAttribute("aria-label");
  for (const box of main.querySelectorAll("pre")) box.tabIndex = 0;
}

new MutationObserver(mend).observe(main, { childList: true, subtree: true });

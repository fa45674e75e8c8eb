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

/** A double click posts a form once. This is no module, so that it has run by the time a page can be clicked. */
{
  /** How long a form that was posted waits for the next page before it can be posted again. */
  const REPOST_MS = 10_000;
  /** @type {Map<HTMLFormElement, number>} */
  const postedAt = new Map();

  /**
   * From the attributes, since a field called "method" hides `form.method`.
   * @param {HTMLFormElement | null} form
   * @param {HTMLElement | null} button
   */
  const posts = (form, button) => (button?.getAttribute("formmethod") ?? form?.getAttribute("method")) === "post";

  addEventListener("pageshow", (event) => event.persisted && postedAt.clear());

  addEventListener("submit", (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    if (event.defaultPrevented || !posts(form, event.submitter)) return;
    if (event.timeStamp - (postedAt.get(form) ?? -Infinity) < REPOST_MS) event.preventDefault();
    else postedAt.set(form, event.timeStamp);
  });

  // A quick server has the next page up between the two clicks, often with another Accept in the same place.
  addEventListener("click", (event) => {
    const button = /** @type {Element} */ (event.target).closest("button");
    if (event.detail > 1 && button?.type === "submit" && posts(button.form, button)) event.preventDefault();
  });
}

/** Refuses too large an upload before it is sent, since the server would have to break it off. */

const input = /** @type {HTMLInputElement} */ (document.querySelector("#upload [type=file]"));

input.addEventListener("change", () => {
  const { mostFiles, mostBytes, tooMuch = "" } = input.dataset;
  const files = [...(input.files ?? [])];
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  input.setCustomValidity(files.length > Number(mostFiles) || bytes > Number(mostBytes) ? tooMuch : "");
  input.reportValidity();
});

export {};

/** My scenes: counts the scenes that are selected, and selects all of those on the page. */

const boxes = [.../** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll(".gallery [name=scene]"))];

function showCount() {
  const count = boxes.filter((box) => box.checked).length;
  for (const place of document.querySelectorAll("[data-count]")) {
    place.textContent = `${count} scene${count === 1 ? "" : "s"}`;
  }
}

document.addEventListener("change", showCount);
document.querySelector("#select-all")?.addEventListener("click", () => {
  for (const box of boxes) box.checked = true;
  showCount();
});
showCount();

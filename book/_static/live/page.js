/* global Easel, element, flashes, lineControl, paintControl, planeControl */

/** Replace a still figure with its live control, if the browser computes the same model. @param {Element} place */
async function comeAlive(place) {
  const given = JSON.parse(place.querySelector("script")?.textContent ?? "");
  if (given.kind === "flashes") {
    place.replaceChildren(flashes(given));
    return;
  }
  /** @type {Easel[]} */
  const easels = given.models.map((/** @type {ModelFile} */ file) => new Easel(file, 4));
  if (!(await Promise.all(easels.map((easel) => easel.ready))).every(Boolean)) return;
  const build = given.kind === "line" ? lineControl : given.kind === "plane" ? planeControl : paintControl;
  const { parts, ask } = build(given, easels);
  place.replaceChildren(...parts, element("p", {}, element("button", { onclick: ask }, "Draw again")));
  ask();
}

/** On a phone a figure's labels are tiny, so a tap opens it large. @param {HTMLImageElement} image */
function openLarge(image) {
  const close = element("button", {}, "Close");
  const dialog = element("dialog", { className: "numlib-large" }, close, element("img", { src: image.src, alt: image.alt }));
  dialog.onclick = () => dialog.close();
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".numlib-live").forEach(comeAlive);
  for (const image of document.querySelectorAll(".cell_output figure img")) {
    if (!(image instanceof HTMLImageElement)) continue;
    image.tabIndex = 0;
    image.onclick = () => openLarge(image);
    image.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // or the same press would close it
      openLarge(image);
    };
  }
});

/* global Easel, element, flashes, lineControl, paintControl, planeControl, steeringControl */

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
  /** @type {Record<string, (given: any, easels: Easel[]) => Control>} */
  const kinds = { line: lineControl, plane: planeControl, paint: paintControl, steering: steeringControl };
  const { parts, ask, waitsToBeSeen } = kinds[given.kind](given, easels);
  place.replaceChildren(...parts, element("p", {}, element("button", { onclick: ask }, "Draw again")));
  if (!waitsToBeSeen) return ask();
  const watcher = new IntersectionObserver((changes) => {
    if (!changes.some((change) => change.isIntersecting)) return;
    watcher.disconnect();
    ask();
  }, { rootMargin: "-25% 0px" });
  watcher.observe(place);
}

/** On a phone a figure's labels are tiny, so a tap opens it large. @param {HTMLImageElement} image */
function openLarge(image) {
  const bar = element("p", {}, element("button", {}, "Close"), element("span", {}, "Swipe sideways for the rest."));
  const large = element("img", { src: image.src, alt: image.alt, className: "dark-light" }); // which the theme does not dim
  const dialog = element("dialog", { className: "numlib-large" }, bar, element("div", { tabIndex: 0 }, large));
  const close = () => dialog.close();
  // A step of history, so that Back closes the figure and stays on the page.
  history.pushState("large figure", "");
  addEventListener("popstate", close, { once: true });
  dialog.onclick = close;
  dialog.onclose = () => {
    dialog.remove();
    if (history.state === "large figure") history.back();
  };
  document.body.append(dialog);
  dialog.showModal();
}

/** Pin a wide table's row labels, and the headings above them, while the rest scrolls. @param {HTMLTableElement} table */
function pinLabels(table) {
  const cells = [...table.rows].flatMap((row) => [...row.cells]);
  for (const cell of cells) cell.classList.remove("pinned");
  const width = table.parentElement?.clientWidth ?? 0;
  if (table.offsetWidth <= width) return;
  const labels = [...table.querySelectorAll("tbody :is(th, tr > :first-child)")];
  const left = table.getBoundingClientRect().left;
  const edge = Math.max(...labels.map((label) => label.getBoundingClientRect().right - left));
  const boxes = cells.map((cell) => cell.getBoundingClientRect());
  for (const [i, cell] of cells.entries()) {
    if (boxes[i].right - left > Math.min(edge + 1, 0.67 * width)) continue; // wider ones would hide the numbers
    cell.style.left = `${boxes[i].left - boxes[0].left}px`;
    cell.classList.add("pinned");
  }
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".numlib-live").forEach(comeAlive);
  for (const table of document.querySelectorAll(".cell_output table:is(.dataframe, .table)")) {
    if (!(table instanceof HTMLTableElement)) continue;
    new ResizeObserver(() => pinLabels(table)).observe(table.parentElement ?? table);
  }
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

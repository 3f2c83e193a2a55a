/* global countDots, element, sayDots, showPixels, slider, startFor */
/* exported steeringControl */

const PACE = 140; // milliseconds a row, slow enough to follow
const GLOW = [255, 150, 0];

/** The share of attention that falls on ink. @param {Progress} row */
const inkShare = ({ pixels, looks }) => looks.reduce((sum, look, i) => sum + (pixels[i] ? look : 0), 0);

/** The drawing so far, in grey, glowing where the head looks. @param {HTMLCanvasElement} canvas @param {Progress} row @param {Uint8Array} all */
function showAttention(canvas, { pixels, looks }, all) {
  const most = Math.max(...looks) || 1;
  showPixels(canvas, all, pixels.length, (i) => {
    const heat = (looks[i] / most) ** 0.7;
    return GLOW.map((glow) => heat * glow + (1 - heat) * 11 * pixels[i]);
  });
}

/**
 * @param {{models: ModelFile[], value: number, step: Shift}} given @param {Easel[]} easels
 * @returns {Control}
 */
function steeringControl({ models: [model], value, step }, [easel]) {
  /** @param {number} dots */
  const inWords = (dots) => (dots ? `${Math.abs(dots)} ${dots < 0 ? "fewer" : "more"}` : "no change");
  const push = slider("steer to", -3, 3, 1, 0, inWords);
  const canvas = element("canvas", { width: 32, height: 32, role: "img", ariaLabel: "The drawing, and where the head looks" });
  const bars = Array.from({ length: 32 }, () => element("div"));
  const chart = element("div", { className: "bars touchable" }, ...bars);
  const about = { role: "slider", ariaLabel: "The row to look back at", ariaOrientation: "vertical", ariaValueMin: "1", ariaValueMax: "32" };
  const stage = element("div", { className: "stage", tabIndex: 0, ...about }, canvas, chart);
  const [reading, result] = [element("p", { className: "reading" }), element("p", { role: "status", className: "result" })];
  /** @type {Progress[]} */
  let rows = [];
  let shown = 0;

  /** @param {number} row */
  const show = (row) => {
    shown = Math.min(Math.max(row, 0), rows.length - 1);
    showAttention(canvas, rows[shown], rows[rows.length - 1].pixels);
    bars.forEach((bar, i) => bar.classList.toggle("now", i === shown));
    stage.ariaValueNow = String(shown + 1);
    const share = Math.round(100 * inkShare(rows[shown]));
    stage.ariaValueText = reading.textContent = `Row ${shown + 1}: ${share}% of its attention is on ink.`;
  };
  easel.onrow = (row) => {
    if (!rows.length) for (const bar of bars) bar.style.width = "0";
    bars[rows.length].style.width = `${100 * inkShare(row)}%`;
    rows.push(row);
    show(rows.length - 1);
    if (rows.length < 32) return;
    const drew = element("b", {}, `Asked for ${value}, it drew ${sayDots(countDots(row.pixels))}.`);
    result.replaceChildren(drew, " Move over the bars to go back to any row.");
  };
  stage.onpointerdown = stage.onpointermove = (event) => {
    const { top, height } = canvas.getBoundingClientRect();
    if (rows.length === 32) show(Math.floor((32 * (event.clientY - top)) / height));
  };
  stage.onkeydown = (event) => {
    const row = { ArrowUp: shown - 1, ArrowDown: shown + 1, Home: 0, End: 31 }[event.key];
    if (row === undefined || rows.length < 32) return;
    event.preventDefault();
    show(row);
  };
  const ask = () => {
    const dots = push.input.valueAsNumber;
    rows = [];
    result.textContent = `Asked for ${value}${dots ? `, and steered to ${inWords(dots)}` : ""}. Drawing…`;
    const shift = step.map((head) => ({ ...head, add: head.add.map((each) => dots * each) }));
    easel.draw(startFor(model, value), { shift, pace: PACE });
  };
  push.input.addEventListener("input", ask);

  easel.tiles[0].view.remove(); // the stage shows it
  easel.view.classList.add("others");
  /** @param {string} title @param {string} text */
  const heading = (title, text) => element("div", {}, element("b", {}, title), element("br"), text);
  const headings = [heading("Where the head looks", "Orange, over the grey drawing."), heading("Its count", "Share on ink.")];
  const axis = element("div", { className: "axis" }, ...["0", "50", "100%"].map((tick) => element("span", {}, tick)));
  const figure = element("div", { className: "steering" }, ...headings, stage, axis);
  const more = element("p", {}, "Three more drawings, steered alike:");
  return { parts: [push.view, figure, reading, result, more, easel.view], ask, waitsToBeSeen: true };
}

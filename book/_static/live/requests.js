/* global element, showPixels */
/* exported lineControl, planeControl, paintControl */

/** @typedef {{parts: Node[], ask: () => void, waitsToBeSeen?: boolean}} Control */

/**
 * @param {string} name @param {number} least @param {number} most @param {number} step @param {number} value
 * @param {(value: number) => string} say
 */
function slider(name, least, most, step, value, say = String) {
  const [min, max] = [String(least), String(most)];
  const input = element("input", { type: "range", min, max, step: String(step), ariaLabel: name });
  const output = element("output", {}, say(value));
  input.valueAsNumber = value;
  input.addEventListener("input", () => (output.value = input.ariaValueText = say(input.valueAsNumber)));
  return { input, view: element("label", {}, element("span", {}, `${name} `, output), input) };
}

/**
 * The start vector for any n: between the learned ones, or on along the first or last step.
 * @param {ModelFile} model @param {number} n
 */
function startFor({ numerosities, starts }, n) {
  if (numerosities.length === 1) return starts[0];
  const i = Math.min(Math.max(numerosities.filter((known) => known <= n).length, 1), starts.length - 1);
  const share = (n - numerosities[i - 1]) / (numerosities[i] - numerosities[i - 1]);
  return starts[i - 1].map((low, j) => low + share * (starts[i][j] - low));
}

/**
 * @param {{models: ModelFile[], most: number, step: number, value: number}} given @param {Easel[]} easels
 * @returns {Control}
 */
function lineControl({ models: [model], most, step, value }, [easel]) {
  const known = model.numerosities;
  const last = Math.max(...known);
  const { input, view } = slider("dots asked for", known[0], most, step, value);
  const note = element("p");
  const ask = () => {
    const n = input.valueAsNumber;
    const how = n > last ? "Expect it to fail" : "Its request is a blend of those for its neighbours";
    note.textContent = known.includes(n)
      ? `It was taught ${n}.${most > last ? ` Try a number past ${last}, which it was not.` : ""}`
      : `It was never taught ${n}. ${how}.`;
    easel.draw(startFor(model, n));
  };
  input.addEventListener("input", ask);
  return { parts: [view, easel.view, note], ask };
}

/**
 * Follow a mouse or a finger while it is down, in the canvas's own pixels.
 * @param {HTMLCanvasElement} canvas @param {(to: number[], from: number[]) => void} visit
 */
function onDrag(canvas, visit) {
  let last = [0, 0];
  canvas.classList.add("touchable");
  canvas.onpointerdown = canvas.onpointermove = (event) => {
    if (event.type === "pointerdown") canvas.setPointerCapture(event.pointerId);
    if (!canvas.hasPointerCapture(event.pointerId)) return;
    const scale = canvas.width / canvas.clientWidth;
    const here = [event.offsetX * scale, event.offsetY * scale];
    visit(here, event.type === "pointerdown" ? here : last);
    last = here;
  };
}

/**
 * @param {{models: ModelFile[], mean: number[], axes: number[][], points: number[][]}} given
 * @param {Easel[]} easels
 * @returns {Control}
 */
function planeControl({ models: [model], mean, axes, points }, [easel]) {
  const ariaLabel = "The plane of the first two components. Drag the point, or use the arrow keys";
  const canvas = element("canvas", { width: 960, height: 540, className: "plane", tabIndex: 0, ariaLabel });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const zoom = Math.min(...points.flatMap(([x, y]) => [350 / Math.abs(x), 200 / Math.abs(y)]));
  let [across, down] = [480, 270];
  const ask = () => {
    Object.assign(pen, { fillStyle: "white", font: "40px sans-serif", textAlign: "center", lineWidth: 6 });
    pen.fillRect(0, 0, 960, 540);
    pen.fillStyle = "#ddd";
    pen.fillRect(0, 269, 960, 2);
    pen.fillRect(479, 0, 2, 540);
    pen.fillStyle = "#0072B2";
    for (const [i, [x, y]] of points.entries()) {
      pen.fillText(String(model.numerosities[i]), 480 + zoom * x, 284 - zoom * y);
    }
    pen.strokeStyle = "#D55E00";
    pen.beginPath();
    pen.arc(across, down, 26, 0, 7);
    pen.stroke();
    const [x, y] = [(across - 480) / zoom, (270 - down) / zoom];
    easel.draw(mean.map((middle, j) => middle + x * axes[0][j] + y * axes[1][j]));
  };
  /** @param {number[]} to */
  const move = ([x, y]) => {
    [across, down] = [Math.min(Math.max(x, 0), 960), Math.min(Math.max(y, 0), 540)];
    ask();
  };
  onDrag(canvas, move);
  canvas.onkeydown = (event) => {
    const step = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] }[event.key];
    if (!step) return;
    event.preventDefault();
    move([across + step[0], down + step[1]]);
  };
  const note = element("p", {}, "Drag the ring. The first component runs to the right, and the second up.");
  return { parts: [canvas, easel.view, note], ask };
}

/**
 * @param {{models: ModelFile[], value: number, top: number[]}} given @param {Easel[]} easels
 * @returns {Control}
 */
function paintControl({ models, value, top: first }, easels) {
  const top = Uint8Array.from(first);
  const ariaLabel = "The top half of a picture, to paint on";
  const canvas = element("canvas", { width: 32, height: 16, className: "top", role: "img", ariaLabel });
  const known = models[0].numerosities;
  const asked = slider("dots asked for", known[0], Math.max(...known), 1, value);
  const brush = slider("radius of the brush", 2, 5, 0.1, 2.9);
  const ask = () => {
    showPixels(canvas, top);
    for (const [i, easel] of easels.entries()) easel.draw(startFor(models[i], asked.input.valueAsNumber), { top });
  };
  /** @param {number} x @param {number} y */
  const dab = (x, y) => {
    for (let i = 0; i < top.length; i++) {
      const distance = Math.hypot((i % 32) + 0.5 - x, (i >> 5) + 0.5 - y) / brush.input.valueAsNumber;
      top[i] = Math.max(top[i], Math.floor(15 * Math.fround(Math.exp(-(distance ** 8)))));
    }
  };
  onDrag(canvas, ([x, y], [fromX, fromY]) => {
    const dabs = Math.ceil(2 * Math.hypot(x - fromX, y - fromY)) || 1; // a fast stroke reports few points
    for (let i = 0; i < dabs; i++) dab(x + ((fromX - x) * i) / dabs, y + ((fromY - y) * i) / dabs);
    showPixels(canvas, top);
  });
  canvas.onpointerup = asked.input.oninput = ask;
  const clear = element("button", { onclick: () => (top.fill(0), ask()) }, "Clear");
  const add = () => (dab(7 + 21 * Math.random(), 6 + 6 * Math.random()), ask());
  const buttons = element("p", {}, clear, element("button", { onclick: add }, "Add a dot"));
  const hint = element("p", {}, "Click or drag in the black box to paint.");
  const rows = easels.flatMap((easel, i) => [element("p", {}, `Finished by ${models[i].name}:`), easel.view]);
  return { parts: [asked.view, brush.view, hint, canvas, buttons, ...rows], ask };
}

/* global PixelTransformer, countDots */
/* exported Easel, element, showPixels, sayDots */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {object} properties @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {number} count */
const sayDots = (count) => `${count} ${count === 1 ? "dot" : "dots"}`;

/**
 * Show an image. Past the `done` pixels it is veiled in blue, as what is still to come.
 * @param {HTMLCanvasElement} canvas @param {ArrayLike<number>} pixels @param {number} done
 * @param {(i: number) => number[]} colour of a pixel that is done
 */
function showPixels(canvas, pixels, done = 1024, colour = (i) => Array(3).fill(17 * pixels[i])) {
  const image = new ImageData(32, 32);
  for (let i = 0; i < 1024; i++) {
    image.data.set(i < done ? colour(i) : [40, 65, 95].map((blue) => blue + 9 * (pixels[i] ?? 0)), 4 * i);
    image.data[4 * i + 3] = 255;
  }
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

/** What the worker runs. It pauses before each row, so that a newer request can take over. */
function serveDrawings() {
  /** @type {PixelTransformer} */
  let model;
  let newest = 0;
  self.onmessage = async ({ data: { file, request, images, start, top, shift, pace } }) => {
    if (file) {
      model = new PixelTransformer(file);
      self.postMessage({ faithful: model.isFaithful() });
      return;
    }
    newest = request;
    const { port1, port2 } = new MessageChannel(); // a timer would take at least 4 ms a row
    for (let image = 0; image < images && newest === request; image++) {
      const rows = model.draw(start, Array.from({ length: 1024 }, Math.random), top, shift);
      for (let row = 0; row < 32; row++) {
        await new Promise((resume) => {
          port1.onmessage = resume;
          if (pace && !image) setTimeout(resume, pace);
          else port2.postMessage(null);
        });
        if (newest !== request) break;
        self.postMessage({ request, image, ...rows.next().value });
      }
    }
    port1.close();
  };
}

/** A row of drawings, each with its count, which one model fills from a worker. */
class Easel {
  /** @param {ModelFile} file @param {number} images */
  constructor(file, images) {
    this.request = 0;
    this.tiles = Array.from({ length: images }, () => {
      const canvas = element("canvas", { width: 32, height: 32, role: "img", ariaLabel: `A drawing by ${file.name}` });
      const count = element("span", { className: "count" });
      return { canvas, count, shown: new Uint8Array(1024), view: element("div", {}, canvas, count) };
    });
    this.view = element("div", { className: "easel" }, ...this.tiles.map((tile) => tile.view));
    /** @type {((row: Progress) => void) | undefined} told of each row of the first drawing */
    this.onrow = undefined;
    // A page opened from a file may not load a worker's script, but may make one.
    const source = new Blob([`${PixelTransformer}; (${serveDrawings})()`], { type: "text/javascript" });
    this.worker = new Worker(URL.createObjectURL(source));
    /** @type {Promise<boolean>} */
    this.ready = new Promise((settle) => {
      this.worker.onmessage = ({ data }) => {
        if ("faithful" in data) settle(data.faithful);
        if (data.request === this.request) this.receive(data);
      };
    });
    this.worker.postMessage({ file });
  }

  /** @param {Progress & {image: number}} row */
  receive({ image, pixels, looks }) {
    const { canvas, count, shown } = this.tiles[image];
    shown.set(pixels);
    showPixels(canvas, shown, pixels.length);
    if (!image) this.onrow?.({ pixels, looks });
    if (pixels.length < 1024) return;
    count.textContent = sayDots(countDots(pixels));
    this.view.ariaBusy = String(image < this.tiles.length - 1);
  }

  /**
   * The old drawings stay, veiled, until new rows cover them.
   * @param {number[]} start
   * @param {{top?: ArrayLike<number>, shift?: Shift, pace?: number}} how `pace`: ms before each row of the first
   */
  draw(start, { top = [], shift = [], pace = 0 } = {}) {
    for (const { canvas, count, shown } of this.tiles) {
      shown.set(top);
      showPixels(canvas, shown, top.length);
      count.textContent = "";
    }
    this.view.ariaBusy = "true";
    this.worker.postMessage({ request: ++this.request, images: this.tiles.length, start, top, shift, pace });
  }
}

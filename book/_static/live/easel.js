/* global PixelTransformer */
/* exported Easel, element, showPixels */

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

/**
 * Show the first pixels of an image. Those still to come are blue.
 * @param {HTMLCanvasElement} canvas @param {ArrayLike<number>} pixels
 */
function showPixels(canvas, pixels) {
  const image = new ImageData(32, 32);
  for (let i = 0; i < 1024; i++) {
    const grey = 17 * pixels[i];
    image.data.set(i < pixels.length ? [grey, grey, grey, 255] : [70, 100, 130, 255], 4 * i);
  }
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

/** What the worker runs. It pauses after each row, so that a newer request can take over. */
function serveDrawings() {
  /** @type {PixelTransformer} */
  let model;
  let newest = 0;
  self.onmessage = async ({ data }) => {
    if (data.file) {
      model = new PixelTransformer(data.file);
      self.postMessage({ faithful: model.isFaithful() });
      return;
    }
    newest = data.request;
    for (let image = 0; image < data.images; image++) {
      const draws = Array.from({ length: 1024 }, Math.random);
      for (const pixels of model.draw(data.start, draws, data.top)) {
        self.postMessage({ request: data.request, image, pixels });
        await new Promise((resume) => setTimeout(resume));
        if (newest !== data.request) return;
      }
    }
  };
}

/** A row of canvases, which one model fills from a worker. */
class Easel {
  /** @param {ModelFile} file @param {number} images */
  constructor(file, images) {
    this.request = 0;
    this.canvases = Array.from({ length: images }, () =>
      element("canvas", { width: 32, height: 32, role: "img", ariaLabel: `A drawing by ${file.name}` }),
    );
    this.view = element("div", { className: "easel" }, ...this.canvases);
    // A page opened from a file may not load a worker's script, but may make one.
    const source = new Blob([`${PixelTransformer}; (${serveDrawings})()`], { type: "text/javascript" });
    this.worker = new Worker(URL.createObjectURL(source));
    /** @type {Promise<boolean>} */
    this.ready = new Promise((settle) => {
      this.worker.onmessage = ({ data }) => {
        if ("faithful" in data) settle(data.faithful);
        if (data.request !== this.request) return;
        showPixels(this.canvases[data.image], data.pixels);
        this.view.ariaBusy = String(data.image < images - 1 || data.pixels.length < 1024);
      };
    });
    this.worker.postMessage({ file });
  }

  /** @param {number[]} start @param {ArrayLike<number>} top */
  draw(start, top = []) {
    for (const canvas of this.canvases) showPixels(canvas, top);
    this.view.ariaBusy = "true";
    this.worker.postMessage({ request: ++this.request, images: this.canvases.length, start, top });
  }
}

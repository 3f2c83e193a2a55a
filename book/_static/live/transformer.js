/* exported PixelTransformer */

/**
 * @typedef {{width: number, heads: number, layers: number, hidden: number, last_norm: boolean,
 *   weights: Record<string, string>, trial: {pixels: number[], logits: number[]},
 *   name: string, numerosities: number[], starts: number[][]}} ModelFile
 */

/** The paper's Transformer, one pixel at a time. It refers to nothing else, so a worker can copy it. */
class PixelTransformer {
  /** @param {ModelFile} file */
  constructor(file) {
    this.file = file;
    /** @type {Record<string, Float32Array>} */
    this.weights = {};
    for (const [name, text] of Object.entries(file.weights)) {
      const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
      this.weights[name] = new Float32Array(bytes.buffer);
    }
    const cache = () => Array.from({ length: file.layers }, () => new Float32Array(1024 * file.width));
    this.keys = cache();
    this.values = cache();
    this.scores = new Float64Array(1024);
  }

  /** @param {string} name @param {Float64Array} x */
  linear(name, x) {
    const weight = this.weights[`${name}.weight`];
    const y = Float64Array.from(this.weights[`${name}.bias`]);
    for (let i = 0, at = 0; i < y.length; i++) {
      let sum = 0;
      for (let j = 0; j < x.length; j++) sum += weight[at++] * x[j];
      y[i] += sum;
    }
    return y;
  }

  /** @param {string} name @param {Float64Array} x */
  norm(name, x) {
    const [gain, bias] = [this.weights[`${name}.weight`], this.weights[`${name}.bias`]];
    const mean = x.reduce((sum, v) => sum + v, 0) / x.length;
    const spread = Math.sqrt(x.reduce((sum, v) => sum + (v - mean) ** 2, 0) / x.length + 1e-5);
    return x.map((v, i) => ((v - mean) / spread) * gain[i] + bias[i]);
  }

  /** @param {number} layer @param {number} place @param {Float64Array} qkv */
  attend(layer, place, qkv) {
    const { width, heads } = this.file;
    const [keys, values, scores] = [this.keys[layer], this.values[layer], this.scores];
    const size = width / heads;
    const scale = 1 / Math.sqrt(size);
    const seen = new Float64Array(width);
    keys.set(qkv.subarray(width, 2 * width), place * width);
    values.set(qkv.subarray(2 * width), place * width);
    for (let first = 0; first < width; first += size) {
      const end = first + size;
      let most = -Infinity;
      let total = 0;
      for (let past = 0; past <= place; past++) {
        let score = 0;
        for (let j = first, at = past * width + first; j < end; j++) score += qkv[j] * keys[at++];
        scores[past] = score;
        if (score > most) most = score;
      }
      for (let past = 0; past <= place; past++) {
        const weight = Math.exp((scores[past] - most) * scale);
        total += weight;
        for (let j = first, at = past * width + first; j < end; j++) seen[j] += weight * values[at++];
      }
      for (let j = first; j < end; j++) seen[j] /= total;
    }
    return seen;
  }

  /**
   * The logits of the pixel at `place`. The places before it must have been stepped through.
   * @param {number} place @param {ArrayLike<number>} start @param {ArrayLike<number>} pixels
   */
  step(place, start, pixels) {
    const { width, layers } = this.file;
    const { pixels: greys, positions } = this.weights;
    let h = Float64Array.from(
      { length: width },
      (_, j) => (place ? greys[pixels[place - 1] * width + j] : start[j]) + positions[place * width + j],
    );
    for (let layer = 0; layer < layers; layer++) {
      const name = `layers.${layer}`;
      const mixed = this.linear(`${name}.mix`, this.attend(layer, place, this.linear(`${name}.qkv`, h)));
      const a = this.norm(`${name}.norm1`, h.map((v, j) => v + mixed[j]));
      const down = this.linear(`${name}.down`, this.linear(`${name}.up`, a).map((v) => Math.max(v, 0)));
      h = this.norm(`${name}.norm2`, a.map((v, j) => v + down[j]));
    }
    return this.linear("head", this.file.last_norm ? this.norm("last_norm", h) : h);
  }

  /** Whether this is the function that Python computed. An edited model may be another. */
  isFaithful() {
    const { pixels, logits } = this.file.trial;
    for (let place = 0; place < pixels.length; place++) this.step(place, this.file.starts[0], pixels);
    const ours = this.step(pixels.length, this.file.starts[0], pixels);
    return logits.every((logit, level) => Math.abs(logit - ours[level]) < 5e-3);
  }

  /**
   * Equation 13, from one uniform draw for each pixel after `top`. Yields the image after each row.
   * @param {ArrayLike<number>} start @param {ArrayLike<number>} draws @param {ArrayLike<number>} top
   */
  *draw(start, draws, top) {
    const pixels = new Uint8Array(1024);
    pixels.set(top);
    for (let place = 0; place < 1024; place++) {
      const logits = this.step(place, start, pixels);
      if (place < top.length) continue;
      const most = Math.max(...logits);
      const odds = logits.map((logit) => Math.exp(logit - most));
      let left = draws[place] * odds.reduce((sum, v) => sum + v);
      while (pixels[place] < 15 && (left -= odds[pixels[place]]) >= 0) pixels[place]++;
      if (place % 32 === 31) yield pixels.slice(0, place + 1);
    }
  }
}

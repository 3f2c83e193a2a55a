/* exported PixelTransformer */

/**
 * @typedef {{width: number, heads: number, layers: number, hidden: number, last_norm: boolean,
 *   weights: Record<string, string>, trial: {pixels: number[], logits: number[]},
 *   name: string, numerosities: number[], starts: number[][]}} ModelFile
 * @typedef {{layer: number, head: number, add: number[]}[]} Shift what to add to some heads' outputs
 * @typedef {{pixels: Uint8Array, looks: Float32Array}} Progress
 * @typedef {{weight: Float32Array, bias: Float32Array, out: Float32Array}} Part
 * @typedef {{keys: Float32Array, values: Float32Array, looks: Float32Array, add: Float32Array}} Head
 */

/** The paper's Transformer, one pixel at a time. It refers to nothing else, so a worker can copy it. */
class PixelTransformer {
  /** @param {ModelFile} file */
  constructor(file) {
    /** @param {string} name */
    const read = (name) => {
      const text = atob(file.weights[name]);
      const bytes = new Uint8Array(text.length);
      for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
      return new Float32Array(bytes.buffer);
    };
    /** Each part keeps the room for its output, since allocating is slow. @param {string} name */
    const part = (name) => ({ weight: read(`${name}.weight`), bias: read(`${name}.bias`), out: read(`${name}.bias`) });
    const zeros = (/** @type {number} */ length) => new Float32Array(length);
    const size = file.width / file.heads;
    const head = () => ({ keys: zeros(1024 * size), values: zeros(size * 1024), looks: zeros(1024), add: zeros(size) });
    this.file = file;
    this.greys = read("pixels");
    this.positions = read("positions");
    this.room = { input: zeros(file.width), seen: zeros(file.width), query: zeros(size), blend: zeros(size) };
    this.layers = Array.from({ length: file.layers }, (_, i) => ({
      parts: ["qkv", "mix", "norm1", "up", "down", "norm2"].map((name) => part(`layers.${i}.${name}`)),
      heads: Array.from({ length: file.heads }, head),
    }));
    this.lastNorm = file.last_norm ? part("last_norm") : null;
    this.readout = part("head");
  }

  /**
   * y = matrix × x, where nearly all the time goes. Rows in fours are much quicker.
   * The spare rows of the last four do no harm: typed arrays ignore what falls past their end.
   * @param {Float32Array} matrix @param {Float32Array} x @param {Float32Array} y
   * @param {number} rows @param {number} columns @param {number} stride from one row to the next
   */
  multiply(matrix, x, y, rows, columns, stride) {
    for (let i = 0; i < rows; i += 4) {
      let a = 0, b = 0, c = 0, d = 0;
      for (let j = 0, at = i * stride; j < columns; j++, at++) {
        const factor = x[j];
        a += factor * matrix[at];
        b += factor * matrix[at + stride];
        c += factor * matrix[at + 2 * stride];
        d += factor * matrix[at + 3 * stride];
      }
      y[i] = a;
      y[i + 1] = b;
      y[i + 2] = c;
      y[i + 3] = d;
    }
  }

  /** @param {Part} part @param {Float32Array} x */
  linear({ weight, bias, out }, x) {
    this.multiply(weight, x, out, out.length, x.length, x.length);
    for (let i = 0; i < out.length; i++) out[i] += bias[i];
    return out;
  }

  /** @param {Part} part @param {Float32Array} x @param {Float32Array} [residual] added first */
  norm({ weight, bias, out }, x, residual) {
    let mean = 0;
    let variance = 0;
    for (let i = 0; i < x.length; i++) mean += (out[i] = x[i] + (residual ? residual[i] : 0)) / x.length;
    for (let i = 0; i < x.length; i++) variance += ((out[i] - mean) * (out[i] - mean)) / x.length;
    const scale = 1 / Math.sqrt(variance + 1e-5);
    for (let i = 0; i < x.length; i++) out[i] = (out[i] - mean) * scale * weight[i] + bias[i];
    return out;
  }

  /**
   * Writes one head's part of `seen`, and leaves its attention, not yet divided by the sum, in `looks`.
   * @param {Head} head @param {number} first its first column @param {number} place @param {Float32Array} qkv
   */
  attend({ keys, values, looks, add }, first, place, qkv) {
    const { query, blend, seen } = this.room;
    const [size, width] = [query.length, seen.length];
    for (let j = 0; j < size; j++) {
      query[j] = qkv[first + j] / Math.sqrt(size);
      keys[place * size + j] = qkv[width + first + j];
      values[j * 1024 + place] = qkv[2 * width + first + j];
    }
    this.multiply(keys, query, looks, place + 1, size, size);
    let most = -Infinity;
    let total = 0;
    for (let past = 0; past <= place; past++) if (looks[past] > most) most = looks[past];
    for (let past = 0; past <= place; past++) total += looks[past] = Math.exp(looks[past] - most);
    this.multiply(values, looks, blend, size, place + 1, 1024);
    for (let j = 0; j < size; j++) seen[first + j] = blend[j] / total + add[j];
  }

  /**
   * The logits of the pixel at `place`. The places before it must have been stepped through.
   * @param {number} place @param {ArrayLike<number>} start @param {ArrayLike<number>} pixels
   */
  step(place, start, pixels) {
    const { width } = this.file;
    const { input, query, seen } = this.room;
    /** @type {Float32Array} */
    let h = input;
    for (let j = 0; j < width; j++) {
      h[j] = (place ? this.greys[pixels[place - 1] * width + j] : start[j]) + this.positions[place * width + j];
    }
    for (const { parts, heads } of this.layers) {
      const [qkv, mix, norm1, up, down, norm2] = parts;
      this.linear(qkv, h);
      heads.forEach((head, i) => this.attend(head, i * query.length, place, qkv.out));
      const a = this.norm(norm1, this.linear(mix, seen), h);
      const hidden = this.linear(up, a);
      for (let j = 0; j < hidden.length; j++) if (hidden[j] < 0) hidden[j] = 0;
      h = this.norm(norm2, this.linear(down, hidden), a);
    }
    return this.linear(this.readout, this.lastNorm ? this.norm(this.lastNorm, h) : h);
  }

  /** Whether this is the function that Python computed. An edited model may be another. */
  isFaithful() {
    const { pixels, logits } = this.file.trial;
    for (let place = 0; place < pixels.length; place++) this.step(place, this.file.starts[0], pixels);
    const ours = this.step(pixels.length, this.file.starts[0], pixels);
    return logits.every((logit, level) => Math.abs(logit - ours[level]) < 5e-3);
  }

  /**
   * Equation 13, from one uniform draw for each pixel after `top`. After each row it yields the pixels
   * so far, and the attention on each by the first head of `shift`: its mean over the row's black pixels.
   * @param {ArrayLike<number>} start @param {ArrayLike<number>} draws @param {ArrayLike<number>} top
   * @param {Shift} shift @returns {Generator<Progress>}
   */
  *draw(start, draws, top, shift = []) {
    for (const { heads } of this.layers) for (const head of heads) head.add.fill(0);
    for (const { layer, head, add } of shift) this.layers[layer].heads[head].add.set(add);
    const watched = shift.length ? this.layers[shift[0].layer].heads[shift[0].head] : null;
    const pixels = new Uint8Array(1024);
    pixels.set(top);
    for (let end = 32; end <= 1024; end += 32) {
      const looks = new Float32Array(end);
      let black = 0;
      for (let place = end - 32; place < end; place++) {
        const logits = this.step(place, start, pixels);
        if (place >= top.length) pixels[place] = this.choose(logits, draws[place]);
        if (!watched || pixels[place]) continue;
        const total = watched.looks.subarray(0, place + 1).reduce((sum, each) => sum + each);
        for (let i = 0; i < place; i++) looks[i] += watched.looks[i + 1] / total; // place i + 1 holds pixel i
        black++;
      }
      yield { pixels: pixels.slice(0, Math.max(end, top.length)), looks: black ? looks.map((v) => v / black) : looks };
    }
  }

  /** The grey level that a uniform draw picks. @param {Float32Array} logits @param {number} draw */
  choose(logits, draw) {
    const most = Math.max(...logits);
    const odds = logits.map((logit) => Math.exp(logit - most));
    let left = draw * odds.reduce((sum, each) => sum + each);
    let level = 0;
    while (level < 15 && (left -= odds[level]) >= 0) level++;
    return level;
  }
}

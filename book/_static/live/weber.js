/* exported fitWeber */

/** Φ, to seven significant figures even in its tails, by Simpson's rule. @param {number} z */
function normalBelow(z) {
  let sum = 0;
  for (let i = 0; i <= 800; i++) {
    sum += (i % 800 ? 2 + 2 * (i % 2) : 1) * Math.exp(-((Math.abs(z) + i / 100) ** 2) / 2);
  }
  const tail = sum / 300 / Math.sqrt(2 * Math.PI);
  return z < 0 ? tail : 1 - tail;
}

/** Where a falling function passes zero. @param {(x: number) => number} f */
function root(f, low = -100, high = 100) {
  while (high - low > 1e-7) {
    const middle = (low + high) / 2;
    if (f(middle) > 0) low = middle;
    else high = middle;
  }
  return low;
}

/**
 * One subject's Weber fraction and its 95% interval, as `numlib.score_comparison` gives them.
 * @param {{n1: number, n2: number, choice: number}[]} trials
 * @returns {number[] | null} null if the choices do not favour the larger number
 */
function fitWeber(trials) {
  const x = trials.map(({ n1, n2, choice }) => ((choice === 1 ? 1 : -1) * (n1 - n2)) / Math.hypot(n1, n2));
  /** @param {(x: number) => number} f */
  const total = (f) => x.reduce((sum, each) => sum + f(each), 0);
  if (x.every((each) => each > 0)) {
    return [0, 0, 1 / root((slope) => Math.log(0.025) - total((v) => Math.log(normalBelow(slope * v))), 0)];
  }
  /** @param {number} z */
  const hazard = (z) => Math.exp(-(z ** 2) / 2) / Math.sqrt(2 * Math.PI) / normalBelow(z);
  const slope = root((b) => total((v) => v * hazard(b * v)));
  const reach = 1.959964 / Math.sqrt(total((v) => v * v * hazard(slope * v) * hazard(-slope * v)));
  return slope > reach ? [1 / slope, 1 / (slope + reach), 1 / (slope - reach)] : null;
}

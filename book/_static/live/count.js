/* exported countDots */

/** Each pixel's neighbours, and itself. */
const AROUND = Array.from({ length: 1024 }, (_, i) =>
  [-33, -32, -31, -1, 0, 1, 31, 32, 33]
    .map((step) => i + step)
    .filter((j) => j >= 0 && j < 1024 && Math.abs((j % 32) - (i % 32)) < 2),
);

/** How far a pixel is from the edge, or from one below `level`. @param {ArrayLike<number>} pixels @param {number} i @param {number} level */
function depth(pixels, i, level) {
  if (pixels[i] < level) return 0;
  const [x, y] = [i % 32, i >> 5];
  let least = Math.min(x + 1, y + 1, 32 - x, 32 - y) ** 2;
  for (let j = 0; j < 1024; j++) {
    const [across, down] = [(j % 32) - x, (j >> 5) - y];
    if (pixels[j] < level) least = Math.min(least, across * across + down * down);
  }
  return Math.sqrt(least);
}

/** Spread each value to its neighbours, never above `land`. @param {number[]} water @param {number[]} land */
function flood(water, land) {
  const changed = water.map((_, i) => i);
  for (const i of changed) {
    for (const j of AROUND[i]) {
      if (Math.min(water[i], land[j]) <= water[j]) continue;
      water[j] = Math.min(water[i], land[j]);
      changed.push(j);
    }
  }
  return water;
}

/**
 * The dots in a drawing, even where they touch: `count_hills` of numlib/counters/blobs.py, which explains it.
 * @param {ArrayLike<number>} pixels
 */
function countDots(pixels) {
  const land = AROUND.map((_, i) => Math.round(20 * (depth(pixels, i, 4) + depth(pixels, i, 10) + depth(pixels, i, 14))));
  const levelled = flood(land.map((height) => height - 18), land);
  const below = flood(levelled.map((height) => height - 1), levelled);
  const summits = land.map((height, i) => (levelled[i] > below[i] && height >= 36 ? Infinity : -1));
  const labels = flood(summits.map((most, i) => Math.min(i, most)), summits);
  return labels.filter((label, i) => label === i).length;
}

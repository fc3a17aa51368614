// PLA, pocket and the widest margin, for points {x, y, label} in the plane. Weights are
// [w0, w1, w2]. Coordinates are small multiples of a power of two, so every sign is exact.

import { dot, norm, plus, times } from "./vectors.js";

export const MOST_UPDATES = 1000;

const signedRow = ({ x, y, label }) => [label, label * x, label * y];

/** The share of the points that the weights get wrong. A score of 0 predicts -1. */
const errorOf = (w, points) =>
  points.filter(({ x, y, label }) => dot(w, [1, x, y]) > 0 !== label > 0).length /
  (points.length || 1);

/**
 * PLA from zero weights, round and round the points. Entry t has the weights after t updates, their
 * error, the entry that is in the pocket, and the next point to be corrected, which is -1 if none is.
 */
export function runPla(points) {
  const rows = points.map(signedRow);
  const steps = [];
  let w = [0, 0, 0];
  let place = 0;
  while (true) {
    const ahead = rows.findIndex((_, i) => dot(w, rows[(place + i) % rows.length]) <= 0);
    const next = ahead < 0 ? -1 : (place + ahead) % rows.length;
    const step = { w, error: errorOf(w, points), next };
    const kept = steps.at(-1)?.pocket;
    step.pocket = kept && next >= 0 && kept.error <= step.error ? kept : step;
    steps.push(step);
    if (next < 0 || steps.length > MOST_UPDATES) return steps;
    w = plus(w, rows[next]);
    place = next + 1;
  }
}

const crossProduct = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

/** For each one, two or three rows: the direction of the shortest w that scores 1 on all of them. */
function* supportedDirections(rows) {
  for (const [i, a] of rows.entries()) {
    yield a;
    for (const [j, b] of rows.slice(0, i).entries()) {
      yield plus(times(a, dot(b, b) - dot(a, b)), times(b, dot(a, a) - dot(a, b)));
      for (const c of rows.slice(0, j)) {
        const normal = plus(crossProduct(a, b), crossProduct(plus(b, times(a, -1)), c));
        yield times(normal, Math.sign(dot(normal, a)));
      }
    }
  }
}

/** The separator of length 1 with the widest margin, or null. At most three rows fix it. */
export function widestMargin(points) {
  const rows = points.map(signedRow);
  let best = null;
  for (const w of supportedDirections(rows)) {
    if (!rows.every((row) => dot(w, row) > 0)) continue;
    const margin = Math.min(...rows.map((row) => dot(w, row))) / norm(w);
    if (!best || margin > best.margin) best = { w: times(w, 1 / norm(w)), margin };
  }
  return best;
}

export const radiusOf = (points) => Math.max(...points.map((point) => norm(signedRow(point))));

/** R² / ρ², rounded down. The allowance keeps rounding from dropping a whole ratio by one. */
export const updateBound = (radius, margin) => Math.floor((radius / margin) ** 2 * (1 + 1e-12));

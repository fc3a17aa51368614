// Least squares with weight decay on the Legendre polynomials, and its bias and variance for the
// target sin(πx) with x uniform on [-1, 1].

import { normalDraw, uniformDraws } from "./random.js";
import { dot, range, spaced, sum } from "./vectors.js";

const TERMS = 11;
const WIDTH = TERMS + 1;
const DATA_SETS = 1000;

export const sine = (x) => Math.sin(Math.PI * x);

/** P0(x), ..., P10(x). They are orthogonal, and the mean square of Pq is 1 / (2q + 1). */
export function legendre(x, p = new Float64Array(TERMS)) {
  p[0] = 1;
  p[1] = x;
  for (let q = 2; q < TERMS; q++) p[q] = ((2 * q - 1) * x * p[q - 1] - (q - 1) * p[q - 2]) / q;
  return p;
}

const meanSquare = (coefficients) => sum(coefficients.map((c, q) => (c * c) / (2 * q + 1)));

/** The target's own coefficients, by Simpson's rule. The target is 0 at both ends. */
const SINE_COEFFICIENTS = spaced(-1, 1, 2001).reduce(
  (total, x, i) =>
    legendre(x).map((p, q) => total[q] + ((i % 2 ? 4 : 2) * sine(x) * p * (2 * q + 1)) / 6000),
  Array(TERMS).fill(0),
);

/**
 * A fit is kept as the triangle R of a QR decomposition, with y as its last column, one line after
 * another in a flat array. It starts as the penalty's diagonal, and its corners serve each degree.
 */
function emptyTriangle(penalty) {
  const triangle = new Float64Array(TERMS * WIDTH);
  for (let q = 0; q < TERMS; q++) triangle[q * WIDTH + q] = Math.sqrt(penalty);
  return triangle;
}

/** Add a row to the triangle by Givens rotations. This overwrites the row. */
function rotateIn(triangle, row) {
  for (let q = 0, line = 0; q < TERMS; q++, line += WIDTH) {
    const length = Math.sqrt(triangle[line + q] * triangle[line + q] + row[q] * row[q]);
    if (length === 0) continue;
    const cos = triangle[line + q] / length;
    const sin = row[q] / length;
    for (let j = q; j < WIDTH; j++) {
      const above = triangle[line + j];
      triangle[line + j] = cos * above + sin * row[j];
      row[j] = cos * row[j] - sin * above;
    }
  }
}

function solved(triangle, degree) {
  const coefficients = Array(degree + 1).fill(0);
  for (let q = degree; q >= 0; q--) {
    let rest = triangle[q * WIDTH + TERMS];
    for (let j = q + 1; j <= degree; j++) rest -= triangle[q * WIDTH + j] * coefficients[j];
    coefficients[q] = rest / triangle[q * WIDTH + q];
  }
  return coefficients;
}

function decomposed(fits) {
  const average = (of) => fits.reduce((total, fit) => total + of(fit), 0) / fits.length;
  const mean = fits[0].map((_, q) => average((fit) => fit[q]));
  const spreads = mean.map((c, q) => Math.sqrt(average((fit) => (fit[q] - c) ** 2)));
  const miss = SINE_COEFFICIENTS.map((c, q) => (mean[q] ?? 0) - c);
  const beyond = Math.max(0, 0.5 - meanSquare(SINE_COEFFICIENTS));
  return { fits, mean, bias: meanSquare(miss) + beyond, variance: meanSquare(spreads) };
}

/**
 * The first data set's rows, and for each degree that the rows can fix: all fits, their mean, and
 * their bias and variance.
 */
export function fitAllDegrees(n, noise, penalty, seed) {
  const uniform = uniformDraws(seed);
  const triangles = range(DATA_SETS).map(() => emptyTriangle(penalty));
  const [rows, row] = [[], new Float64Array(WIDTH)];
  // Row by row across the data sets, so that one more row leaves the others where they were.
  for (let i = 0; i < n; i++) {
    for (const triangle of triangles) {
      const x = 2 * uniform() - 1;
      legendre(x, row)[TERMS] = sine(x) + noise * normalDraw(uniform);
      if (triangle === triangles[0]) rows.push([x, row[TERMS]]);
      rotateIn(triangle, row);
    }
  }
  const degrees = range(penalty ? TERMS : Math.min(n, TERMS));
  const byDegree = degrees.map((degree) => {
    const parts = decomposed(triangles.map((one) => solved(one, degree)));
    // So few noisy rows can lie close enough together to throw a fit arbitrarily far.
    const endless = noise > 0 && !penalty && degree > 0 && n < degree + 3;
    return endless ? { ...parts, variance: Infinity } : parts;
  });
  return { rows, byDegree };
}

/** The standard deviation of the fits at x. */
export function spreadAt(x, { fits, mean }) {
  const p = legendre(x);
  const centre = dot(mean, p);
  return Math.sqrt(sum(fits.map((fit) => (dot(fit, p) - centre) ** 2)) / fits.length);
}

// Limits on E_out: the penalties of Hoeffding and of the VC bound, and the exact binomial limit.

import { sum } from "./vectors.js";

export const finitePenalty = (n, hypotheses, delta) =>
  Math.sqrt(Math.log((2 * hypotheses) / delta) / (2 * n));

/** The logarithm of Sauer's limit, C(n, 0) + ... + C(n, d). */
function logSauer(n, d) {
  const logs = [0];
  for (let k = 1; k <= Math.min(d, n); k++) logs.push(logs[k - 1] + Math.log((n - k + 1) / k));
  const top = Math.max(...logs);
  return top + Math.log(sum(logs.map((log) => Math.exp(log - top))));
}

export const vcPenalty = (n, d, delta) =>
  Math.sqrt((8 / n) * (Math.log(4 / delta) + logSauer(2 * n, d)));

/** Stirling's series, after stepping up to where it is accurate. */
function logGamma(x) {
  if (x < 20) return logGamma(x + 1) - Math.log(x);
  const series = 1 / (12 * x) - 1 / (360 * x ** 3) + 1 / (1260 * x ** 5);
  return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + series;
}

/**
 * P[Binomial(n, p) <= k], for p of at least k / n. The terms fall from the kth downwards, so they
 * are summed until they no longer count.
 */
function binomialTail(k, n, p) {
  const ways = logGamma(n + 1) - logGamma(k + 1) - logGamma(n - k + 1);
  let term = Math.exp(ways + k * Math.log(p) + (n - k) * Math.log1p(-p));
  let total = term;
  for (let j = k; j > 0 && term > 1e-13 * total; j--) {
    term *= (j * (1 - p)) / ((n - j + 1) * p);
    total += term;
  }
  return total;
}

/** Clopper and Pearson's: the error rate under which `errors` or fewer has probability delta. */
export function exactLimit(errors, n, delta) {
  let [low, high] = [errors / n, 1];
  while (high - low > 1e-10) {
    const middle = (low + high) / 2;
    if (binomialTail(errors, n, middle) > delta) low = middle;
    else high = middle;
  }
  return high;
}

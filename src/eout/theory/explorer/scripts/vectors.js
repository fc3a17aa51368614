// Arithmetic on plain arrays of numbers.

export const sum = (values) => values.reduce((total, value) => total + value, 0);

export function dot(a, b) {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

export const plus = (a, b) => a.map((value, i) => value + b[i]);

export const times = (a, factor) => a.map((value) => value * factor);

export const norm = (a) => Math.sqrt(dot(a, a));

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** 0, 1, ..., n - 1. */
export const range = (n) => Array.from({ length: n }, (_, i) => i);

/** `n` evenly spaced numbers, from `low` to `high`. */
export const spaced = (low, high, n) => range(n).map((i) => low + ((high - low) * i) / (n - 1));

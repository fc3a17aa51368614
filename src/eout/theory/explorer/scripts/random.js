// Seeded draws, so that every student who opens the page sees what the teacher sees.

/** Park and Miller's generator: a function that gives numbers between 0 and 1. */
export function uniformDraws(seed) {
  let state = (seed * 1234567) % 2147483647;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

/** A standard normal number, by Box and Muller's method. */
export const normalDraw = (uniform) =>
  Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());

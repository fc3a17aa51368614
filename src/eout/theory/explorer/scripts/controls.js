// Reading the page's controls, and writing its numbers.

export const byId = (id) => document.getElementById(id);

/** The value of the radio button that is checked in a group. */
export const picked = (name) => document.querySelector(`[name="${name}"]:checked`).value;

export const withCommas = (number) => number.toLocaleString("en-US");

export const counted = (n, noun) => `${withCommas(n)} ${noun}${n === 1 ? "" : "s"}`;

/** A number to three significant digits, in a form that stays short. */
export function figure(value) {
  const rounded = Number(value.toPrecision(3));
  if (rounded >= 1e6) return rounded.toExponential(1).replace("+", "");
  if (rounded !== 0 && Math.abs(rounded) < 1e-3) return value.toFixed(4);
  return rounded.toLocaleString("en-US", { maximumSignificantDigits: 3 });
}

/** Show a number. The element also keeps it unrounded, for whoever wants to check it. */
export function show(id, value, text = figure(value)) {
  byId(id).textContent = text;
  byId(id).dataset.value = JSON.stringify(value);
}

/** Show a slider's setting beside it, and tell it to screen readers. */
export function showSetting(id, value, text = withCommas(value)) {
  show(`${id}-shown`, value, text);
  byId(id).setAttribute("aria-valuetext", text);
}

/** Write a status line only if it changes, since a screen reader reads out each writing. */
export function announce(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** Grey a button out. Unlike `disabled`, this leaves the keyboard's focus on it. */
export const greyOut = (id, off) => byId(id).setAttribute("aria-disabled", off);

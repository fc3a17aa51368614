// Pictures as SVG text. Nothing that a user types ever reaches it.

import { clamp } from "./vectors.js";

export function tag(name, attributes, content = "") {
  const pairs = Object.entries(attributes).map(([key, value]) => ` ${key}="${value}"`);
  return `<${name}${pairs.join("")}>${content}</${name}>`;
}

const cornerList = (corners) =>
  corners.map(([x, y]) => `${x.toFixed(3)},${y.toFixed(3)}`).join(" ");

export const polyline = (corners, look) =>
  tag("polyline", { points: cornerList(corners), class: look });

export const polygon = (corners, look) =>
  tag("polygon", { points: cornerList(corners), class: look });

export const caption = (x, y, text, anchor = "middle", more = {}) =>
  tag("text", { x, y, "text-anchor": anchor, "dominant-baseline": "central", ...more }, text);

/** A labelled point of radius r. The classes differ in shape as well as in colour. */
export function mark({ x, y, label }, r) {
  if (label > 0) return tag("circle", { cx: x, cy: y, r, class: "solid blue" });
  const arm = 0.72 * r;
  const d = `M${x - arm},${y - arm}l${2 * arm},${2 * arm}m0,${-2 * arm}l${-2 * arm},${2 * arm}`;
  return tag("path", { d, class: "cross", "stroke-width": 0.55 * r });
}

/** A group in which y points up. */
export const upright = (content) => tag("g", { transform: "scale(1,-1)" }, content);

export const remPixels = () =>
  Number.parseFloat(getComputedStyle(document.documentElement).fontSize);

/** At most about `most` round numbers from 0 to `top`, at least `least` apart. */
export function roundTicks(top, most, least = 0) {
  const power = 10 ** Math.floor(Math.log10(top / most));
  const step = Math.max(least, power * [1, 2, 5, 10].find((k) => k * power * most >= top));
  const count = Math.floor(top / step + 1e-9) + 1;
  return Array.from({ length: count }, (_, i) => Number((i * step).toPrecision(6)));
}

/**
 * Fill an element with a chart. Each axis has its `ends`, `ticks` and `title`, and may `write` its
 * ticks. `draw` is given the map from a pair of values to pixels, and the pixels in a rem.
 */
export function drawChart(element, { x, y }, draw) {
  const { clientWidth: width, clientHeight: height } = element;
  if (!width) return; // Its panel is hidden.
  const rem = remPixels();
  const [left, right, top, bottom] = [3.3 * rem, width - 0.9 * rem, 0.5 * rem, height - 2.5 * rem];
  // A wild fit may be so far outside the chart that a browser would fail to draw it.
  const share = (value, [low, high]) => clamp((value - low) / (high - low), -50, 50);
  const at = (a, b) => [
    left + (right - left) * share(a, x.ends),
    bottom + (top - bottom) * share(b, y.ends),
  ];
  const written = (axis, value) => (axis.write ?? String)(value).replace("-", "−");
  const across = x.ticks.map((value) => {
    const [place] = at(value, y.ends[0]);
    const rule = polyline(
      [
        [place, top],
        [place, bottom],
      ],
      "rule",
    );
    return rule + caption(place, bottom + 0.75 * rem, written(x, value));
  });
  const up = y.ticks.map((value) => {
    const [, place] = at(x.ends[0], value);
    const rule = polyline(
      [
        [left, place],
        [right, place],
      ],
      "rule",
    );
    return rule + caption(left - 0.35 * rem, place, written(y, value), "end");
  });
  const box = [left, top, right - left, bottom - top];
  const inner = { x: left, y: top, width: box[2], height: box[3], viewBox: box.join(" ") };
  const parts = [
    ...across,
    ...up,
    caption((left + right) / 2, height - 0.6 * rem, x.title),
    caption(-(top + bottom) / 2, 0.6 * rem, y.title, "middle", { transform: "rotate(-90)" }),
    polyline(
      [
        [left, top],
        [left, bottom],
        [right, bottom],
      ],
      "curve thin grey",
    ),
    tag("svg", inner, draw(at, rem).join("")),
  ];
  element.innerHTML = tag("svg", { viewBox: `0 0 ${width} ${height}` }, parts.join(""));
}

export const dotAt = ([cx, cy], r, tone) => tag("circle", { cx, cy, r, class: `dot ${tone}` });

export const subscripted = (letter, index) =>
  letter + tag("tspan", { dy: "0.3em", "font-size": "80%" }, index);

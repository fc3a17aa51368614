// The fourth panel: polynomial fits to many data sets, with their bias and variance.

import { announce, byId, figure, show, showSetting } from "./controls.js";
import { boxOf } from "./geometry.js";
import { fitAllDegrees, legendre, sine, spreadAt } from "./polynomials.js";
import { caption, dotAt, drawChart, polygon, polyline, roundTicks } from "./svg.js";
import { dot, range, spaced } from "./vectors.js";

const PENALTIES = [0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30];
const SHOWN_FITS = 40;

function drawFits(rows, fitted) {
  const xs = spaced(-1, 1, 101);
  const bases = xs.map((x) => legendre(x));
  const spreads = xs.map((x) => spreadAt(x, fitted));
  const x = { ends: [-1, 1], ticks: [-1, -0.5, 0, 0.5, 1], title: "x" };
  const y = { ends: [-2.5, 2.5], ticks: [-2, -1, 0, 1, 2], title: "y" };
  drawChart(byId("fits-chart"), { x, y }, (at, rem) => {
    const curve = (fit, side = 0) =>
      xs.map((a, i) => at(a, dot(fit, bases[i]) + side * spreads[i]));
    return [
      polygon([...curve(fitted.mean, 1), ...curve(fitted.mean, -1).reverse()], "tint strong red"),
      ...fitted.fits
        .slice(1, SHOWN_FITS)
        .map((fit) => polyline(curve(fit), "curve thin faded grey")),
      polyline(
        xs.map((a) => at(a, sine(a))),
        "curve blue",
      ),
      polyline(curve(fitted.mean), "curve dashed red"),
      polyline(curve(fitted.fits[0]), "curve thin ink"),
      ...rows.map((row) => dotAt(at(...row), 0.3 * rem, "ink")),
    ];
  });
}

/** Noise, variance and bias stacked for each degree. An arrow marks a bar that leaves the chart. */
function drawParts(byDegree, chosen, floor) {
  const top = Math.max(1, 1.3 * (floor + byDegree[0].bias + byDegree[0].variance));
  const x = { ends: [-0.6, 10.6], ticks: range(11), title: "degree" };
  const y = { ends: [0, top], ticks: roundTicks(top, 4), title: "squared error" };
  drawChart(byId("fits-bars"), { x, y }, (at, rem) => {
    const bar = (degree, low, high, look, half = 0.34) =>
      polygon(
        boxOf(degree - half, low, degree + half, high).map((corner) => at(...corner)),
        look,
      );
    const bars = byDegree.flatMap(({ bias, variance }, degree) => {
      const [across, down] = at(degree, top);
      const arrow = caption(across, down + 0.7 * rem, "↑", "middle", { class: "name" });
      return [
        bar(degree, 0, floor, "solid grey"),
        bar(degree, floor, floor + variance, "solid red"),
        bar(degree, floor + variance, floor + variance + bias, "solid blue"),
        floor + bias + variance > top ? arrow : "",
      ];
    });
    return [bar(chosen, 0, top, "tint strong orange", 0.5), ...bars];
  });
}

/** Set the panel up, and return the function that draws it. */
export function fitsPanel() {
  let seed = 1;
  let made = {};

  function draw() {
    const setting = (name) => byId(`fits-${name}`).valueAsNumber;
    const [degree, noise, penalty] = [
      setting("degree"),
      setting("noise"),
      PENALTIES[setting("penalty")],
    ];
    const raised = !penalty && setting("n") <= degree;
    const n = raised ? degree + 1 : setting("n");
    const key = [n, noise, penalty, seed].join();
    if (made.key !== key) made = { key, ...fitAllDegrees(n, noise, penalty, seed) };
    const fitted = made.byDegree[degree];
    showSetting("fits-degree", degree);
    showSetting("fits-n", n);
    showSetting("fits-noise", noise, `${noise}`);
    showSetting("fits-penalty", penalty, `${penalty}`);

    const endless = fitted.variance === Infinity;
    // The mean of the fits is itself uncertain, which adds variance / fits to the estimated bias.
    const blurred = fitted.variance > 1 && fitted.variance / fitted.fits.length > fitted.bias / 10;
    const error = fitted.bias + fitted.variance + noise ** 2;
    show("fits-bias", fitted.bias, blurred ? "unclear" : figure(fitted.bias));
    show("fits-variance", fitted.variance, endless ? "infinite" : figure(fitted.variance));
    show("fits-floor", noise ** 2);
    show("fits-error", error, endless ? "infinite" : figure(error));
    const errors = made.byDegree.map(({ bias, variance }) => bias + variance);
    let status = `Degree ${errors.indexOf(Math.min(...errors))} has the least error here.`;
    if (blurred) status = "A few wild fits swamp the mean. Add rows or a penalty.";
    if (raised) status = `Without a penalty, degree ${degree} needs ${n} rows.`;
    announce("fits-status", status);
    drawFits(made.rows, fitted);
    drawParts(made.byDegree, degree, noise ** 2);
  }

  byId("fits-panel").addEventListener("input", draw);
  byId("fits-new").addEventListener("click", () => {
    seed += 1;
    draw();
  });
  return draw;
}

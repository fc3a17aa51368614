// The third panel: four limits on E_out against the number of rows.

import { byId, counted, figure, show, showSetting, withCommas } from "./controls.js";
import { boxOf } from "./geometry.js";
import { exactLimit, finitePenalty, vcPenalty } from "./limits.js";
import { caption, dotAt, drawChart, polygon, polyline, subscripted } from "./svg.js";
import { range } from "./vectors.js";

const ROWS = [...range(5).flatMap((k) => [10, 15, 20, 30, 50, 70].map((n) => n * 10 ** k)), 1e6];
const DELTAS = [0.0001, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5];
const TONES = { vc: "red", finite: "orange", hoeffding: "blue", exact: "green" };
const TOP = 1.25;

/** The exact limit needs a whole number of errors, so between two it is interpolated. */
function exactCurve(eIn, n, delta) {
  const fewer = Math.floor(eIn * n + 1e-9);
  const [low, high] = [fewer, fewer + 1].map((errors) => exactLimit(errors, n, delta));
  return low + (high - low) * (eIn * n - fewer);
}

function drawLimits(limitsAt, n, eIn) {
  const write = (power) => ["10", "100", "1,000", "10⁴", "10⁵", "10⁶"][power - 1];
  const x = { ends: [0.93, 6.07], ticks: [1, 2, 3, 4, 5, 6], title: "rows, N", write };
  const y = {
    ends: [0, TOP],
    ticks: [0, 0.2, 0.4, 0.6, 0.8, 1],
    title: `limit on ${subscripted("E", "out")}`,
  };
  const along = ROWS.flatMap((rows, i) =>
    i ? [Math.round(Math.sqrt(rows * ROWS[i - 1])), rows] : [rows],
  );
  const limits = along.map(limitsAt);
  drawChart(byId("bounds-chart"), { x, y }, (at, rem) => [
    polygon(
      boxOf(0, 1, 7, TOP).map((corner) => at(...corner)),
      "tint grey",
    ),
    polyline([at(0, eIn), at(7, eIn)], "curve thin dashed ink"),
    polyline([at(Math.log10(n), 0), at(Math.log10(n), TOP)], "curve thin ink"),
    ...Object.entries(TONES).map(([key, tone]) =>
      polyline(
        along.map((rows, i) => at(Math.log10(rows), limits[i][key])),
        `curve ${tone}`,
      ),
    ),
    ...Object.entries(TONES).map(([key, tone]) =>
      dotAt(at(Math.log10(n), limits[along.indexOf(n)][key]), 0.42 * rem, tone),
    ),
    caption(...at(6, (1 + TOP) / 2), "vacuous: above 1", "end", { class: "name" }),
    caption(at(1, 0)[0], at(1, eIn)[1] - 0.9 * rem, subscripted("E", "in"), "start", {
      class: "name",
    }),
  ]);
}

/** Set the panel up, and return the function that draws it. */
export function boundsPanel() {
  function draw() {
    const setting = (name) => byId(`bounds-${name}`).valueAsNumber;
    const [n, d, m, delta] = [
      ROWS[setting("n")],
      setting("vc"),
      10 ** setting("m"),
      DELTAS[setting("delta")],
    ];
    const errors = Math.round((setting("error") * n) / 100);
    const eIn = errors / n;
    const limitsAt = (rows) => ({
      vc: eIn + vcPenalty(rows, d, delta),
      finite: eIn + finitePenalty(rows, m, delta),
      hoeffding: eIn + finitePenalty(rows, 1, delta),
      exact: exactCurve(eIn, rows, delta),
    });
    showSetting("bounds-n", n);
    showSetting("bounds-vc", d);
    showSetting("bounds-m", m, withCommas(m));
    showSetting("bounds-delta", delta, `${delta}`);
    showSetting("bounds-error", errors, `${figure(eIn)} (${counted(errors, "row")})`);
    for (const [key, limit] of Object.entries(limitsAt(n))) {
      const places = limit < 0.01 ? 6 : limit < 1 ? 3 : 2;
      const roundedUp = (Math.ceil(limit * 10 ** places) / 10 ** places).toFixed(places);
      show(`limit-${key}`, limit, roundedUp);
      if (limit >= 1)
        byId(`limit-${key}`).insertAdjacentHTML("beforeend", " <small>vacuous</small>");
    }
    drawLimits(limitsAt, n, eIn);
  }

  byId("bounds-panel").addEventListener("input", draw);
  return draw;
}

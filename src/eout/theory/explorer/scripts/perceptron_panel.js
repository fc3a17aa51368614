// The first panel: step through PLA and pocket on points that the user places.

import { Board } from "./board.js";
import {
  announce,
  byId,
  counted,
  figure,
  greyOut,
  picked,
  show,
  showSetting,
  withCommas,
} from "./controls.js";
import { boxOf, clipped } from "./geometry.js";
import { MOST_UPDATES, radiusOf, runPla, updateBound, widestMargin } from "./perceptron.js";
import { uniformDraws } from "./random.js";
import { dotAt, drawChart, polygon, polyline, roundTicks, subscripted } from "./svg.js";
import { clamp, dot, norm, plus, range, spaced, times } from "./vectors.js";

const MOST_POINTS = 40;
const PLANE = boxOf(-2, -2, 2, 2);
const FIRST_POINTS = [
  [-10, 11, 1],
  [4, -3, -1],
  [2, 13, 1],
  [-5, -9, -1],
  [-13, 1, 1],
  [12, 7, -1],
  [-3, 7, 1],
  [11, -10, -1],
  [-7, 4, 1],
  [1, 3, -1],
  [-11, -7, -1],
  [7, 14, 1],
].map(([x, y, label]) => ({ x: x / 16, y: y / 16, label }));

/** Points that a random line separates, or nearly, if the labels are `noisy`. */
function randomPoints(uniform, noisy) {
  const angle = 2 * Math.PI * uniform();
  const w = [0.6 * uniform() - 0.3, Math.cos(angle), Math.sin(angle)];
  const points = [];
  while (points.length < 16) {
    const [x, y] = range(2).map(() => Math.round(120 * uniform() - 60) / 64);
    const score = dot(w, [1, x, y]);
    const crowded = points.some((other) => Math.hypot(other.x - x, other.y - y) < 0.25);
    if (Math.abs(score) > 0.06 && !crowded) points.push({ x, y, label: Math.sign(score) });
  }
  for (const [flipped, point] of points.entries()) {
    if (!noisy || (flipped >= 2 && !widestMargin(points))) break;
    point.label *= -1;
  }
  return points;
}

/** The line on which the score is 0. There is none while w1 and w2 are 0. */
function boundary([w0, w1, w2], look) {
  const length = Math.hypot(w1, w2);
  if (!length) return "";
  const nearest = times([w1, w2], -w0 / length ** 2);
  return polyline(
    [-2, 2].map((far) => plus(nearest, times([-w2, w1], far / length))),
    look,
  );
}

function plaBackdrop(step, best, pocket) {
  const { w } = pocket ? step.pocket : step;
  const parts = [
    polyline(
      [
        [-2, 0],
        [2, 0],
      ],
      "rule",
    ),
    polyline(
      [
        [0, -2],
        [0, 2],
      ],
      "rule",
    ),
  ];
  if (norm(w)) {
    parts.push(
      polygon(clipped(PLANE, w), "tint blue"),
      polygon(clipped(PLANE, times(w, -1)), "tint red"),
    );
  }
  if (best) {
    const sides = [1, -1].map((sign) => plus(times(best.w, sign), [best.margin, 0, 0]));
    parts.push(polygon(clipped(clipped(PLANE, sides[0]), sides[1]), "tint strong grey"));
  }
  parts.push(boundary(step.w, pocket ? "curve thin ink" : "curve ink"));
  if (pocket) parts.push(boundary(w, "curve green"));
  return parts.join("");
}

function updatesAxis(last) {
  return {
    ends: [0, 1.02 * last],
    ticks: roundTicks(last, 6, 1),
    title: "updates, t",
    write: withCommas,
  };
}

/** The two quantities of the convergence proof up to update t, between their floor and ceiling. */
function drawProof(element, steps, t, best, radius) {
  const last = Math.max(2, Math.min(updateBound(radius, best.margin) + 1, 3 * steps.length));
  const top = 1.1 * radius * Math.sqrt(last);
  const y = { ends: [0, top], ticks: roundTicks(top, 4), title: "size of w" };
  drawChart(element, { x: updatesAxis(last), y }, (at, rem) => {
    const limit = (of) =>
      spaced(0, Math.sqrt(last), 40).map((root) => at(root ** 2, of(root ** 2)));
    const made = (of) => steps.slice(0, t + 1).map(({ w }, i) => at(i, of(w)));
    const [lengths, products] = [made(norm), made((w) => dot(w, best.w))];
    return [
      polyline(
        limit((i) => radius * Math.sqrt(i)),
        "curve thin dashed red",
      ),
      polyline(
        limit((i) => best.margin * i),
        "curve thin dashed blue",
      ),
      polyline(lengths, "curve red"),
      polyline(products, "curve blue"),
      dotAt(lengths[t], 0.3 * rem, "red"),
      dotAt(products[t], 0.3 * rem, "blue"),
    ];
  });
}

function drawErrors(element, steps, t) {
  const last = Math.max(1, Math.min(steps.length - 1, 50 * Math.ceil((t + 1) / 50)));
  const y = { ends: [-0.03, 1], ticks: [0, 0.5, 1], title: subscripted("E", "in") };
  drawChart(element, { x: updatesAxis(last), y }, (at, rem) => {
    const made = steps.slice(0, t + 1);
    const kept = made.map((step, i) => at(i, step.pocket.error));
    return [
      polyline(
        made.map((step, i) => at(i, step.error)),
        "curve thin grey",
      ),
      polyline(kept, "curve green"),
      dotAt(kept[t], 0.3 * rem, "green"),
    ];
  });
}

function plaStatus(step, t, best, pocket) {
  const numbers = (pocket ? step.pocket : step).w.map(figure).join(", ").replaceAll("-", "−");
  const weights = `${pocket ? "Pocket: " : ""}w = (${numbers})`.replaceAll(" ", "\u00a0");
  if (step.next < 0) return `PLA halted after ${counted(t, "update")}. ${weights}`;
  if (!best) return `No line fits, so PLA never halts. ${weights}`;
  if (t === MOST_UPDATES) return `PLA will halt, but this page stops at ${counted(t, "update")}.`;
  return `The ringed mistake is next. ${weights}`;
}

/** Set the panel up, and return the function that draws it. */
export function perceptronPanel() {
  const uniform = uniformDraws(1);
  let points, steps, best, t, timer;
  const board = new Board(byId("pla-board"), {
    edge: 1.1,
    reach: 1,
    grain: 1 / 64,
    stride: 1 / 16,
    onMove: () => edit(points),
    onErase: erase,
    onTap(index) {
      if (picked("pla-tool") === "erase") return erase(index);
      points[index].label *= -1;
      edit(points);
    },
    onTapEmpty: (place) => picked("pla-tool") !== "erase" && add(place),
  });

  function erase(index) {
    edit(points.filter((_, i) => i !== index));
  }

  function add(place) {
    if (points.length === MOST_POINTS) {
      announce("pla-status", `The plane holds ${MOST_POINTS} points. Erase one to add another.`);
    } else if (!board.isTaken(place)) {
      edit([...points, { ...place, label: picked("pla-tool") === "-1" ? -1 : 1 }]);
    }
  }

  /** Run PLA anew. A run that was shown at its end stays there, so the line follows a drag. */
  function edit(changed, toEnd = t > 0 && t === steps.length - 1) {
    [points, steps, best] = [changed, runPla(changed), widestMargin(changed)];
    stopAt(toEnd ? MOST_UPDATES : 0);
  }

  function stopAt(update) {
    clearInterval(timer);
    timer = null;
    t = clamp(update, 0, steps.length - 1);
    draw();
  }

  function play() {
    if (timer) return stopAt(t);
    if (t === steps.length - 1) t = 0;
    const advance = () => {
      if (t + 2 >= steps.length || byId("perceptron-panel").hidden) return stopAt(t + 1);
      t += 1;
      draw();
    };
    timer = setInterval(advance, clamp(15000 / steps.length, 150, 700));
    draw();
  }

  function draw() {
    const [step, last, pocket] = [steps[t], steps.length - 1, picked("pla-mode") === "pocket"];
    const radius = radiusOf(points);
    board.draw(points, plaBackdrop(step, best, pocket), { ringed: step.next });
    Object.assign(byId("pla-update"), { max: last, value: t });
    showSetting("pla-update", t, `${withCommas(t)} of ${withCommas(last)}`);
    byId("pla-play").textContent = timer ? "Pause" : "Play";
    greyOut("pla-back", t === 0);
    for (const id of ["pla-step", "pla-end"]) greyOut(id, t === last);
    const { w, error } = pocket ? step.pocket : step;
    byId("pla-status").dataset.value = JSON.stringify(w);
    announce(
      "pla-status",
      points.length ? plaStatus(step, t, best, pocket) : "Tap the plane to add points.",
    );
    const bound = best && updateBound(radius, best.margin);
    show("pla-error", error, points.length ? figure(error) : "none");
    show("pla-radius", radius, points.length ? figure(radius) : "none");
    show("pla-margin", best?.margin ?? null, best ? figure(best.margin) : "none");
    show("pla-bound", bound, best ? withCommas(bound) : "none");

    const [chart, proving] = [byId("pla-chart"), Boolean(best) && !pocket];
    byId("pla-pocket-key").hidden = !pocket;
    byId("pla-margin-key").hidden = !best;
    byId("pla-proof-key").hidden = !proving;
    byId("pla-error-key").hidden = proving;
    chart.setAttribute(
      "aria-label",
      `${proving ? "The size of the weights" : "The error"} after each update`,
    );
    if (proving) drawProof(chart, steps, t, best, radius);
    else drawErrors(chart, steps, t);
  }

  const actions = {
    "pla-back": () => stopAt(t - 1),
    "pla-step": () => stopAt(t + 1),
    "pla-end": () => stopAt(MOST_UPDATES),
    "pla-play": play,
    "pla-new": () => edit(randomPoints(uniform, false), false),
    "pla-noisy": () => edit(randomPoints(uniform, true), false),
    "pla-clear": () => edit([], false),
    "pla-add": () => {
      add(board.snapped(2 * uniform() - 1, 2 * uniform() - 1));
      board.buttons.at(-1).focus();
    },
  };
  for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
  byId("pla-update").addEventListener("input", (event) => stopAt(event.target.valueAsNumber));
  for (const radio of document.getElementsByName("pla-mode")) radio.addEventListener("input", draw);
  edit(FIRST_POINTS, false);
  return draw;
}

// The second panel: every labelling of a few points, and whether a hypothesis set can give it.

import { Board } from "./board.js";
import { announce, byId, greyOut, picked, show, showSetting } from "./controls.js";
import { boxOf } from "./geometry.js";
import { regionFor, SETS } from "./hypotheses.js";
import { mark, polygon, polyline, remPixels, tag, upright } from "./svg.js";
import { range, sum } from "./vectors.js";

const EDGE = 7.5;
const REACH = 6;

/** A labelling is a number, whose bit i is set if point i is +1. */
const labelled = (points, mask) =>
  points.map((point, i) => ({ ...point, label: (mask >> i) & 1 ? 1 : -1 }));

const maskOf = (points) => sum(points.map(({ label }, i) => (label > 0 ? 2 ** i : 0)));

function regionPicture(region, onLine) {
  const line = onLine
    ? polyline(
        [
          [-EDGE, 0],
          [EDGE, 0],
        ],
        "curve thin faded ink",
      )
    : "";
  if (region) return line + polygon(region, "region");
  return line + polygon(boxOf(-EDGE, -EDGE, EDGE, EDGE), "tint strong orange");
}

function gridPicture(onLine) {
  const places = range(2 * REACH + 1).map((i) => i - REACH);
  const reach = onLine ? 0.4 : EDGE;
  const upwards = places.map((x) =>
    polyline(
      [
        [x, -reach],
        [x, reach],
      ],
      "rule",
    ),
  );
  const sideways = places.map((y) =>
    polyline(
      [
        [-EDGE, y],
        [EDGE, y],
      ],
      "rule",
    ),
  );
  return [...upwards, ...(onLine ? [] : sideways)].join("");
}

/** All labellings as small pictures, in the number of columns that makes them largest. */
function drawSheet(element, points, regions, onLine) {
  const { clientWidth: width, clientHeight: height } = element;
  const [shape, gap] = [onLine ? 1 / 4 : 1, 0.25 * remPixels()];
  const layouts = range(regions.length).map((i) => {
    const [columns, rows] = [i + 1, Math.ceil(regions.length / (i + 1))];
    return { columns, rows, size: Math.min(width / columns - gap, (height / rows - gap) / shape) };
  });
  const [{ columns, rows, size }] = layouts.sort((a, b) => b.size - a.size);
  const [across, down] = [size + gap, size * shape + gap];
  const box = { x: -EDGE, y: -EDGE * shape, width: 2 * EDGE, height: 2 * EDGE * shape };
  const radius = onLine ? 0.6 : Math.min(1.1, 0.55 + 0.05 * columns);
  const cells = regions.map((region, mask) => {
    const marks = labelled(points, mask).map((point) => mark(point, radius));
    const cell = {
      x: (width - columns * across + gap) / 2 + (mask % columns) * across,
      y: (height - rows * down + gap) / 2 + Math.floor(mask / columns) * down,
      width: size,
      height: size * shape,
      viewBox: Object.values(box).join(" "),
      class: mask === maskOf(points) ? "cell chosen" : "cell",
      "data-mask": mask,
      "data-possible": region !== null,
    };
    const frame = tag("rect", { ...box, class: "frame" });
    return tag("svg", cell, upright(regionPicture(region, onLine) + marks.join("")) + frame);
  });
  element.innerHTML = tag("svg", { viewBox: `0 0 ${width} ${height}` }, cells.join(""));
}

/** Set the panel up, and return the function that draws it. */
export function dichotomiesPanel() {
  const facts = JSON.parse(byId("set-facts").textContent);
  const placed = (places) => places.map(([x, y], i) => ({ x, y, label: i < 2 ? 1 : -1 }));
  const inPlane = placed([
    [-4, 1],
    [1, 5],
    [5, -1],
    [-1, -5],
    [-3, 4],
    [4, -4],
  ]);
  const onTheLine = placed([-1, 1, 3, -3, 5, -5].map((x) => [x, 0]));
  let points, regions;
  const board = new Board(byId("set-board"), {
    edge: EDGE,
    reach: REACH,
    grain: 1,
    stride: 1,
    onMove: draw,
    onTap: (index) => relabel(maskOf(points) ^ (1 << index)),
  });

  function relabel(mask) {
    for (const [i, { label }] of labelled(points, mask).entries()) points[i].label = label;
    draw();
  }

  function draw() {
    const [key, n] = [picked("set"), byId("set-n").valueAsNumber];
    const { noun, onLine = false } = SETS[key];
    points = (onLine ? onTheLine : inPlane).slice(0, n);
    // A point that comes back may find that another has been moved to its place.
    for (const [i, point] of points.entries()) {
      while (points.slice(0, i).some(({ x, y }) => x === point.x && y === point.y)) {
        point.x = point.x === REACH ? -REACH : point.x + 1;
      }
    }
    regions = range(2 ** n).map((mask) => regionFor(SETS[key], labelled(points, mask)));
    const [region, count] = [regions[maskOf(points)], regions.filter(Boolean).length];
    const [least, most] = facts[key].growth[n];
    board.draw(points, gridPicture(onLine) + regionPicture(region, onLine), { onLine });
    showSetting("set-n", n);
    show("set-count", count);
    show("set-all", 2 ** n);
    show("set-growth", [least, most], least === most ? `${least}` : `${least} to ${most}`);
    show("set-vc", facts[key].vcDimension, `${facts[key].vcDimension ?? "infinite"}`);
    greyOut("set-impossible", count === 2 ** n);
    const verdict = `The points are ${count === 2 ** n ? "" : "not "}shattered.`;
    announce("set-status", `${region ? "A" : "No"} ${noun} gives this labelling. ${verdict}`);
    byId("set-sheet").setAttribute(
      "aria-label",
      `${count} of the ${2 ** n} labellings are possible`,
    );
    drawSheet(byId("set-sheet"), points, regions, onLine);
  }

  byId("dichotomies-panel").addEventListener("input", draw);
  byId("set-sheet").addEventListener("click", (event) => {
    const cell = event.target.closest(".cell");
    if (cell) relabel(Number(cell.dataset.mask));
  });
  byId("set-impossible").addEventListener("click", () => {
    const masks = range(regions.length).filter((mask) => !regions[mask]);
    if (masks.length) relabel(masks.find((mask) => mask > maskOf(points)) ?? masks[0]);
  });
  return draw;
}

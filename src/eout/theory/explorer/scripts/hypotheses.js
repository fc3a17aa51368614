// Hypothesis sets on points with whole coordinates. Given the positive and the negative points,
// each finds a region in which a hypothesis says +1, or gives null if no hypothesis fits.

import { boxOf, clipped, distanceTo, hullOf, widened } from "./geometry.js";
import { widestMargin } from "./perceptron.js";
import { dot } from "./vectors.js";

const EVERYWHERE = boxOf(-20, -20, 20, 20);
const CLEARANCE = 1.1;

/** The half-plane, facing one of these ways, that leaves the widest gap between the classes. */
function threshold(inside, outside, ways) {
  if (!outside.length) return EVERYWHERE;
  const cuts = ways.map((way) => {
    const low = Math.max(...outside.map((point) => dot(way, point)));
    const high = Math.min(...inside.map((point) => dot(way, point)));
    return { gap: high - low, w: [-(low + high) / 2, ...way] };
  });
  const [best] = cuts.sort((a, b) => b.gap - a.gap);
  return best.gap > 0 ? clipped(EVERYWHERE, best.w) : null;
}

function halfPlane(inside, outside) {
  if (!outside.length) return EVERYWHERE;
  // Beside such small points x0 = 1 is large, so the margin is nearly the one that the eye sees.
  const shrunk = (points, label) => points.map(([x, y]) => ({ x: x / 64, y: y / 64, label }));
  const w = widestMargin([...shrunk(inside, 1), ...shrunk(outside, -1)])?.w;
  return w ? clipped(EVERYWHERE, [64 * w[0], w[1], w[2]]) : null;
}

function enclosingBox(inside, outside, height = 0) {
  const [xs, ys] = [0, 1].map((i) => inside.map((point) => point[i]));
  const [left, right] = [Math.min(...xs), Math.max(...xs)];
  const [bottom, top] = [Math.min(...ys) - height, Math.max(...ys) + height];
  const gaps = outside.map(([x, y]) => Math.max(left - x, x - right, bottom - y, y - top));
  const room = Math.min(2 * CLEARANCE, ...gaps) / 2;
  return room > 0 ? boxOf(left - room, bottom - room, right + room, top + room) : null;
}

function enclosingHull(inside, outside) {
  const hull = hullOf(inside);
  const room = Math.min(2 * CLEARANCE, ...outside.map((point) => distanceTo(hull, point))) / 2;
  return room > 0 ? widened(hull, room) : null;
}

const SIDES = [
  [1, 0],
  [-1, 0],
  [0, 1],
  [0, -1],
];

export const SETS = {
  rays: { noun: "positive ray", onLine: true, find: (a, b) => threshold(a, b, [[1, 0]]) },
  intervals: { noun: "positive interval", onLine: true, find: (a, b) => enclosingBox(a, b, 20) },
  stumps: { noun: "threshold on one axis", find: (a, b) => threshold(a, b, SIDES) },
  perceptrons: { noun: "line", find: halfPlane },
  rectangles: { noun: "rectangle", find: enclosingBox },
  convex: { noun: "convex set", find: enclosingHull },
};

/** The region for points {x, y, label}. Every set can say -1 to all, with an empty region. */
export function regionFor(set, points) {
  const [inside, outside] = [1, -1].map((sign) =>
    points.filter(({ label }) => label === sign).map(({ x, y }) => [x, y]),
  );
  return inside.length ? set.find(inside, outside) : [];
}

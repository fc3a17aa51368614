// Convex polygons, as arrays of corners [x, y].

import { clamp, dot, range } from "./vectors.js";

export const boxOf = (left, bottom, right, top) => [
  [left, bottom],
  [right, bottom],
  [right, top],
  [left, top],
];

/** Each edge as a pair of corners. */
const edgesOf = (corners) => corners.map((corner, i) => [corners.at(i - 1), corner]);

/** The part of a polygon where w0 + w1 x + w2 y is not negative. */
export function clipped(corners, w) {
  return edgesOf(corners).flatMap(([a, b]) => {
    const [from, to] = [dot(w, [1, ...a]), dot(w, [1, ...b])];
    const crossing = a.map((value, i) => value + ((b[i] - value) * from) / (from - to));
    return [...(from < 0 !== to < 0 ? [crossing] : []), ...(to >= 0 ? [b] : [])];
  });
}

/** Positive if the path a, b, c turns left, and 0 if it is straight. */
const turn = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);

/** The corners of the convex hull, anticlockwise (Andrew's monotone chain). */
export function hullOf(points) {
  const ordered = [...points].sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const corners = [ordered, [...ordered].reverse()].flatMap((sweep) => {
    const chain = [];
    for (const point of sweep) {
      while (chain.length > 1 && turn(chain.at(-2), chain.at(-1), point) <= 0) chain.pop();
      chain.push(point);
    }
    return chain.slice(0, -1);
  });
  return corners.length ? corners : ordered;
}

/** How far a point is from a hull. For whole numbers it is exactly 0 inside and on the edge. */
export function distanceTo(hull, point) {
  const edges = edgesOf(hull);
  if (hull.length > 2 && edges.every(([a, b]) => turn(a, b, point) >= 0)) return 0;
  const distances = edges.map(([a, b]) => {
    const [edge, offset] = [b, point].map(([x, y]) => [x - a[0], y - a[1]]);
    const square = dot(edge, edge) || 1;
    const along = clamp(dot(offset, edge), 0, square);
    return Math.hypot(...offset.map((value, i) => value * square - along * edge[i])) / square;
  });
  return Math.min(...distances);
}

/** A hull, widened by `room` on every side. */
export function widened(hull, room) {
  const angles = range(24).map((i) => (i * Math.PI) / 12);
  return hullOf(
    hull.flatMap(([x, y]) => angles.map((a) => [x + room * Math.cos(a), y + room * Math.sin(a)])),
  );
}

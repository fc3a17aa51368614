// A board of labelled points that a mouse, a finger or a keyboard can move.

import { figure } from "./controls.js";
import { mark, tag, upright } from "./svg.js";
import { clamp } from "./vectors.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const LEAST_DRAG = 5; // pixels; a finger moves a little even in a tap

/**
 * Each point is a button above a picture. `settings` has:
 * - `edge`, `reach`: the largest coordinate that is shown, and that a point may have;
 * - `grain`, `stride`: coordinates are multiples of the first, and an arrow key moves by the second;
 * - `onMove()`, `onTap(index)`, and optionally `onErase(index)` and `onTapEmpty(place)`.
 */
export class Board {
  constructor(element, settings) {
    this.element = element;
    this.settings = settings;
    this.points = [];
    this.buttons = [];
    this.onLine = false;
    element.innerHTML = tag("svg", { "aria-hidden": true });
    this.picture = element.firstChild;
    this.picture.addEventListener("click", (event) => settings.onTapEmpty?.(this.placeOf(event)));
  }

  /** The nearest place that a point may have. */
  snapped(x, y) {
    const { grain, reach } = this.settings;
    const snap = (value) => clamp(Math.round(value / grain) * grain, -reach, reach);
    return { x: snap(x), y: this.onLine ? 0 : snap(y) };
  }

  placeOf({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    const scale = (2 * this.settings.edge) / width;
    return this.snapped((clientX - left - width / 2) * scale, (top + height / 2 - clientY) * scale);
  }

  isTaken({ x, y }) {
    return this.points.some((point) => point.x === x && point.y === y);
  }

  /** Points never share a place, where one would hide the other. */
  move(index, place) {
    if (this.isTaken(place)) return false;
    Object.assign(this.points[index], place);
    this.settings.onMove();
    return true;
  }

  press(index, event) {
    const { stride, onErase } = this.settings;
    if (event.key in ARROWS) {
      event.preventDefault();
      const [across, up] = ARROWS[event.key];
      const { x, y } = this.points[index];
      // Hop over any points that are in the way.
      this.points.some((_, hops) => {
        const far = (hops + 1) * stride;
        return this.move(index, this.snapped(x + far * across, y + far * up));
      });
    } else if (onErase && ["Delete", "Backspace"].includes(event.key)) {
      onErase(index);
      this.buttons[Math.min(index, this.buttons.length - 1)]?.focus();
    }
  }

  newButton(index) {
    const button = Object.assign(document.createElement("button"), { className: "point" });
    let start = null;
    let dragged = false;
    button.addEventListener("pointerdown", (event) => {
      [start, dragged] = [event, false];
      button.setPointerCapture(event.pointerId);
    });
    button.addEventListener("pointermove", (event) => {
      if (!button.hasPointerCapture(event.pointerId)) return;
      const far = Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY);
      dragged ||= far > LEAST_DRAG;
      if (dragged) this.move(index, this.placeOf(event));
    });
    // Otherwise a quick drag starts an unseen fling, which swallows the next tap.
    button.addEventListener("touchmove", (event) => dragged && event.preventDefault());
    // A drag by the mouse ends in a click too. A click from the keyboard has a `detail` of 0.
    button.addEventListener("click", (event) => {
      if (!dragged || event.detail === 0) this.settings.onTap(index);
    });
    button.addEventListener("keydown", (event) => this.press(index, event));
    return this.element.appendChild(button);
  }

  /** Show these points above `backdrop`, which is in their coordinates, and ring one of them. */
  draw(points, backdrop, { onLine = false, ringed = -1 } = {}) {
    Object.assign(this, { points, onLine });
    const { edge } = this.settings;
    const height = onLine ? edge / 4 : edge;
    this.element.classList.toggle("strip", onLine);
    this.picture.setAttribute("viewBox", `${-edge} ${-height} ${2 * edge} ${2 * height}`);
    this.picture.innerHTML = upright(backdrop);
    // Buttons are kept from one drawing to the next, so that a drag or the focus survives it.
    while (this.buttons.length > points.length) this.buttons.pop().remove();
    for (const [i, { x, y, label }] of points.entries()) {
      this.buttons[i] ??= this.newButton(i);
      const button = this.buttons[i];
      if (button.dataset.label !== String(label)) {
        button.innerHTML = tag("svg", { viewBox: "-1 -1 2 2" }, mark({ x: 0, y: 0, label }, 0.85));
      }
      Object.assign(button.dataset, { x, y, label });
      Object.assign(button.style, {
        left: `${50 + (50 * x) / edge}%`,
        top: `${50 - (50 * y) / height}%`,
      });
      button.classList.toggle("next", i === ringed);
      const place = onLine ? figure(x) : `${figure(x)}, ${figure(y)}`;
      button.setAttribute(
        "aria-label",
        `Point ${i + 1}, label ${label > 0 ? "+1" : "−1"}, at ${place}`,
      );
    }
  }
}

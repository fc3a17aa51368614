// The tabs. The address remembers the open panel, so that a link can name it.

import { boundsPanel } from "./bounds_panel.js";
import { byId } from "./controls.js";
import { dichotomiesPanel } from "./dichotomies_panel.js";
import { fitsPanel } from "./fits_panel.js";
import { perceptronPanel } from "./perceptron_panel.js";

const panels = new Map([
  ["perceptron", perceptronPanel()],
  ["dichotomies", dichotomiesPanel()],
  ["bounds", boundsPanel()],
  ["fits", fitsPanel()],
]);
const panelNames = [...panels.keys()];
let openName;

function openPanel(name) {
  openName = panels.has(name) ? name : panelNames[0];
  for (const other of panelNames) {
    byId(`${other}-panel`).hidden = other !== openName;
    byId(`${other}-tab`).setAttribute("aria-selected", other === openName);
    byId(`${other}-tab`).tabIndex = other === openName ? 0 : -1;
  }
  panels.get(openName)();
}

for (const [place, name] of panelNames.entries()) {
  byId(`${name}-tab`).addEventListener("click", () => {
    openPanel(name);
    location.replace(`#${name}`);
  });
  byId(`${name}-tab`).addEventListener("keydown", (event) => {
    const target = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: -1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    const tab = byId(`${panelNames.at(target % panelNames.length)}-tab`);
    tab.focus();
    tab.click();
  });
}
addEventListener("hashchange", () => openPanel(location.hash.slice(1)));
openPanel(location.hash.slice(1));

// Charts are drawn in pixels, so that their text has the size of the page's.
const resizing = new ResizeObserver(() => requestAnimationFrame(() => panels.get(openName)()));
for (const chart of document.querySelectorAll(".chart")) resizing.observe(chart);

// Click to zoom, for the SVG flame graph. Each frame is an inner svg placed in percent.
"use strict";

const frameBoxes = Array.from(document.querySelectorAll(".frame"), (element) => ({
  element,
  left: parseFloat(element.getAttribute("x") ?? ""),
  width: parseFloat(element.getAttribute("width") ?? ""),
}));

/** @param {{left: number, width: number}} range */
function zoomTo(range) {
  for (const { element, left, width } of frameBoxes) {
    const from = Math.max((left - range.left) / range.width, 0);
    const to = Math.min((left + width - range.left) / range.width, 1);
    element.setAttribute("x", `${100 * from}%`);
    element.setAttribute("width", `${100 * Math.max(to - from, 0)}%`);
  }
}

document.addEventListener("click", ({ target }) => {
  const frame = target instanceof Element ? target.closest(".frame") : null;
  zoomTo(frameBoxes.find(({ element }) => element === frame) ?? { left: 0, width: 100 });
});

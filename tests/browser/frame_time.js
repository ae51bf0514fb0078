// Zooms a page's flame graph and timeline in and out with the wheel, one step a frame, and times the frames.
"use strict";

/** @returns {Promise<string>} */
async function measureFrameTime() {
  await new Promise(requestAnimationFrame);
  const loaded = performance.now();
  const zooms = [];
  for (const view of ["flame", "timeline"]) {
    const before = performance.now();
    /** @type {HTMLElement} */ (document.getElementById(`tab-${view}`)).click();
    await new Promise(requestAnimationFrame);
    zooms.push(`${view} shown in ${(performance.now() - before).toFixed(0)} ms, frame time: ${await measureZoom(view)}`);
  }
  return `opens in ${loaded.toFixed(0)} ms; ${zooms.join("; ")}`;
}

/** @param {string} view @returns {Promise<string>} */
async function measureZoom(view) {
  const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector(`#view-${view} canvas`));
  const { x, y, width } = canvas.getBoundingClientRect();
  /** @type {number[]} */
  const intervals = [];
  await new Promise(requestAnimationFrame);
  for (let step = 0, last = performance.now(); step < 300; step++) {
    const deltaY = step < 150 ? -20 : 20;
    canvas.dispatchEvent(new WheelEvent("wheel", { deltaY, clientX: x + width / 3, clientY: y + 50 }));
    await new Promise(requestAnimationFrame);
    const now = performance.now();
    intervals.push(now - last);
    last = now;
  }
  intervals.sort((a, b) => a - b);
  /** @type {(share: number) => string} */
  const at = (share) => `${intervals[Math.floor(share * (intervals.length - 1))].toFixed(1)} ms`;
  return `median ${at(0.5)}, p95 ${at(0.95)}, worst ${at(1)}`;
}

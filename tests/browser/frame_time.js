// Zooms a page's timeline in and out with the wheel, one step a frame, and times the frames.
"use strict";

/** @returns {Promise<string>} */
async function measureFrameTime() {
  const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("#view-timeline canvas"));
  const { x, y, width } = canvas.getBoundingClientRect();
  const loaded = performance.now();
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
  return `opens in ${loaded.toFixed(0)} ms; frame time: median ${at(0.5)}, p95 ${at(0.95)}, worst ${at(1)}`;
}

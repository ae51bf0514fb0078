// Helpers for building the page. Text from the trace reaches it only through textContent, title and
// fillText, so it stays text.
"use strict";

/** @param {string} id @returns {HTMLElement} */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id @returns {HTMLInputElement} */
function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @param {HTMLElement} parent @param {string} tag @param {string} [text] @param {string} [className]
 * @returns {HTMLElement}
 */
function addElement(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

/** @param {HTMLElement} parent @param {string} text @param {() => void} action @returns {HTMLElement} */
function addButton(parent, text, action) {
  const button = addElement(parent, "button", text);
  button.addEventListener("click", action);
  return button;
}

/** @param {HTMLElement} parent @param {string} color the name of a colour in style.css */
function addSwatch(parent, color) {
  addElement(parent, "i", "", "swatch").style.background = `var(--${color})`;
}

/** @type {Map<string, string>} */
const themeColors = new Map();

/** @param {string} name @returns {string} a colour of style.css, for a canvas */
function themeColor(name) {
  let color = themeColors.get(name);
  if (color === undefined) {
    color = getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
    themeColors.set(name, color);
  }
  return color;
}

/**
 * Gives a canvas the screen's resolution, and a pen that counts in CSS pixels.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 * @returns {CanvasRenderingContext2D}
 */
function preparePen(canvas, width, height) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across) canvas.width = across;
  if (canvas.height !== down) canvas.height = down;
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.textBaseline = "middle";
  // Every character has one width, so a label is cut to fit without measuring it.
  pen.font = "11px ui-monospace, monospace";
  return pen;
}

/** @param {() => void} action @returns {() => void} runs it once, before the next frame */
function beforeNextFrame(action) {
  let isPending = false;
  return () => {
    if (isPending) return;
    isPending = true;
    requestAnimationFrame(() => {
      isPending = false;
      action();
    });
  };
}

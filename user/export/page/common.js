// The data that html.c writes, and helpers for every view. Times are nanoseconds from the first
// event. Text from the trace reaches the page only through textContent and fillText.
"use strict";

/**
 * The entries for waits for the tracer and for the samples beneath calls have no figures. They are on
 * the timeline, but in no sum.
 * @typedef {{name: string, module: string, hue: number, offCpu: boolean, calls: number,
 *   total: number, self: number, mean: number, min: number, max: number, overhead: number,
 *   isWait?: boolean, isSampled?: boolean}} TraceFunction
 */
/** @typedef {{tid: number, pid: number, name: string, calls: number}} TraceThread */
/**
 * A box of a chart. `count` is a call's direct callees, or a flame graph frame's calls.
 * Its `length` is its total time plus the time that it `waited` for the tracer. That of a frame
 * is its total time less the `overhead` of tracing.
 * @typedef {[group: number, depth: number, func: number, start: number, length: number,
 *   self: number, count: number, marks?: string, args?: string, retval?: string,
 *   srcline?: string, waited?: number, overhead?: number]} Slice
 */
/** @typedef {[thread: number, time: number, isLoss: number, name: string]} Instant */
/**
 * @typedef {object} Trace
 * @property {string} title
 * @property {string} date
 * @property {number} duration
 * @property {{kind: string, count: number}} [sampling] if set, all "calls" are counts of samples
 * @property {string[]} notices
 * @property {TraceFunction[]} functions
 * @property {TraceThread[]} threads
 * @property {Slice[]} calls in the order of their entries
 * @property {Instant[]} instants in time order
 * @property {Slice[]} frames callers first, left to right
 * @property {number} flameTotal
 */

/** @param {string} id @returns {HTMLElement} */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {HTMLElement} parent @param {string} tag @param {string} [text]
 * @returns {HTMLElement}
 */
function addElement(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

/** @type {[string, number][]} */
const TIME_UNITS = [["s", 1e9], ["ms", 1e6], ["µs", 1e3], ["ns", 1]];

/**
 * @param {number} ns
 * @param {number} [step] a power of ten, or a small multiple of one, that the decimals must resolve
 * @returns {string}
 */
function formatTime(ns, step) {
  const [unit, size] = TIME_UNITS.find(([, size]) => ns >= size) ?? ["ns", 1];
  const decimals = step ? Math.ceil(Math.log10(size / step) - 1e-9) : 3;
  return `${(ns / size).toFixed(size === 1 ? 0 : Math.max(decimals, 0))} ${unit}`;
}

const NUMBER_FORMAT = new Intl.NumberFormat("en");

/** @param {number} count @param {string} noun @returns {string} */
function formatCount(count, noun) {
  return `${NUMBER_FORMAT.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {TraceFunction} func @returns {boolean} */
function isSummed(func) {
  return !func.isWait && !func.isSampled;
}

/** @param {TraceFunction} func @returns {string} */
function functionColor(func) {
  if (func.isSampled) return `hsl(${func.hue}, 45%, 90%)`;
  if (func.isWait) return "#fbe3d3";
  return func.offCpu ? "#cdd3dc" : `hsl(${func.hue}, 64%, 77%)`;
}

/**
 * The first index from `low` whose value is at least `limit`, or the length.
 * @param {number[]} sorted @param {number} limit @param {number} low
 * @returns {number}
 */
function firstAtLeast(sorted, limit, low = 0) {
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

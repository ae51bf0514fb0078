// Times, counts and names as text, and a little arithmetic that every part needs.
"use strict";

/** @type {[string, number][]} */
const TIME_UNITS = [["s", 1e9], ["ms", 1e6], ["µs", 1e3], ["ns", 1]];

/** @param {number} ns @returns {[string, number]} */
function unitOf(ns) {
  return TIME_UNITS.find(([, size]) => Math.abs(ns) >= size) ?? ["ns", 1];
}

/**
 * @param {number} ns
 * @param {number} [step] the difference that the decimals must resolve
 * @returns {string}
 */
function formatTime(ns, step) {
  if (Math.abs(ns) < 0.5) return "0";
  const [unit, size] = unitOf(Math.round(ns));
  // A duration is cut and not rounded, so that it reads as it does in `report`.
  const value = step ? ns / size : Math.trunc(Math.round(ns) / (size / 1000)) / 1000;
  const decimals = step ? Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9) : 3;
  return `${(size === 1 ? ns : value).toFixed(size === 1 ? 0 : Math.max(decimals, 0))} ${unit}`;
}

/** @param {number} ns @returns {string} to three digits, since it comes from samples */
function formatEstimate(ns) {
  return ns < 0.5 ? "0" : `~${formatTime(ns, 10 ** (Math.floor(Math.log10(ns)) - 2))}`;
}

/**
 * @param {string} text such as "1.5ms" @param {number} usual a time whose unit a bare number has
 * @returns {number | undefined}
 */
function parseTime(text, usual) {
  const match = /^\s*(-?(?:\d+\.?\d*|\.\d+))\s*(s|ms|[uµμ]s|ns)?\s*$/i.exec(text);
  if (!match) return undefined;
  const unit = match[2]?.toLowerCase().replace(/[uμ]/, "µ");
  return Number(match[1]) * (TIME_UNITS.find(([name]) => name === unit) ?? unitOf(usual))[1];
}

const NUMBER_FORMAT = new Intl.NumberFormat("en");

/** @param {number} count @param {string} noun @returns {string} */
function formatCount(count, noun) {
  return `${NUMBER_FORMAT.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} part @param {number} whole @returns {string} */
function formatShare(part, whole) {
  return `${(100 * part / (whole || 1)).toFixed(1)}%`;
}

/** @param {string} name @returns {string} "f app.js:1" for "f /srv/app.js:1" */
function dropFolders(name) {
  return name.replace(/ (?:file:\/\/)?\/\S*\//, " ");
}

/**
 * Cuts a name to `room` characters. It drops leading scopes and a script's folders first, as
 * neighbours often share them.
 * @param {string} name @param {number} room @returns {string}
 */
function shorten(name, room) {
  if (name.length <= room) return name;
  const short = dropFolders(name);
  const prefix = /\w+::(?!$)/y;
  let skipped = 0;
  while (short.length - skipped > room && prefix.test(short)) skipped = prefix.lastIndex;
  if (short.length - skipped <= room) return short.slice(skipped);
  return `${short.slice(skipped, skipped + room - 1)}…`;
}

/** @param {number} value @param {number} low @param {number} high @returns {number} */
function clamp(value, low, high) {
  return Math.max(Math.min(value, high), low);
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

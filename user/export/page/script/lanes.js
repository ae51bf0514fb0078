// What a chart holds: rows of boxes along an axis, in groups under headings.
"use strict";

/**
 * @typedef {object} Description
 * @property {string} title
 * @property {string[]} lines
 * @property {string[]} [warnings]
 * @property {string} [stack] a frame on each line
 * @property {number} [func]
 */

/**
 * What the ids of a lane's boxes stand for.
 * @typedef {object} BoxType
 * @property {(id: number) => Description} describe
 * @property {(id: number) => string} [text] for a search, beside the function's name and module
 * @property {(id: number) => {label: string, color: string}} [look] for a box that has no function
 */

/** A row of boxes. They are in order and do not overlap. */
class Lane {
  /** @param {BoxType} type */
  constructor(type) {
    this.type = type;
    /** @type {number[]} */ this.starts = [];
    /** @type {number[]} */ this.ends = [];
    /** @type {number[]} */ this.ids = [];
    /** @type {number[]} -1 where the type gives the look */ this.funcs = [];
    /** @type {Map<number, number>} by index */ this.marks = new Map();
    /** @type {number[]} the indexes of the boxes with marks */ this.marked = [];
    /** @type {number[]} the indexes of the boxes that the search found */ this.found = [];
  }

  /** @param {number} start @param {number} end @param {number} id @param {number} func @param {number} [marks] */
  add(start, end, id, func, marks = 0) {
    if (marks) {
      this.marks.set(this.ids.length, marks);
      this.marked.push(this.ids.length);
    }
    this.starts.push(start);
    this.ends.push(end);
    this.ids.push(id);
    this.funcs.push(func);
  }

  /** @param {number} value @returns {number} the index of the box that is nearest to it */
  nearest(value) {
    const i = Math.min(firstAtLeast(this.ends, value), this.ends.length - 1);
    return i > 0 && value - this.ends[i - 1] < this.starts[i] - value ? i - 1 : i;
  }
}

/** @param {Lane[]} lanes @param {number} depth @param {BoxType} type @returns {Lane} */
function laneAt(lanes, depth, type) {
  while (lanes.length <= depth) lanes.push(new Lane(type));
  return lanes[depth];
}

/** A heading, the activity beneath it, and lanes that can be collapsed. */
class Group {
  /** @param {string} name @param {string} detail @param {Lane[]} lanes @param {Activity} [activity] */
  constructor(name, detail, lanes, activity) {
    this.name = name;
    this.detail = detail;
    this.lanes = lanes.filter((lane) => lane.ids.length);
    this.activity = activity;
    this.isCollapsed = this.startsCollapsed = false;
  }
}

/** @typedef {{lane: Lane, index: number}} Box */

/** @param {Box} box @returns {number} */
function lengthOf({ lane, index }) {
  return lane.ends[index] - lane.starts[index];
}

/** Words to find in names, modules, marks and values. Case does not count. */
class Query {
  /** @param {string} text */
  constructor(text) {
    this.text = text.toLowerCase();
    this.funcs = trace.functions.map(({ name, module }) => this.isIn(name) || this.isIn(module));
    this.marks = trace.markWords.reduce((bits, words, bit) => this.isIn(words) ? bits | 1 << bit : bits, 0);
  }

  /** @param {string} text @returns {boolean} */
  isIn(text) {
    return text.toLowerCase().includes(this.text);
  }

  /** @param {Lane} lane @returns {number[]} */
  findIn(lane) {
    const found = [];
    for (let i = 0; i < lane.ids.length; i++) {
      if (this.funcs[lane.funcs[i]] || (lane.marks.get(i) ?? 0) & this.marks ||
        this.isIn(lane.type.text?.(lane.ids[i]) ?? "")) found.push(i);
    }
    return found;
  }
}

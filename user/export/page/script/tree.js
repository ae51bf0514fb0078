// Calls or samples merged by path, and the ways to reshape that. A node is an index in each array.
// Paths can be 100,000 deep, so nothing here is recursive: a parent comes before its children.
"use strict";

const ROOT = 0;

class Shape {
  constructor() {
    this.parents = [-1];
    this.funcs = [-1];
    /** @type {Map<number, number>} */ this.known = new Map();
  }

  get size() {
    return this.parents.length;
  }

  /**
   * Adds it if it is new.
   * @param {number} parent @param {number} func @returns {number}
   */
  child(parent, func) {
    const key = parent * trace.functions.length + func;
    let node = this.known.get(key);
    if (node === undefined) {
      node = this.parents.push(parent) - 1;
      this.funcs.push(func);
      this.known.set(key, node);
    }
    return node;
  }
}

class Tree {
  /** @param {Shape} shape it must be complete @param {"call" | "sample" | "sleep"} counted */
  constructor(shape, counted) {
    this.shape = shape;
    this.counted = counted;
    /** Without the overhead of tracing. It is the width of a frame. */
    this.net = new Float64Array(shape.size);
    this.overhead = new Float64Array(shape.size);
    this.self = new Float64Array(shape.size);
    /** Its own calls, or all the samples or sleeps beneath it. */
    this.count = new Float64Array(shape.size);
    this.marks = new Uint32Array(shape.size);
    /** @type {string | undefined} what it lacks */ this.caveat = undefined;
  }

  /** @param {number} node @returns {boolean} */
  has(node) {
    return this.net[node] > 0 || this.count[node] > 0;
  }

  /** @param {Float64Array} values each then includes those beneath it */
  addUp(values) {
    for (let node = values.length - 1; node > ROOT; node--) values[this.shape.parents[node]] += values[node];
  }

  /** For a tree of samples or sleeps, of which only the self times and counts are set. */
  addUpSelves() {
    this.net.set(this.self);
    this.addUp(this.net);
    this.addUp(this.count);
  }

  /** @param {Float64Array} values @returns {Float64Array} each less those of its children */
  ownParts(values) {
    const own = values.slice();
    for (let node = 1; node < own.length; node++) own[this.shape.parents[node]] -= values[node];
    return own;
  }

  /** @param {number} node @returns {number} with those that its figures and its function call for */
  marksOf(node) {
    return this.marks[node] | (this.overhead[node] > this.net[node] ? MOSTLY_OVERHEAD : 0) |
      (FUNCTION_MARKS.get(this.shape.funcs[node]) ?? 0);
  }

  /**
   * Visits the nodes that have anything, callers first.
   * @param {(node: number, depth: number) => void} enter @param {(node: number) => void} [leave]
   * @param {(a: number, b: number) => number} [order] of siblings
   */
  walk(enter, leave, order) {
    const { parents, size } = this.shape;
    const first = new Int32Array(size);
    const next = new Int32Array(size);
    const nodes = [];
    for (let node = size - 1; node > ROOT; node--) if (this.has(node)) nodes.push(node);
    if (order) nodes.sort((a, b) => parents[b] - parents[a] || order(b, a));
    for (const node of nodes) {
      next[node] = first[parents[node]];
      first[parents[node]] = node;
    }
    for (let node = first[ROOT], depth = 0; node;) {
      enter(node, depth);
      if (first[node]) {
        node = first[node];
        depth++;
        continue;
      }
      for (; node; node = parents[node], depth--) {
        leave?.(node);
        if (next[node]) break;
      }
      node = next[node];
    }
  }
}

/** The marks that hold for every call of a function, by function. */
const FUNCTION_MARKS = (() => {
  const mask = trace.markWords.reduce((bits, words, bit) => /^(inlined|watched)/.test(words) ? bits | 1 << bit : bits, 0);
  return new Map(trace.rows.filter((row) => row[8] & mask).map((row) => [row[0], row[8] & mask]));
})();

/** Frames that only pass a call on, or have no name to tell. */
const GLUE = /^(Builtins_|_?Py(Object|Eval|Vectorcall|Function|_)|cfunction_|method_vectorcall|\[)|\+0x/;

/**
 * Makes one frame of each run of the runtime's frames and the native code that they call, and drops
 * it where it calls other code back. It is named after what that other code called.
 * @param {Shape} whole @param {(node: number) => boolean} isUsed
 * @returns {{shape: Shape, target: Int32Array}} with the new node of each old one
 */
function foldShape({ parents, funcs, size }, isUsed) {
  const shape = new Shape();
  const target = new Int32Array(size);
  /** By old node: the new node of the nearest frame that stays, and the name of the run, or -1. */
  const [kept, names] = [new Int32Array(size), new Int32Array(size).fill(-1)];
  for (let node = 1; node < size; node++) {
    if (!isUsed(node)) continue;
    const [parent, func] = [parents[node], funcs[node]];
    const { name, category, isScript, isSampled } = trace.functions[func];
    const isNative = !isScript && (category === "library" || category === "kernel" || category === "unknown");
    if (category !== "runtime" && !(isNative && (names[parent] >= 0 || (parent === ROOT && isSampled && category === "library")))) {
      kept[node] = target[node] = shape.child(isOffCpu(func) ? target[parent] : kept[parent], func);
      continue;
    }
    kept[node] = kept[parent];
    names[node] = names[parent] >= 0 && names[parent] !== FOLDED_RUNTIME ? names[parent]
      : kept[node] === ROOT || category !== "runtime" || GLUE.test(name) ? FOLDED_RUNTIME : func;
    target[node] = shape.child(kept[node], names[node]);
  }
  return { shape, target };
}

/** @param {Tree} tree @returns {Tree} */
function foldRuntime(tree) {
  const { size } = tree.shape;
  const { shape, target } = foldShape(tree.shape, (node) => tree.has(node));
  const folded = new Tree(shape, tree.counted);
  const addsUp = tree.counted !== "call";
  const [net, overhead] = [tree.ownParts(tree.net), tree.ownParts(tree.overhead)];
  const count = addsUp ? tree.ownParts(tree.count) : tree.count;
  for (let node = 1; node < size; node++) {
    if (!target[node]) continue;
    folded.net[target[node]] += net[node];
    folded.overhead[target[node]] += overhead[node];
    folded.self[target[node]] += tree.self[node];
    // The calls within a run are no calls of the frame that stands for it.
    if (addsUp || target[node] !== target[tree.shape.parents[node]]) folded.count[target[node]] += count[node];
    folded.marks[target[node]] |= tree.marksOf(node) & ~MOSTLY_OVERHEAD;
  }
  for (const values of [folded.net, folded.overhead, ...addsUp ? [folded.count] : []]) folded.addUp(values);
  folded.caveat = tree.caveat;
  return folded;
}

/** Inverting takes time in proportion to the nodes times their depth, so it stops at these. */
const INVERTED_FRAMES_MAX = 300000;
const INVERTED_STEPS_MAX = 5000000;

/**
 * The functions that spent time themselves become the roots, with their callers beneath them.
 * @param {Tree} tree @returns {Tree}
 */
function invert(tree) {
  const { parents, funcs } = tree.shape;
  const shape = new Shape();
  const count = tree.counted !== "call" ? tree.ownParts(tree.count) : tree.count;
  const leaves = [...tree.self.keys()].filter((node) => node !== ROOT && tree.self[node] > 0);
  const cursors = leaves.slice();
  const reached = new Int32Array(leaves.length);
  /** @type {number[]} */
  const marks = [0];
  let live = [...leaves.keys()];
  let levels = 0;
  for (let steps = 0; live.length && shape.size < INVERTED_FRAMES_MAX && steps < INVERTED_STEPS_MAX; levels++) {
    steps += live.length;
    for (const i of live) {
      reached[i] = shape.child(reached[i], funcs[cursors[i]]);
      marks[reached[i]] |= tree.marks[cursors[i]];
      cursors[i] = parents[cursors[i]];
    }
    live = live.filter((i) => cursors[i] !== ROOT);
  }
  const inverted = new Tree(shape, tree.counted);
  leaves.forEach((leaf, i) => {
    inverted.net[reached[i]] += tree.self[leaf];
    inverted.count[reached[i]] += count[leaf];
  });
  inverted.addUp(inverted.net);
  inverted.addUp(inverted.count);
  inverted.marks.set(marks);
  inverted.caveat = [tree.caveat, live.length ? `Callers more than ${levels - 1} levels up are left out.` : ""]
    .filter(Boolean).join(" ");
  return inverted;
}

/**
 * The time of a function by its direct callers and callees. Recursion counts once.
 * @param {Tree} tree @param {number} wanted
 * @returns {{total: number, callers: Map<number, number>, callees: Map<number, number>}}
 */
function findNeighbours(tree, wanted) {
  const { parents, funcs, size } = tree.shape;
  const found = { total: 0, callers: new Map(), callees: new Map() };
  const own = tree.ownParts(tree.net);
  const isWithin = new Uint8Array(size);
  // Each moment counts for the callee of the innermost call of the function.
  const callee = new Int32Array(size).fill(-1);
  /** @type {(sums: Map<number, number>, func: number, ns: number) => void} */
  const add = (sums, func, ns) => {
    if (func >= 0 && ns > 0) sums.set(func, (sums.get(func) ?? 0) + ns);
  };
  for (let node = 1; node < size; node++) {
    const parent = parents[node];
    const isIt = funcs[node] === wanted;
    isWithin[node] = Number(isIt || isWithin[parent] > 0);
    if (!isIt) callee[node] = funcs[parent] === wanted ? funcs[node] : callee[parent];
    add(found.callees, callee[node], own[node]);
    if (!isIt || isWithin[parent]) continue;
    found.total += tree.net[node];
    add(found.callers, funcs[parent], tree.net[node]);
  }
  return found;
}

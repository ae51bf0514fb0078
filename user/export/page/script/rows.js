// The sums of the choice: by path for the flame graph, and by function for the table.
"use strict";

/**
 * `total` includes the overhead. `sum`, `min` and `max` are NaN unless the row is of whole durations.
 * @typedef {{func: number, count: number, total: number, self: number, overhead: number, marks: number,
 *   sum: number, min: number, max: number}} Row
 */

/** @type {{key: string, tree: Tree} | undefined} */
let lastSums;

/** @returns {Tree} */
function chosenTree() {
  if (lastSums?.key !== choice.sumKey) {
    const tree = choice.sumSource === "calls" ? sumCalls() : sumSamples();
    lastSums = { key: choice.sumKey, tree: choice.foldsRuntime ? foldRuntime(tree) : tree };
  }
  return lastSums.tree;
}

/** @param {Map<number, Row>} rows @param {number} func @returns {Row} */
function rowOf(rows, func) {
  let row = rows.get(func);
  if (!row) rows.set(func, row = { func, count: 0, total: 0, self: 0, overhead: 0, marks: 0, sum: NaN, min: NaN, max: NaN });
  return row;
}

/** @param {Row} row @param {number} ns */
function addDuration(row, ns) {
  row.sum = (row.sum || 0) + ns;
  if (!(row.min <= ns)) row.min = ns;
  if (!(row.max >= ns)) row.max = ns;
}

/**
 * A call within another of its function is not added to the total again.
 * @param {Tree} tree
 */
function rowsOfTree(tree) {
  /** @type {Map<number, Row>} */
  const rows = new Map();
  const { funcs } = tree.shape;
  const open = new Int32Array(trace.functions.length);
  tree.walk((node) => {
    const row = rowOf(rows, funcs[node]);
    const isOutermost = open[funcs[node]]++ === 0;
    row.self += tree.self[node];
    row.marks |= tree.marksOf(node) & ~MOSTLY_OVERHEAD;
    if (isOutermost || tree.counted === "call") row.count += tree.count[node];
    if (!isOutermost) return;
    row.total += tree.net[node] + tree.overhead[node];
    row.overhead += tree.overhead[node];
  }, (node) => open[funcs[node]]--);
  return rows;
}

/** @param {Map<number, Row>} rows */
function addDurations(rows) {
  visitChosenCalls((i, total) => {
    const row = rows.get(trace.calls[i][2]);
    if (row) addDuration(row, total);
  });
  for (const [thread, func, start, length, total, self, fresh, marks] of trace.spans) {
    const share = choice.threads.has(thread) ? shareInRange(start, length) : 0;
    if (!share) continue;
    const row = rowOf(rows, func);
    row.count++;
    row.total += share * fresh;
    row.self += share * self;
    row.marks |= marks;
    addDuration(row, share * total);
  }
}

/**
 * The rows of `report` count the calls and spans that the page lacks too.
 * @param {Map<number, Row>} rows
 */
function addReportRows(rows) {
  for (const [func, count, total, self, sum, min, max, overhead, marks] of trace.rows) {
    const row = rowOf(rows, func);
    Object.assign(row, { count, total, self, sum, min, max, overhead, marks: marks | row.marks });
  }
}

/** @returns {Row[]} */
function chosenRows() {
  const rows = rowsOfTree(chosenTree());
  if (choice.sumSource === "calls" && choice.measure === "all")
    (choice.isWhole && !choice.foldsRuntime ? addReportRows : addDurations)(rows);
  for (const row of rows.values()) if (row.overhead > row.total / 2) row.marks |= MOSTLY_OVERHEAD;
  return [...rows.values()];
}

/** @returns {string} why any of the chosen sums may be too low, or "" */
function chosenGaps() {
  if (choice.sumSource === "samples") return trace.sampleGaps;
  const lacksSome = (trace.paths || trace.lacksSpans) && !choice.isWhole;
  return [trace.callGaps, lacksSome ? "short calls folded" : ""].filter(Boolean).join(", ");
}

/** @param {number} marks @param {string} gaps @returns {string} as in `report` */
function signOf(marks, gaps) {
  return (marks & MOSTLY_OVERHEAD ? "*" : "") + (marks & ~MOSTLY_OVERHEAD ? "!" : gaps ? "?" : "");
}

/** @param {number} ns @returns {string} a time among the chosen sums */
function formatSum(ns) {
  const isMeasured = choice.sumSource === "calls" || choice.measure === "blocked" || choice.measure === "runnable";
  return isMeasured ? formatTime(ns) : formatEstimate(ns);
}

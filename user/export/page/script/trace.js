// The data that ../page_data.c writes, and the part of it that the reader has chosen. Times are
// nanoseconds on the clock of -r. A tuple leaves out the zeroes at its end.
"use strict";

/** @typedef {"own" | "library" | "runtime" | "kernel" | "unknown" | "blocked" | "runnable" | "wait" | "span"} Category */
/** @typedef {{name: string, module: string, category: Category, isScript?: boolean, isSampled?: boolean}} TraceFunction */
/** @typedef {{tid: number, pid: number, name: string, calls: number}} TraceThread */
/**
 * A call, a wait for the tracer, or a sampled frame beneath a call. Its `length` is its total time
 * plus the time that it `waited` for the tracer. `callees` counts those that were folded too.
 * @typedef {[thread: number, depth: number, func: number, start: number, length: number, self: number,
 *   callees?: number, overhead?: number, marks?: number, waited?: number, details?: number]} Call
 */
/**
 * @typedef {[depth: number, func: number, calls: number, total: number, self: number,
 *   overhead?: number, marks?: number]} Path
 */
/**
 * A row of `report`. `sum` counts the calls within other calls of the function too.
 * @typedef {[func: number, calls: number, total: number, self: number, sum: number, min: number,
 *   max: number, overhead: number, marks: number, unwatched: number]} ReportRow
 */
/**
 * `kind` is an index in KINDS. One sample on the CPU has no length.
 * @typedef {[thread: number, kind: number, start: number, length: number, weight: number,
 *   stack: number, count: number]} Sample
 */
/**
 * Kind 0 is here all the time within calls, which includes the others. Kind 3 is a wait for the tracer.
 * @typedef {[thread: number, kind: number, start: number, length: number, weight: number]} Stretch
 */
/**
 * `fresh` is its time outside other spans of its name.
 * @typedef {[thread: number, func: number, start: number, length: number, total: number, self: number,
 *   fresh: number, marks: number, details: number]} Span
 */
/** @typedef {[thread: number, time: number, isLoss: number, details: number]} Instant */
/** @typedef {{function: string, place: string | null, estimated_ns: number, children: StallNode[]}} StallNode */
/**
 * @typedef {{thread: number, start: number, end: number, beganEarlier: boolean, report: {time: string,
 *   duration_ns: number, cause: string, place: string | null, cpu_ns: number, collection_ns: number,
 *   blocked_ns: number, runnable_ns: number, samples: number, complete: boolean, tree: StallNode[]}}} Stall
 */
/**
 * @typedef {Partial<Record<"name" | "srcline" | "arguments" | "retval" | "stack" | "woken_by" |
 *   "cpu_wait" | "phase" | "result" | "mostly_overhead" | "callsite", string>>} Details
 */
/**
 * @typedef {object} Trace
 * @property {string} title
 * @property {string} date
 * @property {string} part the options by which this is only a part of the trace
 * @property {string} callGaps why any figure of the calls may be too low
 * @property {string} sampleGaps
 * @property {string[]} notices
 * @property {string[]} markWords for each bit of a set of marks
 * @property {number} recorded the time that a row's `unwatched` is a part of
 * @property {TraceFunction[]} functions
 * @property {TraceThread[]} threads
 * @property {Details[]} details
 * @property {Call[]} calls in the order of their entries
 * @property {Path[]} [paths] the sums of all calls, callers first; only if some calls were folded
 * @property {ReportRow[]} rows
 * @property {Stretch[]} activity by time, as are the next three
 * @property {Instant[]} instants
 * @property {Span[]} spans
 * @property {Sample[]} samples
 * @property {boolean} [lacksSpans]
 * @property {[caller: number, func: number][]} stacks the outermost frame's caller is -1
 * @property {boolean} [hasEverySleep] else only sleeps within long turns have samples
 * @property {boolean} [opensOffCpu]
 * @property {Stall[]} stalls the longest first
 * @property {number} shortestStall
 */

/** @type {Trace} */
const trace = JSON.parse(byId("trace").textContent ?? "");

/** @typedef {"calls" | "samples"} Source */
/** @typedef {"all" | "cpu" | "blocked" | "runnable"} Measure */
/** @type {("cpu" | "blocked" | "runnable")[]} */
const KINDS = ["cpu", "blocked", "runnable"];

/** @param {string} name @param {Category} category @returns {number} */
function addFunction(name, category) {
  return trace.functions.push({ name, module: "", category, isSampled: true }) - 1;
}

const FOLDED_RUNTIME = addFunction("[runtime]", "runtime");
/** By kind: the frame that ends a sampled stack off the CPU, where it stands beside others. */
const STATE_FRAMES = [-1, addFunction("[blocked]", "blocked"), addFunction("[waiting for a CPU]", "runnable")];

/** The page's own mark, above those of the trace. */
const MOSTLY_OVERHEAD = 1 << trace.markWords.push("mostly tracing overhead") - 1;

/** @param {number} marks @returns {string[]} */
function wordsOfMarks(marks) {
  return marks ? trace.markWords.filter((_, bit) => marks >> bit & 1) : [];
}

/** @param {number} func @returns {boolean} false for a wait for the tracer and for a sampled frame */
function isTraced(func) {
  const { category, isSampled } = trace.functions[func];
  return !isSampled && category !== "wait";
}

/** @param {number} func @returns {boolean} */
function isOffCpu(func) {
  const { category } = trace.functions[func];
  return category === "blocked" || category === "runnable";
}

/** @param {number} thread @returns {string} */
function threadLabel(thread) {
  const { name, tid } = trace.threads[thread];
  return `${name} [${tid}]`.trim();
}

/** The threads that have anything to show, and the times of the first and the last such thing. */
const WHOLE = (() => {
  const shown = trace.threads.map(({ calls }) => calls > 0);
  let [from, to] = [Infinity, -Infinity];
  /** @type {(thread: number, start: number, end: number) => void} */
  const add = (thread, start, end) => {
    shown[thread] = true;
    from = Math.min(from, start);
    to = Math.max(to, end);
  };
  for (const call of trace.calls) if (call[1] === 0) add(call[0], call[3], call[3] + call[4]);
  for (const each of trace.activity) add(each[0], each[2], each[2] + each[3]);
  for (const span of trace.spans) add(span[0], span[2], span[2] + span[3]);
  for (const instant of trace.instants) add(instant[0], instant[1], instant[1]);
  for (const sample of trace.samples) add(sample[0], sample[2], sample[2] + (sample[3] || sample[4]));
  for (const stall of trace.stalls) add(stall.thread, stall.start, stall.end);
  const threads = [...shown.keys()].filter((thread) => shown[thread]);
  return threads.length ? { from, to, threads } : { from: 0, to: 0, threads };
})();

/** @type {Source[]} */
const SOURCES = [];
if (trace.rows.length || trace.instants.length || !trace.samples.length) SOURCES.push("calls");
if (trace.samples.length) SOURCES.push("samples");

/** The closest zoom, in nanoseconds across a chart. */
const MIN_SPAN = 10;

/** The visible part of an axis. */
class Axis {
  /** @param {number} low @param {number} high */
  constructor(low, high) {
    this.low = this.from = low;
    this.high = this.to = Math.max(high, low + MIN_SPAN);
    this.onChange = () => {};
  }

  get span() {
    return this.to - this.from;
  }

  get isWhole() {
    return this.from <= this.low && this.to >= this.high;
  }

  /** @param {number} from @param {number} wanted the span */
  show(from, wanted) {
    const span = clamp(wanted, MIN_SPAN, this.high - this.low);
    this.from = clamp(from, this.low, this.high - span);
    this.to = span === this.high - this.low ? this.high : this.from + span;
    this.onChange();
  }

  /** @param {number} factor @param {number} [fixed] the value that stays in its place */
  zoom(factor, fixed = this.from + this.span / 2) {
    const span = clamp(this.span * factor, MIN_SPAN, this.high - this.low);
    this.show(fixed - (fixed - this.from) * span / this.span, span);
  }

  /** @param {number} share of the visible part */
  pan(share) {
    this.show(this.from + share * this.span, this.span);
  }

  reset() {
    this.show(this.low, Infinity);
  }
}

/** What the reader has chosen. Every view follows it. */
const choice = {
  range: new Axis(WHOLE.from, WHOLE.to),
  threads: new Set(WHOLE.threads),
  timelineSource: SOURCES[0],
  /** Of the flame graph and the table. */
  sumSource: SOURCES[0],
  /** @type {Record<Source, Measure>} */
  measures: { calls: "all", samples: trace.opensOffCpu ? "blocked" : "cpu" },
  /** @type {Record<Source, boolean>} */
  folds: { calls: false, samples: false },
  isInverted: false,

  get measure() {
    return this.measures[this.sumSource];
  },

  get foldsRuntime() {
    return this.folds[this.sumSource];
  },

  get isWhole() {
    return this.range.isWhole && this.threads.size === WHOLE.threads.length;
  },

  /** Equal for choices that have the same sums. */
  get sumKey() {
    return [this.range.from, this.range.to, this.sumSource, this.measure, this.foldsRuntime, ...this.threads].join();
  },
};

/**
 * The part of a stretch of time that lies in the chosen range, from 0 to 1.
 * @param {number} start @param {number} length @returns {number}
 */
function shareInRange(start, length) {
  const { from, to, high } = choice.range;
  if (start >= from && start + length <= to) return start < to || to === high ? 1 : 0;
  return length && Math.max(Math.min(start + length, to) - Math.max(start, from), 0) / length;
}

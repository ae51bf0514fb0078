// How much of any stretch of time a thread spent running, blocked and waiting for a CPU. It is drawn
// as shares of each pixel, so sleeps stay visible however far the view is zoomed out.
"use strict";

const KIND_NAMES = ["CPU", "blocked", "waiting for a CPU", "waiting for bputrace"];

/** An amount that accrues over time. */
class Accrual {
  constructor() {
    /** @type {number[]} */ this.starts = [];
    /** @type {number[]} */ this.ends = [];
    /** @type {number[]} the sum of the stretches before each */ this.sums = [0];
  }

  /**
   * Stretches must come in order.
   * @param {number} start @param {number} length @param {number} weight
   */
  add(start, length, weight) {
    const from = Math.max(start, this.ends.at(-1) ?? start);
    this.starts.push(from);
    this.ends.push(Math.max(start + length, from + weight));
    this.sums.push(this.total + weight);
  }

  get total() {
    return this.sums[this.sums.length - 1];
  }

  /** @param {number} time @returns {number} */
  upTo(time) {
    const { starts, ends, sums } = this;
    const i = firstAtLeast(ends, time);
    if (!(starts[i] < time)) return sums[i];
    return sums[i] + (sums[i + 1] - sums[i]) * (time - starts[i]) / (ends[i] - starts[i]);
  }
}

class Activity {
  /** @param {Source} source */
  constructor(source) {
    this.source = source;
    this.accruals = KIND_NAMES.map(() => new Accrual());
  }

  /** @param {number} from @param {number} to @returns {number[]} the time of each kind */
  between(from, to) {
    return this.separate(this.accruals.map((accrual) => accrual.upTo(to) - accrual.upTo(from)));
  }

  /** @returns {number[]} */
  totals() {
    return this.separate(this.accruals.map(({ total }) => total));
  }

  /**
   * The time within calls includes their sleeps and waits.
   * @param {number[]} times @returns {number[]}
   */
  separate(times) {
    if (this.source === "calls") times[0] = Math.max(times[0] - times[1] - times[2] - times[3], 0);
    return times;
  }

  /**
   * Adds the share of each kind to each column.
   * @param {Float64Array[]} columns by kind @param {number} from @param {number} step
   */
  addShares(columns, from, step) {
    this.accruals.forEach((accrual, kind) => {
      if (!accrual.total) return;
      for (let i = 0, before = accrual.upTo(from); i < columns[kind].length; i++) {
        const after = accrual.upTo(from + (i + 1) * step);
        columns[kind][i] += (after - before) / step;
        if (kind && this.source === "calls") columns[0][i] -= (after - before) / step;
        before = after;
      }
    });
  }
}

/** @param {Source} source @param {(Stretch | Sample)[]} stretches @returns {Activity[]} by thread */
function makeActivities(source, stretches) {
  const activities = trace.threads.map(() => new Activity(source));
  for (const each of stretches) activities[each[0]].accruals[each[1]].add(each[2], each[3], each[4]);
  return activities;
}

const ACTIVITIES = { calls: makeActivities("calls", trace.activity), samples: makeActivities("samples", trace.samples) };

/** @param {number} thread @param {Source} source @returns {Activity} the other source's if this one has none */
function activityOf(thread, source) {
  const activity = ACTIVITIES[source][thread];
  return activity.accruals.some(({ total }) => total) ? activity
    : ACTIVITIES[source === "calls" ? "samples" : "calls"][thread];
}

/**
 * Calls are exact, but may cover little of what a thread did.
 * @param {number} thread @returns {Activity}
 */
function fullestActivity(thread) {
  const [inCalls, sampled] = [ACTIVITIES.calls, ACTIVITIES.samples].map((all) => all[thread].totals()[0]);
  return activityOf(thread, trace.hasEverySleep || sampled > 2 * inCalls ? "samples" : "calls");
}

/** @param {Activity} activity @param {number[]} times @returns {string} */
function describeActivity(activity, times = activity.totals()) {
  return times.flatMap((ns, kind) => {
    const format = activity.source === "samples" && kind === 0 ? formatEstimate : formatTime;
    const isPart = activity.source === "samples" && kind === 1 && !trace.hasEverySleep;
    return ns >= 0.5 ? [`${KIND_NAMES[kind]} ${format(ns)}${isPart ? " in long turns" : ""}`] : [];
  }).join(" · ");
}

const ACTIVITY_COLUMN = 2;

/**
 * Stacks the kinds from the bottom: CPU, the two kinds of wait, blocked. Each gets at least a pixel.
 * @param {CanvasRenderingContext2D} pen @param {Activity[]} activities
 * @param {{x: number, y: number, width: number, height: number}} area
 * @param {number} from @param {number} to
 */
function drawActivity(pen, activities, { x, y, width, height }, from, to) {
  const count = Math.max(Math.ceil(width / ACTIVITY_COLUMN), 1);
  const columns = KIND_NAMES.map(() => new Float64Array(count));
  for (const activity of activities) activity.addShares(columns, from, (to - from) / width * ACTIVITY_COLUMN);
  // Idle threads would dwarf the busy ones, so the scale is that of the most that ever wanted a CPU.
  const peak = columns[0].reduce((most, share, i) => Math.max(most, share + columns[2][i]), 1);
  const full = Math.min(peak, activities.length);
  const used = new Float64Array(count);
  for (const kind of [0, 2, 3, 1]) {
    pen.fillStyle = themeColor(KINDS[kind] ?? "wait");
    for (let i = 0; i < count; i++) {
      if (columns[kind][i] < 1e-6) continue;
      const above = kind === 0 && (columns[1][i] > 1e-6 || columns[2][i] > 1e-6) ? 2 : 0;
      const tall = Math.min(Math.max(Math.round(height * columns[kind][i] / full), 1), height - used[i] - above);
      used[i] += tall;
      pen.fillRect(x + i * ACTIVITY_COLUMN, y + height - used[i], ACTIVITY_COLUMN, tall);
    }
  }
}

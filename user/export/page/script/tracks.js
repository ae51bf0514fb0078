// Lays out each thread's stalls, events, spans, calls and samples in lanes for the timeline.
"use strict";

/** Spans that overlap more than this many others are only in the table. */
const SPAN_LANES_MAX = 500;

/** @type {Record<"stall" | "instant" | "span" | "call", BoxType>} */
const BOX_TYPES = {
  stall: {
    describe: describeStall,
    text: (id) => `stall ${causeOf(trace.stalls[id])}`,
    look: (id) => ({ label: causeOf(trace.stalls[id]), color: "stall" }),
  },
  instant: {
    describe: describeInstant,
    text: (id) => textOfDetails(trace.instants[id][3]),
    look: (id) => ({ label: "", color: trace.instants[id][2] ? "warning" : "faint" }),
  },
  span: { describe: describeSpan, text: (id) => textOfDetails(trace.spans[id][8]) },
  call: { describe: describeCall, text: (id) => textOfDetails(trace.calls[id][10]) },
};

/** @returns {Lane[][]} by thread: stalls, losses, instants and then spans */
function makeEventLanes() {
  const lanes = trace.threads.map(() => [BOX_TYPES.stall, BOX_TYPES.instant, BOX_TYPES.instant].map((type) => new Lane(type)));
  const spanLanes = trace.threads.map(() => /** @type {Lane[]} */ ([]));
  for (const [id, { thread, start, end }] of [...trace.stalls.entries()].sort((a, b) => a[1].start - b[1].start))
    lanes[thread][0].add(start, end, id, -1);
  trace.instants.forEach(([thread, time, isLoss], id) => lanes[thread][isLoss ? 1 : 2].add(time, time, id, -1));
  let leftOut = 0;
  trace.spans.forEach(([thread, func, start, length, , , , marks], id) => {
    const own = spanLanes[thread];
    let depth = 0;
    while (depth < own.length && own[depth].ends[own[depth].ends.length - 1] > start) depth++;
    if (depth < SPAN_LANES_MAX) laneAt(own, depth, BOX_TYPES.span).add(start, start + length, id, func, marks);
    else leftOut++;
  });
  if (leftOut) trace.notices.push(`the timeline leaves out ${formatCount(leftOut, "span")} that overlap ${SPAN_LANES_MAX} others`);
  return lanes.map((own, thread) => [...own, ...spanLanes[thread]]);
}

const EVENT_LANES = makeEventLanes();

/** @returns {Lane[][]} by thread */
function makeCallLanes() {
  const lanes = trace.threads.map(() => /** @type {Lane[]} */ ([]));
  trace.calls.forEach((call, id) =>
    laneAt(lanes[call[0]], call[1], BOX_TYPES.call).add(call[3], call[3] + call[4], id, call[2], marksOfCall(call)));
  return lanes;
}

/**
 * Neighbouring samples share a box for each caller that they have in common.
 * @param {boolean} folds the runtime @returns {Lane[][]} by thread
 */
function makeSampleLanes(folds) {
  const folded = folds ? foldShape(SAMPLE_PATHS.shape, () => true) : undefined;
  const { parents, funcs } = folded?.shape ?? SAMPLE_PATHS.shape;
  const depths = [-1];
  for (let node = 1; node < parents.length; node++) depths.push(depths[parents[node]] + 1);
  const tracks = trace.threads.map(() => ({
    lanes: /** @type {Lane[]} */ ([]), open: /** @type {number[]} */ ([]), end: -Infinity,
  }));
  /** @type {(track: typeof tracks[0], kept: number) => void} */
  const close = ({ lanes, open, end }, kept) => {
    for (; open.length > kept; open.pop()) lanes[open.length - 1].ends[lanes[open.length - 1].ends.length - 1] = end;
  };

  trace.samples.forEach(([thread, , time, , weight], i) => {
    const track = tracks[thread];
    const { lanes, open } = track;
    // The clock jitters and stops during a sleep, so samples that nearly touch are neighbours.
    const touches = time - track.end < 1.5 * SAMPLE_PERIOD;
    const start = touches ? track.end : time;
    const fresh = [];
    let node = folded?.target[SAMPLE_PATHS.leaves[i]] ?? SAMPLE_PATHS.leaves[i];
    for (; node !== ROOT && !(touches && open[depths[node]] === node); node = parents[node]) fresh.push(node);
    close(track, depths[node] + 1);
    for (const added of fresh.reverse()) {
      if (!lanes[open.length]) lanes.push(newSampleLane());
      const lane = lanes[open.length];
      lane.add(start, start, lane.ids.length, funcs[added]);
      open.push(added);
    }
    // Samples that were merged overlap, and go side by side.
    track.end = trace.samples[i][6] > 1 ? start + weight : Math.max(start, time + weight);
  });
  for (const track of tracks) close(track, 0);
  return tracks.map(({ lanes }) => lanes);
}

const SAMPLE_PERIOD = (() => {
  const sample = trace.samples.find(([, kind]) => kind === 0);
  return sample ? sample[4] / sample[6] : 1e6;
})();

/** @returns {Lane} whose ids are its own indexes */
function newSampleLane() {
  /** @type {Lane} */
  const lane = new Lane({
    describe(index) {
      const func = lane.funcs[index];
      const figures = `in samples for ${formatEstimate(lengthOf({ lane, index }))} · at ${formatTime(lane.starts[index])}`;
      return { title: `~ ${trace.functions[func].name}`, func, lines: [figures] };
    },
  });
  return lane;
}

/** @type {Map<string, Group[]>} */
const knownTracks = new Map();

/** @returns {Group[]} by thread, for the timeline's source */
function chosenTracks() {
  const source = choice.timelineSource;
  const key = source === "calls" ? source : `${source} ${choice.folds.samples}`;
  const groups = knownTracks.get(key) ??
    (source === "calls" ? makeCallLanes() : makeSampleLanes(choice.folds.samples)).map((lanes, thread) => {
      const { tid, pid, calls } = trace.threads[thread];
      const activity = activityOf(thread, source);
      const totals = [calls ? formatCount(calls, "call") : "", describeActivity(activity)].filter(Boolean).join(" · ");
      const detail = [totals && `whole trace: ${totals}`, tid === pid ? "" : `process ${pid}`];
      const group = new Group(threadLabel(thread), detail.filter(Boolean).join(" · "), [...EVENT_LANES[thread], ...lanes], activity);
      // A few samples of a helper thread would take as much room as all of the busy one.
      const hasOnlySamples = (source === "samples" || !calls) && EVENT_LANES[thread].every(({ ids }) => !ids.length);
      group.isCollapsed = group.startsCollapsed = hasOnlySamples && BUSY_SHARES[thread] < IDLE_SHARE;
      return group;
    });
  knownTracks.set(key, groups);
  return groups;
}

/** By thread: its CPU time against that of the busiest. */
const BUSY_SHARES = (() => {
  const busy = trace.threads.map((_, thread) => activityOf(thread, SOURCES[0]).totals()[0]);
  const most = busy.reduce((a, b) => Math.max(a, b), 0);
  return busy.map((ns) => most ? ns / most : 1);
})();
const IDLE_SHARE = 0.05;

/** The threads with stalls come first, and then the busiest, within a factor of two. */
const THREAD_ORDER = (() => {
  const stalled = new Set(trace.stalls.map(({ thread }) => thread));
  /** @type {(thread: number) => number} */
  const rank = (thread) => stalled.has(thread) ? -1 : Math.floor(-Math.log2(BUSY_SHARES[thread] + 1e-12) + 1e-9);
  return [...WHOLE.threads].sort((a, b) => rank(a) - rank(b));
})();

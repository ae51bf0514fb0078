// Builds the three views from the trace and connects them.
"use strict";

/** @type {Trace} */
const trace = JSON.parse(byId("trace").textContent ?? "");

const COUNTED = trace.sampling ? "sample" : "call";

/** @type {Map<Slice, number>} how many of a call's direct callees the timeline holds */
const calleesShown = new Map();

/** @returns {Chart} */
function makeTimeline() {
  const groups = trace.threads.map(({ tid, pid, name, calls }) => new Group(name,
    `${tid === pid ? `process ${pid}` : `thread ${tid} of ${pid}`} · ${formatCount(calls, "call")}`));
  for (const call of trace.calls) {
    const group = groups[call[0]];
    const caller = call[1] > 0 ? group.lanes[call[1] - 1]?.slices.at(-1) : undefined;
    if (caller && isSummed(trace.functions[call[2]]))
      calleesShown.set(caller, (calleesShown.get(caller) ?? 0) + 1);
    group.add(call);
  }
  for (const instant of trace.instants) {
    groups[instant[0]].instants.push(instant);
    groups[instant[0]].instantTimes.push(instant[1]);
  }
  return new Chart(byId("view-timeline"), trace.functions, groups, trace.duration);
}

/** @returns {Chart} */
function makeFlameGraph() {
  const group = new Group("All threads", `${COUNTED}s merged by path, the longest first`);
  for (const frame of trace.frames) group.add(frame);
  return new Chart(byId("view-flame"), trace.functions, [group], trace.flameTotal);
}

/** @param {Slice} slice @returns {number} */
function totalOf(slice) {
  return slice[4] - (slice[11] ?? 0) + (slice[12] ?? 0);
}

/** @param {Slice} slice @param {string} place @returns {Description} */
function describeSlice(slice, place) {
  const [, , func, , length, self, , marks, args, retval, srcline, waited, overhead] = slice;
  const { name, module, isWait, isSampled } = trace.functions[func];
  if (isSampled)
    return { title: name, lines: [`estimated from samples · ${place}`, module].filter(Boolean), warnings: [] };
  const lines = [
    isWait ? `${formatTime(length)} spent waiting for bputrace · ${place}`
      : `total ${formatTime(totalOf(slice))} · self ${formatTime(self)} · ${place}`,
    waited ? `not counting ${formatTime(waited)} spent waiting for bputrace` : "",
    overhead ? `drawn without ${formatTime(overhead)} of tracing overhead` : "",
    args ? `arguments ${args}` : "",
    retval ? `returned ${retval}` : "",
    srcline ?? "",
    module,
  ];
  return { title: name, lines: lines.filter(Boolean), warnings: marks ? [marks] : [] };
}

/** @param {Hit} hit @returns {Description | undefined} */
function describeCall({ slice, instant }) {
  if (instant) {
    const [, time, , title] = instant;
    return { title, lines: [`at ${formatTime(time)}`], warnings: [] };
  }
  if (!slice) return undefined;
  const description = describeSlice(slice, `at ${formatTime(slice[3])}`);
  const folded = slice[6] - (calleesShown.get(slice) ?? 0);
  if (folded > 0) description.warnings.push(`${formatCount(folded, "short call")} folded into it`);
  return description;
}

/** @param {Hit} hit @returns {Description | undefined} */
function describeFrame({ slice }) {
  if (!slice) return undefined;
  const share = (100 * slice[4] / (trace.flameTotal || 1)).toFixed(1);
  return describeSlice(slice, `${formatCount(slice[6], COUNTED)} · ${share}%`);
}

const VIEWS = trace.sampling ? ["flame", "functions"] : ["timeline", "flame", "functions"];
const timeline = makeTimeline();
const flameGraph = makeFlameGraph();
const table = new FunctionTable(trace, showLongest);
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));

/** @param {string} wanted */
function showView(wanted) {
  const view = VIEWS.includes(wanted) ? wanted : VIEWS[0];
  for (const name of VIEWS) {
    byId(`view-${name}`).hidden = name !== view;
    byId(`tab-${name}`).setAttribute("aria-selected", String(name === view));
  }
  byId("tooltip").hidden = true;
  if (view === "functions") table.draw();
}

/** @param {Slice[]} slices @param {TraceFunction} func @returns {Slice | undefined} */
function longestOf(slices, func) {
  /** @type {Slice | undefined} */
  let longest;
  for (const slice of slices)
    if (trace.functions[slice[2]] === func && (!longest || totalOf(slice) > totalOf(longest)))
      longest = slice;
  return longest;
}

/**
 * Zooms to the function's longest call, or for samples to its widest frame.
 * @param {TraceFunction} func
 */
function showLongest(func) {
  const [view, chart, slices, describe, warning] = trace.sampling
    ? ["flame", flameGraph, trace.frames, describeFrame, "its frames are too narrow for the flame graph"]
    : ["timeline", timeline, trace.calls, describeCall, "its calls are too short for the timeline"];
  const slice = longestOf(slices, func);
  showDescription(byId("selection"), describe({ slice }) ?? { title: func.name, lines: [], warnings: [warning] });
  if (!slice) return;
  location.hash = view;
  showView(view);
  chart.selected = slice;
  chart.reveal(slice);
}

function search() {
  const text = searchBox.value.trim().toLowerCase();
  const wanted = text ? trace.functions.map(({ name }) => name.toLowerCase().includes(text)) : undefined;
  const rows = trace.functions.filter((row, index) => isSummed(row) && wanted?.[index]);
  const calls = rows.reduce((sum, row) => sum + row.calls, 0);
  const functions = formatCount(rows.length, "function");
  // A sample can hold several of the functions, so their counts do not add up.
  byId("matches").textContent =
    text && (trace.sampling ? functions : `${formatCount(calls, "call")} of ${functions}`);
  timeline.highlight(wanted);
  flameGraph.highlight(wanted);
  table.wanted = wanted;
  if (!byId("view-functions").hidden) table.draw();
}

document.title = `${trace.title} · bputrace`;
byId("title").textContent = byId("title").title = trace.title;
byId("summary").textContent = [
  trace.sampling ? `${formatTime(trace.flameTotal)} of ${trace.sampling.kind}` : formatTime(trace.duration),
  formatCount(trace.sampling?.count ?? trace.threads.reduce((sum, { calls }) => sum + calls, 0), COUNTED),
  formatCount(trace.threads.length, "thread"),
  trace.date,
].filter(Boolean).join(" · ");
if (trace.sampling) {
  byId("tab-timeline").remove();
  byId("selection").textContent = "Wheel zooms · drag moves · double click zooms to a frame";
}
for (const text of trace.notices) addElement(byId("notices"), "li", text);

listenToPointer(timeline, describeCall);
listenToPointer(flameGraph, describeFrame);
for (const chart of [timeline, flameGraph]) {
  listenToKeys(chart);
  byId("reset").addEventListener("click", () => chart.show(0, chart.extent));
}
for (const name of VIEWS) {
  byId(`tab-${name}`).addEventListener("click", () => {
    location.hash = name;
    showView(name);
  });
}
searchBox.addEventListener("input", search);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === searchBox) return;
  event.preventDefault();
  searchBox.select();
});
addEventListener("hashchange", () => showView(location.hash.slice(1)));
showView(location.hash.slice(1));

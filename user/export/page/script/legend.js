// What stays on screen around the views: the heading, the caveats and the legend.
"use strict";

/** @type {Record<string, string | undefined>} */
const MARK_MEANINGS = {
  "began earlier": "entered before tracing began, and timed from then",
  "children unseen": "may have made calls that are not shown",
  "end unseen": "its duration is a guess",
  muted: "probes beneath it were removed to bound the overhead",
  suspended: "left for another stack, so the call is in pieces",
  resumed: "came back from another stack",
  "already open": "began before this export's range, and is timed from there",
  "inlined copies unseen": "the compiler inlined some of its calls",
  "watched part of the time": "some of its calls were not recorded",
  "still open": "had not returned at the end",
};

/** @type {[Category, string][]} */
const CATEGORY_NAMES = [
  ["own", "your code"], ["library", "libraries"], ["runtime", "runtime"], ["kernel", "kernel"],
  ["span", "span"], ["wait", "waiting for bputrace"],
];

function showHeading() {
  const calls = trace.threads.reduce((sum, thread) => sum + thread.calls, 0);
  const samples = trace.samples.reduce((sum, sample) => sum + sample[6], 0);
  document.title = `${trace.title} · bputrace`;
  byId("title").textContent = byId("title").title = trace.title;
  byId("summary").textContent = [
    formatTime(WHOLE.to - WHOLE.from),
    calls || !samples ? formatCount(calls, "call") : "",
    samples ? formatCount(samples, "sample") : "",
    formatCount(WHOLE.threads.length, "thread"),
  ].filter(Boolean).join(" · ");
  if (trace.date) addElement(byId("summary"), "time", ` · ${trace.date}`);
  byId("part").hidden = !trace.part;
  byId("part").textContent = `Part of a trace, exported with ${trace.part}. Times are on the whole trace's clock.`;

  const notices = byId("notices");
  notices.hidden = !trace.notices.length;
  const summary = addElement(addElement(notices, "summary"), "div");
  addElement(summary, "b", formatCount(trace.notices.length, "caveat"));
  addElement(summary, "span", trace.notices.join(" · "));
  const list = addElement(notices, "ul");
  for (const text of trace.notices) addElement(list, "li", text);
}

function showLegend() {
  const categories = new Set(trace.functions.slice(0, FOLDED_RUNTIME).map(({ category }) => category));
  /** @type {(color: string, name: string) => void} */
  const addColor = (color, name) => {
    const item = addElement(byId("colors"), "li");
    addSwatch(item, color);
    item.append(name);
  };
  for (const [category, name] of CATEGORY_NAMES) if (categories.has(category)) addColor(category, name);
  KINDS.forEach((color, kind) => {
    if ([trace.activity, trace.samples].some((list) => list.some((each) => each[1] === kind)))
      addColor(color, kind ? KIND_NAMES[kind] : "on a CPU");
  });
  if (trace.stalls.length) addColor("stall", "stall");
  if (trace.instants.some((instant) => !instant[2])) addColor("faint", "event");
  if (trace.instants.some((instant) => instant[2])) addColor("warning", "lost records");

  /** @type {(sign: string, meaning: string) => void} */
  const addSign = (sign, meaning) => {
    const item = addElement(byId("signs"), "li");
    addElement(item, "b", sign);
    item.append(` ${meaning}`);
  };
  let marks = 0;
  for (const call of trace.calls) marks |= marksOfCall(call);
  for (const span of trace.spans) marks |= span[7];
  for (const row of trace.rows) marks |= row[8] | (row[7] > row[2] / 2 ? MOSTLY_OVERHEAD : 0);
  if (trace.samples.length || trace.stalls.length) addSign("~", "estimated from samples");
  if (marks & MOSTLY_OVERHEAD) addSign("*", "mostly tracing overhead");
  const gaps = trace.callGaps || trace.sampleGaps || (trace.paths || trace.lacksSpans ? "short calls folded" : "");
  if (gaps) addSign("?", `may be too low: ${gaps}`);
  for (const words of wordsOfMarks(marks & ~MOSTLY_OVERHEAD)) addSign(`! ${words}:`, MARK_MEANINGS[words] ?? "");
  if (trace.stalls.some(({ report }) => !report.complete)) addSign("! stall:", "lasted at least this long");
}

// What the tooltip and the selection's panel say about each kind of thing.
"use strict";

const UNWATCHED = new Map(trace.rows.map((row) => [row[0], row[9]]));

/** @param {number} marks @param {number} func @returns {string[]} */
function describeMarks(marks, func) {
  // It is rounded down, as in `report`, so that only the whole is 100%.
  const watched = Math.floor(1000 * (1 - Math.min((UNWATCHED.get(func) ?? 0) / trace.recorded, 1))) / 10;
  return wordsOfMarks(marks).map((words) => words.replace("watched part", `watched ${watched}%`));
}

/** @param {Details} details @returns {string[]} */
function describeDetails(details) {
  return [
    details.arguments && `arguments ${details.arguments}`,
    details.retval && `returned ${details.retval}`,
    details.result && `result ${details.result}`,
    details.woken_by && `woken by ${details.woken_by}, then waited ${details.cpu_wait?.replace("us", "µs")} for a CPU`,
    details.phase,
    details.srcline,
    details.callsite && `called at ${details.callsite}`,
  ].map((line) => line ?? "");
}

/** @param {number} [index] @returns {string} all that a search can find among these details */
function textOfDetails(index) {
  return index ? Object.values(trace.details[index]).join("\n") : "";
}

/** @param {Call} call @returns {number} */
function marksOfCall(call) {
  return (call[8] ?? 0) | (call[10] && trace.details[call[10]].mostly_overhead ? MOSTLY_OVERHEAD : 0);
}

/** @param {number} index @returns {Description} */
function describeCall(index) {
  const call = trace.calls[index];
  const [, , func, start, length, self, callees = 0, overhead = 0, , waited = 0, detailsIndex = 0] = call;
  const { name, category, isSampled } = trace.functions[func];
  const details = trace.details[detailsIndex];
  const place = `at ${formatTime(start, Math.min(length, Math.abs(start) / 1000))}`;
  if (isSampled) return { title: `~ ${name}`, func, lines: [`estimated from samples · ${place}`] };
  if (category === "wait") return { title: name, func, lines: [`${formatTime(length)} spent waiting for bputrace · ${place}`] };
  const folded = callees - NESTING.calleesShown[index];
  return {
    title: name,
    func,
    lines: [
      `total ${formatTime(length - waited)} · self ${formatTime(self)} · ${place}`,
      waited ? `not counting ${formatTime(waited)} spent waiting for bputrace` : "",
      ...describeDetails(details),
    ],
    warnings: [
      describeMarks(call[8] ?? 0, func).join(", "),
      details.mostly_overhead ? `mostly tracing overhead (${formatTime(overhead)})` : "",
      folded > 0 ? `${formatCount(folded, "short call")} folded into it` : "",
    ],
    stack: details.stack,
  };
}

/** @param {number} index @returns {Description} */
function describeSpan(index) {
  const [, func, start, , total, self, , marks, detailsIndex] = trace.spans[index];
  const details = trace.details[detailsIndex];
  return {
    title: trace.functions[func].name,
    func,
    lines: [`total ${formatTime(total)} · self ${formatTime(self)} · at ${formatTime(start)}`, ...describeDetails(details)],
    warnings: describeMarks(marks, func),
    stack: details.stack,
  };
}

/** @param {number} index @returns {Description} */
function describeInstant(index) {
  const [, time, , detailsIndex] = trace.instants[index];
  const details = trace.details[detailsIndex];
  return { title: details.name ?? "", lines: [`at ${formatTime(time)}`, ...describeDetails(details)], stack: details.stack };
}

/** @param {string} name @param {string | null} place @returns {string} */
function placedName(name, place) {
  return place?.includes(":") ? `${name} ${place}` : place ? `${name} (${place})` : name;
}

/** @param {Stall} stall @returns {string} */
function causeOf({ report }) {
  return placedName(report.cause, report.place);
}

/** @param {Stall} stall @returns {{name: string, color: string, ns: number, text: string}[]} what its time went to */
function partsOfStall({ report, beganEarlier }) {
  const isEstimate = beganEarlier || report.collection_ns > 0;
  /** @type {[string, string, number, boolean][]} */
  const parts = [
    ["CPU", "cpu", report.cpu_ns, isEstimate],
    ["collection", "runtime", report.collection_ns, true],
    ["blocked", "blocked", report.blocked_ns, isEstimate],
    ["waiting for a CPU", "runnable", report.runnable_ns, beganEarlier],
  ];
  return parts.filter((part) => part[2] > 0).map(([name, color, ns, isGuess]) =>
    ({ name, color, ns, text: `${name} ${(isGuess ? formatEstimate : formatTime)(ns)}` }));
}

/** @param {Stall} stall @returns {string} */
function marksOfStall({ report, beganEarlier }) {
  return report.complete ? "" : `${beganEarlier ? "began earlier" : "still running at the end"}, so it lasted at least this long`;
}

/** @param {number} index @returns {Description} */
function describeStall(index) {
  const stall = trace.stalls[index];
  return {
    title: `Stall in ${causeOf(stall)}`,
    lines: [
      `${formatTime(stall.report.duration_ns)} · at ${formatTime(stall.start)}`,
      partsOfStall(stall).map(({ text }) => text).join(" · "),
    ],
    warnings: [marksOfStall(stall)],
  };
}

/** @param {number} func @param {number} marks @returns {string[]} for a frame or a row */
function warningsOfSum(func, marks) {
  const own = describeMarks(marks & ~MOSTLY_OVERHEAD, func).join(", ");
  return [
    own && `! holds incomplete calls: ${own}`,
    chosenGaps() && `? may be too low: ${chosenGaps()}`,
    marks & MOSTLY_OVERHEAD ? "* mostly tracing overhead" : "",
  ];
}

/** @param {Tree} tree @param {number} node @returns {Description} */
function describeFrame(tree, node) {
  const func = tree.shape.funcs[node];
  const [net, overhead] = [tree.net[node], tree.overhead[node]];
  let leaf = node;
  while (choice.isInverted && tree.shape.parents[leaf] !== ROOT) leaf = tree.shape.parents[leaf];
  const times = !choice.isInverted ? `total ${formatSum(net + overhead)} · self ${formatSum(tree.self[node])}`
    : leaf === node ? `self ${formatSum(net)}`
      : `leads to ${formatSum(net)} in ${trace.functions[tree.shape.funcs[leaf]].name}`;
  return {
    title: trace.functions[func].name,
    func,
    lines: [
      `${times} · ${formatCount(tree.count[node], tree.counted)} · ${formatShare(net, tree.net[ROOT])}`,
      overhead >= 0.5 ? `drawn without ${formatTime(overhead)} of tracing overhead` : "",
    ],
    warnings: warningsOfSum(func, tree.marksOf(node)),
  };
}

/** @param {Row} row @returns {Description} */
function describeRow({ func, total, self, count, overhead, marks }) {
  return {
    title: trace.functions[func].name,
    func,
    lines: [
      `total ${formatSum(total)} · self ${formatSum(self)} · ${formatCount(count, trace.functions[func].category === "span" ? "span" : chosenTree().counted)}`,
      overhead >= 0.5 ? `${formatTime(overhead)} of the total is tracing overhead` : "",
    ],
    warnings: warningsOfSum(func, marks),
  };
}

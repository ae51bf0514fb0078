// The stalls in the choice, the longest first, beside the explanation of one of them.
"use strict";

const CAUSES_SHOWN = 5;

/** @param {HTMLElement} parent @param {Stall} stall @param {number} whole the time that fills the bar */
function addStallBar(parent, stall, whole) {
  const bar = addElement(parent, "div", "", "bar");
  for (const { color, ns, text } of partsOfStall(stall)) {
    const part = addElement(bar, "i");
    part.style.width = formatShare(ns, whole);
    part.style.background = `var(--${color})`;
    part.title = text;
  }
}

/** @param {HTMLElement} line @param {Stall} stall */
function drawStallRow(line, stall) {
  const duration = addElement(line, "td", formatTime(stall.report.duration_ns), "number");
  addElement(duration, "span", stall.report.complete ? "" : "!", "sign");
  const cause = addElement(line, "td", dropFolders(causeOf(stall)), "name");
  cause.title = causeOf(stall);
  addStallBar(cause, stall, trace.stalls[0].report.duration_ns);
  addElement(line, "td", formatTime(stall.start), "number");
}

const CATEGORY_BY_NAME = new Map(trace.functions.map(({ name, category }) => [name, category]));

/** @param {HTMLElement} list @param {StallNode[]} nodes @param {number} whole @param {number} depth */
function addStallNodes(list, nodes, whole, depth) {
  for (const node of nodes) {
    const name = placedName(node.function, node.place);
    const category = CATEGORY_BY_NAME.get(name) ?? CATEGORY_BY_NAME.get(node.function) ??
      (node.function.includes("pre-empted") ? "runnable" : node.function === "linux:schedule" ? "blocked" : "unknown");
    const item = addElement(list, "li", "", category);
    addElement(item, "span", `~${Math.round(100 * node.estimated_ns / whole)}%`, "share");
    const label = addElement(item, "span");
    label.style.paddingLeft = `min(${depth * 12}px, 30%)`;
    addSwatch(label, category);
    label.append(name);
    addStallNodes(list, node.children, whole, depth + 1);
  }
}

/** @param {Stall} stall @param {"timeline" | "flame"} view */
function showStall(stall, view) {
  const { report } = stall;
  choice.range.show(stall.start, stall.end - stall.start);
  choice.threads = new Set([stall.thread]);
  if (SOURCES.includes("samples")) {
    choice.sumSource = "samples";
    // The timeline of calls has no stacks of sleeps.
    if (view === "timeline" && !trace.threads[stall.thread].calls) choice.timelineSource = "samples";
    choice.measures.samples = report.blocked_ns > report.duration_ns / 10 && measuresOf("samples").includes("all") ? "all" : "cpu";
  }
  showView(view);
  if (view === "flame") views.flame.showHeaviest();
}

/** @extends {ListView<Stall>} @implements {View} */
class StallView extends ListView {
  constructor() {
    /** @type {(query: Query, nodes: StallNode[]) => boolean} */
    const holds = (query, nodes) =>
      nodes.some((node) => query.isIn(placedName(node.function, node.place)) || holds(query, node.children));
    super(byId("stall-rows"), "stall", drawStallRow, (query, stall) =>
      [causeOf(stall), marksOfStall(stall), threadLabel(stall.thread)].some((text) => query.isIn(text)) ||
      holds(query, stall.report.tree));
    this.onSelect = () => this.explain();
  }

  update() {
    if (!this.catchUp()) return;
    this.items = trace.stalls.filter(({ thread, start, end }) => choice.threads.has(thread) && shareInRange(start, end - start));
    search.refresh();
    this.select(this.shown.find((stall) => stall === this.selected) ?? this.shown[0]);
  }

  explain() {
    const panel = byId("stall");
    const stall = this.selected;
    panel.replaceChildren();
    if (!stall) return;
    const { report } = stall;
    addElement(panel, "p", stall === trace.stalls[0] ? "The longest stall" : "Stall", "caption");
    addElement(panel, "h2", `${formatTime(report.duration_ns)} in ${causeOf(stall)}`);
    addElement(panel, "p", `${threadLabel(stall.thread)} · at ${formatTime(stall.start)} · ${report.time.slice(11, 23)} · ` +
      formatCount(report.samples, "sample"), "faint");
    if (!report.complete) addElement(panel, "p", `! ${marksOfStall(stall)}`, "warning");
    addStallBar(panel, stall, report.duration_ns);
    const parts = addElement(panel, "p", "", "parts");
    for (const { color, text } of partsOfStall(stall)) {
      const part = addElement(parts, "span");
      addSwatch(part, color);
      part.append(text);
    }
    const actions = addElement(panel, "p", "", "actions");
    addButton(actions, "Show in the timeline", () => showStall(stall, "timeline"));
    addButton(actions, "Show in the flame graph", () => showStall(stall, "flame"));
    addStallNodes(addElement(panel, "ul", "", "tree"), report.tree, report.duration_ns, 0);
    this.rankCauses(panel);
  }

  /** @param {HTMLElement} panel */
  rankCauses(panel) {
    /** @type {Map<string, {count: number, ns: number}>} */
    const causes = new Map();
    for (const stall of this.items) {
      const { count, ns } = causes.get(causeOf(stall)) ?? { count: 0, ns: 0 };
      causes.set(causeOf(stall), { count: count + 1, ns: ns + stall.report.duration_ns });
    }
    addElement(panel, "p", "The causes that cost the most", "caption");
    const list = addElement(panel, "ul", "", "causes");
    for (const [cause, { count, ns }] of [...causes].sort((a, b) => b[1].ns - a[1].ns).slice(0, CAUSES_SHOWN)) {
      const item = addElement(list, "li");
      addElement(item, "span", formatTime(ns), "share");
      addElement(item, "span", `${cause} · ${formatCount(count, "stall")}`);
    }
  }

  enter() {
    if (this.selected) showStall(this.selected, "timeline");
  }

  deselect() {}

  describeSelection() {
    return undefined;
  }
}

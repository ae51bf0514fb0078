// Builds the views, connects them, and opens the one that matters most.
"use strict";

const views = { stalls: new StallView(), timeline: new TimelineView(), flame: new FlameView(), functions: new TableView() };
/** @typedef {keyof typeof views} ViewName */
const VIEW_NAMES = /** @type {ViewName[]} */ (Object.keys(views)).filter((name) => name !== "stalls" || trace.stalls.length);
/** @type {ViewName} */
let viewName = "timeline";
const overview = new Overview();
const search = new Search();

/** @returns {View} */
function currentView() {
  return views[viewName];
}

function focusView() {
  byId(`view-${viewName}`).focus({ preventScroll: true });
}

/** Sums that take longer than this wait for the end of a drag, so that the drag itself stays smooth. */
const SLOW_UPDATE_MS = 60;
let isSlowToUpdate = false;

/** Brings all that is shown in line with the choice. */
function update() {
  const view = views[viewName];
  const { key } = view;
  overview.update();
  if (overview.drag && isSlowToUpdate) return;
  const before = performance.now();
  view.update();
  updateControls();
  if (view.key !== key) isSlowToUpdate = viewName !== "timeline" && performance.now() - before > SLOW_UPDATE_MS;
  if (view.key !== key) showSelection();
}

/** @param {ViewName} wanted */
function showView(wanted) {
  viewName = wanted;
  for (const name of VIEW_NAMES) {
    byId(`view-${name}`).hidden = name !== wanted;
    byId(`tab-${name}`).setAttribute("aria-selected", String(name === wanted));
  }
  isSlowToUpdate = false;
  showTooltip(undefined);
  update();
  search.refresh();
  showSelection();
  focusView();
}

function reset() {
  choice.threads = new Set(WHOLE.threads);
  choice.range.reset();
  for (const view of Object.values(views)) view.reset();
  showView(viewName);
}

/** Where only samples see the user's scripts, the sums are of samples, without the runtime. */
function chooseFirstSums() {
  const scripts = trace.functions.filter(({ isScript, category }) => isScript && category !== "runtime");
  const tracesOwnCode = trace.rows.some(([func]) => trace.functions[func].category === "own");
  choice.folds.samples = scripts.length > 0 && HAS_RUNTIME;
  if (SOURCES.includes("samples") && ((scripts.length && !tracesOwnCode) || !trace.calls.length)) choice.sumSource = "samples";
  if (!trace.opensOffCpu && trace.samples.length && trace.samples.every((sample) => sample[1])) choice.measures.samples = "all";
}

/** A link can end in the name of a tab, as in "trace.html#timeline". */
function openFirstView() {
  const hasSums = trace.samples.length || trace.calls.length;
  const linked = VIEW_NAMES.find((name) => `#${name}` === location.hash);
  showView(linked ?? (trace.stalls.length ? "stalls" : hasSums ? "flame" : "timeline"));
  if (viewName === "flame") views.flame.showHeaviest();
}

byId("tab-stalls").hidden = !trace.stalls.length;
byId("stall-count").textContent = NUMBER_FORMAT.format(trace.stalls.length);
for (const name of VIEW_NAMES) byId(`tab-${name}`).addEventListener("click", () => showView(name));
byId("reset").addEventListener("click", reset);
const updateSoon = beforeNextFrame(update);
choice.range.onChange = () => {
  updateSoon();
  views.timeline.chart.redraw();
};
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  themeColors.clear();
  overview.draw();
  for (const { chart } of [views.timeline, views.flame]) chart.redraw();
});
addEventListener("hashchange", openFirstView);
showHeading();
showLegend();
makeControls();
listenToKeys();
chooseFirstSums();
openFirstView();

// The panel beneath the views: what is selected, who calls it and what it calls.
"use strict";

const RANKED_MAX = 20;

/**
 * A function has one entry as traced and others as sampled.
 * @param {number} func
 */
function isNamesakeOf(func) {
  const { name, module } = trace.functions[func];
  return (/** @type {number} */ other) => trace.functions[other].name === name && trace.functions[other].module === module;
}

/**
 * Goes to the function's longest call, its widest frame or its row.
 * @param {"timeline" | "flame" | "functions"} view @param {number} func
 */
function showFunction(view, func) {
  const source = trace.functions[func].isSampled && SOURCES.includes("samples") ? "samples" : "calls";
  const isWanted = isNamesakeOf(func);
  choice[view === "timeline" ? "timelineSource" : "sumSource"] = source;
  showView(view);
  if (view === "functions") {
    if (!views.functions.shown.some((row) => isWanted(row.func))) search.clear();
    views.functions.select(views.functions.shown.find((row) => isWanted(row.func)));
  } else {
    const { chart } = views[view];
    const box = chart.longest(isWanted);
    // A zoom of the timeline changes the range, so it is only for a call that would be hard to see.
    if (box && lengthOf(box) < 20 * chart.perPixel) chart.zoomTo(box);
    else if (box) chart.reveal(box);
    else chart.select(undefined);
  }
  if (!currentView().describeSelection())
    showSelection({ title: trace.functions[func].name, lines: [], warnings: ["it is folded, or outside this range and these threads"] });
}

/**
 * A column of the largest sums, each with its share.
 * @template Key
 * @param {string} caption @param {Map<Key, number>} sums @param {number} whole
 * @param {(item: HTMLElement, key: Key) => HTMLElement} addName
 */
function addRanking(caption, sums, whole, addName) {
  if (!sums.size) return;
  const column = addElement(byId("selection"), "div", "", caption.toLowerCase());
  addElement(column, "p", caption, "caption");
  const list = addElement(column, "ul");
  for (const [key, ns] of [...sums].sort((a, b) => b[1] - a[1]).slice(0, RANKED_MAX)) {
    const item = addElement(list, "li");
    addElement(item, "span", formatShare(ns, whole), "share");
    const name = addName(item, key);
    name.title = `${formatSum(ns)} · ${name.textContent}`;
  }
  if (sums.size > RANKED_MAX) addElement(list, "li", `and ${sums.size - RANKED_MAX} more`, "faint");
}

/** @param {string} caption @param {Map<number, number>} sums @param {number} whole */
function addNeighbours(caption, sums, whole) {
  addRanking(caption, sums, whole, (item, func) => {
    const button = addButton(item, trace.functions[func].name, () => showFunction(viewName === "flame" ? "flame" : "functions", func));
    button.className = "link";
    return button;
  });
}

/**
 * Who ended the sleeps beneath the function's calls.
 * @param {number} func
 */
function addWakers(func) {
  const { calls } = trace;
  const isWithin = new Uint8Array(calls.length);
  calls.forEach((call, i) => { isWithin[i] = call[2] === func ? 1 : call[1] && isWithin[NESTING.callers[i]]; });
  /** @type {Map<string, number>} */
  const wakers = new Map();
  let whole = 0;
  visitChosenCalls((i, total) => {
    if (!isWithin[i] || trace.functions[calls[i][2]].category !== "blocked") return;
    const waker = trace.details[calls[i][10] ?? 0].woken_by;
    whole += total;
    if (waker) wakers.set(waker, (wakers.get(waker) ?? 0) + total);
  });
  addRanking("Wakers", wakers, whole, (item, name) => addElement(item, "span", name));
}

/** @param {Description | undefined} description */
function showSelection(description = currentView().describeSelection()) {
  const panel = byId("selection");
  const hadFocus = panel.contains(document.activeElement);
  panel.replaceChildren();
  panel.hidden = !description;
  if (hadFocus) focusView();
  if (!description) return;
  const about = addElement(panel, "div", "", "about");
  showDescription(about, description);
  const close = addButton(panel, "×", () => currentView().deselect());
  close.className = "close";
  close.setAttribute("aria-label", "Close");
  const { func } = description;
  if (func === undefined || trace.functions[func].category === "wait") return;
  if (viewName !== "timeline") {
    const { total, callers, callees } = findNeighbours(chosenTree(), func);
    addNeighbours("Callers", callers, total);
    addNeighbours("Callees", callees, total);
    if (choice.sumSource === "calls" && (choice.measure === "blocked" || isOffCpu(func))) addWakers(func);
  }
  const actions = addElement(panel, "p", "", "actions");
  for (const view of /** @type {const} */ (["timeline", "flame", "functions"])) {
    if (view !== viewName && !(view === "flame" && trace.functions[func].category === "span"))
      addButton(actions, { timeline: "In the timeline", flame: "In the flame graph", functions: "In the table" }[view], () => showFunction(view, func));
  }
}

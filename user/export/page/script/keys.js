// The keyboard. The list of keys on the page comes from the same table.
"use strict";

/** @returns {Axis} the flame graph has an axis of its own, and the other views have the range */
function currentAxis() {
  return viewName === "flame" ? views.flame.chart.axis : choice.range;
}

/** @param {string} id */
function press(id) {
  if (!byId(id).hidden) byId(id).click();
}

/**
 * Each action is given the index of its key.
 * @type {{keys: string[], shown: string, does: string, action: (index: number) => void}[]}
 */
const KEYS = [
  { keys: ["1", "2", "3", "4"], shown: "1 2 3 4", does: "go to a tab", action: (i) => VIEW_NAMES[i] && showView(VIEW_NAMES[i]) },
  {
    keys: ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"], shown: "← → ↑ ↓", does: "move the selection",
    action: (i) => currentView().move([-1, 1, 0, 0][i], [0, 0, -1, 1][i]),
  },
  { keys: ["Enter"], shown: "Enter", does: "zoom to the selection, go to it, or collapse its thread", action: () => currentView().enter() },
  { keys: ["w", "s", "+", "-"], shown: "W S", does: "zoom in and out", action: (i) => currentAxis().zoom(i % 2 ? 1 / 0.7 : 0.7, zoomCenter()) },
  { keys: ["a", "d"], shown: "A D", does: "move left and right", action: (i) => currentAxis().pan(i ? 0.1 : -0.1) },
  { keys: ["r"], shown: "R", does: "type a time range", action: () => inputById("from").select() },
  { keys: ["t"], shown: "T", does: "pick threads", action: () => press("threads") },
  { keys: ["c"], shown: "C", does: "switch between calls and samples", action: () => turnSwitch("source") },
  { keys: ["b"], shown: "B", does: "switch between CPU and blocked time", action: () => turnSwitch("measure") },
  { keys: ["f"], shown: "F", does: "fold the runtime", action: () => press("fold") },
  { keys: ["i"], shown: "I", does: "invert the flame graph", action: () => press("invert") },
  { keys: ["/"], shown: "/", does: "search names, modules, marks and values", action: () => search.box.select() },
  { keys: ["n", "p", "N"], shown: "N P", does: "go to the next and the previous hit; in the box, Enter and Shift+Enter", action: (i) => search.step(i ? -1 : 1) },
  { keys: ["Escape"], shown: "Esc", does: "leave a box, drop the selection, then the search", action: () => currentView().describeSelection() ? currentView().deselect() : search.clear() },
  { keys: ["0"], shown: "0", does: "return to the overview", action: () => press("reset") },
  { keys: ["?"], shown: "?", does: "show these keys", action: () => press("help") },
];

/** @returns {number | undefined} the middle of the selected box, if that is in view */
function zoomCenter() {
  const view = currentView();
  const box = view instanceof ChartView ? view.chart.selectedBox : undefined;
  const middle = box && box.lane.starts[box.index] + lengthOf(box) / 2;
  return middle !== undefined && middle >= currentAxis().from && middle <= currentAxis().to ? middle : undefined;
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (target instanceof HTMLInputElement) {
    if (key !== "Escape") return;
    event.preventDefault();
    focusView();
    return;
  }
  if (key === "Enter" && target instanceof HTMLElement && target.matches("button, summary")) return;
  for (const wanted of [key, key.toLowerCase()]) {
    const row = KEYS.find(({ keys }) => keys.includes(wanted));
    if (!row) continue;
    event.preventDefault();
    // Enter then acts on the selection, and not on a button that was last pressed.
    if (key.startsWith("Arrow")) focusView();
    row.action(row.keys.indexOf(wanted));
    return;
  }
}

function listenToKeys() {
  for (const { shown, does } of KEYS) {
    const term = addElement(byId("key-list"), "dt");
    for (const key of shown.split(" ")) addElement(term, "kbd", key);
    addElement(byId("key-list"), "dd", does);
  }
  byId("help").addEventListener("click", () => dialogById("keys").showModal());
  addEventListener("keydown", onKey);
}

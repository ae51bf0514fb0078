// The buttons that make the choice: source, kind of time, threads, folding and inversion.
"use strict";

/** @type {Record<Measure, string>} */
const MEASURE_NAMES = { all: "All", cpu: "CPU", blocked: "Blocked", runnable: "Waiting for a CPU" };
const HAS_RUNTIME = trace.functions.slice(0, FOLDED_RUNTIME).some(({ category }) => category === "runtime");

/** @param {Source} source @returns {Measure[]} those that the trace has */
function measuresOf(source) {
  const kinds = KINDS.filter((_, kind) => !kind || ACTIVITIES[source].some(({ accruals }) => accruals[kind].total) ||
    (source === "samples" && trace.hasEverySleep && kind === 1));
  return kinds.length > 1 ? ["all", ...kinds] : [source === "calls" ? "all" : "cpu"];
}

/** @returns {"timelineSource" | "sumSource"} */
function sourceKey() {
  return viewName === "timeline" ? "timelineSource" : "sumSource";
}

/**
 * @template {string} Value
 * @param {string} id @param {Record<Value, string>} names @param {(value: Value) => void} pick
 */
function makeSwitch(id, names, pick) {
  for (const value of /** @type {Value[]} */ (Object.keys(names))) {
    addButton(byId(id), names[value], () => {
      pick(value);
      update();
    }).dataset.value = value;
  }
}

/** @param {string} id @param {string[]} offered @param {string} chosen */
function updateSwitch(id, offered, chosen) {
  byId(id).hidden = offered.length < 2;
  for (const button of byId(id).querySelectorAll("button")) {
    button.hidden = !offered.includes(button.dataset.value ?? "");
    button.setAttribute("aria-pressed", String(button.dataset.value === chosen));
  }
}

/**
 * Presses the next button of a switch.
 * @param {string} id
 */
function turnSwitch(id) {
  const buttons = [...byId(id).querySelectorAll("button")].filter(({ hidden }) => !hidden);
  const pressed = buttons.findIndex((button) => button.getAttribute("aria-pressed") === "true");
  if (!byId(id).hidden) buttons[(pressed + 1) % buttons.length].click();
}

/** @param {number[]} threads */
function pickThreads(threads) {
  choice.threads = new Set(threads);
  update();
}

/** @param {string} id @returns {HTMLDialogElement} */
function dialogById(id) {
  return /** @type {HTMLDialogElement} */ (byId(id));
}

function showThreadPicker() {
  const list = byId("thread-list");
  list.replaceChildren();
  for (const thread of THREAD_ORDER) {
    const item = addElement(list, "li");
    const label = addElement(item, "label");
    const box = /** @type {HTMLInputElement} */ (addElement(label, "input"));
    box.type = "checkbox";
    box.checked = choice.threads.has(thread);
    box.addEventListener("change", () =>
      pickThreads(WHOLE.threads.filter((other) => other === thread ? box.checked : choice.threads.has(other))));
    addElement(label, "span", threadLabel(thread));
    addElement(label, "small", describeActivity(activityOf(thread, choice[sourceKey()])));
    addButton(item, "Only", () => {
      dialogById("thread-picker").close();
      pickThreads([thread]);
    });
  }
  dialogById("thread-picker").showModal();
}

function makeControls() {
  makeSwitch("source", { calls: "Calls", samples: "Samples" }, (source) => { choice[sourceKey()] = source; });
  makeSwitch("measure", MEASURE_NAMES, (measure) => { choice.measures[choice.sumSource] = measure; });
  byId("fold").addEventListener("click", () => {
    choice.folds[choice[sourceKey()]] = !choice.folds[choice[sourceKey()]];
    update();
  });
  byId("invert").addEventListener("click", () => {
    choice.isInverted = !choice.isInverted;
    update();
  });
  byId("threads").addEventListener("click", showThreadPicker);
  byId("all-threads").addEventListener("click", () => {
    dialogById("thread-picker").close();
    pickThreads(WHOLE.threads);
  });
  for (const dialog of document.querySelectorAll("dialog")) {
    // A click beside a dialog goes to the dialog itself, and one within it to its content.
    dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  }
}

function updateControls() {
  const showsSums = viewName === "flame" || viewName === "functions";
  const [only] = choice.threads;
  updateSwitch("source", viewName === "stalls" ? [] : SOURCES, choice[sourceKey()]);
  updateSwitch("measure", showsSums ? measuresOf(choice.sumSource) : [], choice.measure);
  byId("fold").hidden = !HAS_RUNTIME || !(showsSums || (viewName === "timeline" && choice.timelineSource === "samples"));
  byId("fold").setAttribute("aria-pressed", String(choice.folds[choice[sourceKey()]]));
  byId("invert").hidden = viewName !== "flame";
  byId("invert").setAttribute("aria-pressed", String(choice.isInverted));
  byId("threads").hidden = WHOLE.threads.length < 2;
  byId("threads").classList.toggle("active", choice.threads.size < WHOLE.threads.length);
  setText("threads", choice.threads.size === WHOLE.threads.length ? "All threads"
    : choice.threads.size === 1 ? threadLabel(only) : `${choice.threads.size} of ${WHOLE.threads.length} threads`);

  const tree = viewName === "flame" ? views.flame.tree : showsSums ? chosenTree() : undefined;
  const kind = { all: "in all", cpu: "on a CPU", blocked: "blocked", runnable: "waiting for a CPU" }[choice.measure];
  setText("amount", tree ? `${formatSum(chosenTree().net[ROOT])}${chosenGaps() && "?"} ${kind}`
    : viewName === "stalls" ? `${formatCount(views.stalls.items.length, "turn")} of ${formatTime(trace.shortestStall, 1e6)} or more`
      : `${formatTime(choice.range.span)} shown`);
  setText("caveat", tree?.caveat ?? "");
}

/**
 * An unchanged text needs no new layout.
 * @param {string} id @param {string} text
 */
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

// A chart's mouse and touch, and the tooltip for what is under the pointer.
"use strict";

/** A pointer that has moved further than this many pixels drags, and does not click. */
const CLICK_SLACK = 4;
const TOOLTIP_FRAMES = 6;

/** @param {HTMLElement} element @param {Description} description @param {number} [frames] of its stack */
function showDescription(element, { title, lines, warnings = [], stack, func }, frames = Infinity) {
  const heading = addElement(element, "b");
  if (func !== undefined) addSwatch(heading, trace.functions[func].category);
  heading.append(title);
  if (func !== undefined && trace.functions[func].module) addElement(element, "small", ` ${trace.functions[func].module}`, "faint");
  for (const line of lines) if (line) addElement(element, "div", line);
  for (const line of warnings) if (line) addElement(element, "div", line, "warning");
  if (!stack) return;
  const all = stack.split("\n");
  const rest = all.length > frames ? [`${formatCount(all.length - frames, "more frame")}; click to see them`] : [];
  addElement(element, "pre", [...all.slice(0, frames), ...rest].join("\n"));
}

/** @param {Description | undefined} description @param {MouseEvent} [event] */
function showTooltip(description, event) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !description;
  if (!description || !event) return;
  tooltip.replaceChildren();
  showDescription(tooltip, description, TOOLTIP_FRAMES);
  const x = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8);
  const below = event.clientY + 18;
  const y = below + tooltip.offsetHeight < innerHeight ? below : below - tooltip.offsetHeight - 28;
  tooltip.style.transform = `translate(${Math.max(x, 0)}px, ${Math.max(y, 0)}px)`;
}

/** @param {Box} box @returns {Description} */
function describeBox({ lane, index }) {
  return lane.type.describe(lane.ids[index]);
}

/** @param {Chart} chart @param {number} x @param {number} y @returns {Description | undefined} */
function describePoint(chart, x, y) {
  const row = chart.rowAt(y);
  if (row instanceof Group) return { title: row.name, lines: [row.detail] };
  if (row instanceof Activity) {
    const [from, to] = [chart.valueAt(x - MIN_BOX), chart.valueAt(x + MIN_BOX)];
    const text = describeActivity(row, row.between(from, to));
    return text ? { title: `${formatTime(to - from)} from ${formatTime(from)}`, lines: [text] } : undefined;
  }
  const box = chart.boxAt(x, y);
  return box && describeBox(box);
}

/** @param {Chart} chart */
function listenToPointer(chart) {
  const { canvas, scroller } = chart;
  /** @type {(event: MouseEvent) => [x: number, y: number]} */
  const placeOf = (event) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  /** @type {Map<number, PointerEvent>} the pointers that are down */
  const held = new Map();
  /** @type {MouseEvent | undefined} */
  let hovering;
  let travel = 0;

  // What lies under a resting pointer changes with every zoom, pan and scroll.
  chart.onDrawn = () => {
    if (hovering) showTooltip(held.size ? undefined : describePoint(chart, ...placeOf(hovering)), hovering);
  };
  canvas.addEventListener("wheel", (event) => {
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : ROW_HEIGHT;
    const [dx, dy] = [event.deltaX * pixels, event.deltaY * pixels];
    event.preventDefault();
    hovering = event;
    if (event.shiftKey) scroller.scrollTop += dx + dy;
    else if (Math.abs(dx) > Math.abs(dy)) chart.axis.pan(dx / scroller.clientWidth);
    // A touchpad's pinch arrives as small steps with the control key held.
    else chart.axis.zoom(Math.exp(dy * (event.ctrlKey ? 0.01 : 0.003)), chart.valueAt(placeOf(event)[0]));
  }, { passive: false });
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    held.set(event.pointerId, event);
    travel = 0;
    canvas.setPointerCapture(event.pointerId);
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"]))
    canvas.addEventListener(type, (event) => held.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => showTooltip(hovering = undefined));
  canvas.addEventListener("pointermove", (event) => {
    const before = held.get(event.pointerId);
    hovering = event.pointerType === "touch" ? undefined : event;
    chart.onDrawn();
    if (!before) return;
    held.set(event.pointerId, event);
    const other = [...held.values()].find(({ pointerId }) => pointerId !== event.pointerId);
    const [dx, dy] = [before.clientX - event.clientX, before.clientY - event.clientY];
    travel += Math.abs(dx) + Math.abs(dy);
    if (other) {
      const [was, is] = [before, event].map(({ clientX }) => Math.max(Math.abs(clientX - other.clientX), ROW_HEIGHT));
      chart.axis.zoom(was / is, chart.valueAt(placeOf(other)[0]));
    } else if (travel > CLICK_SLACK) {
      scroller.scrollTop += dy;
      chart.axis.pan(dx * chart.perPixel / chart.axis.span);
    }
  });
  canvas.addEventListener("click", (event) => {
    if (travel > CLICK_SLACK) return;
    const [x, y] = placeOf(event);
    const row = chart.rowAt(y);
    if (row instanceof Group) chart.toggle(row);
    else chart.select(chart.boxAt(x, y));
  });
  canvas.addEventListener("dblclick", (event) => {
    const box = chart.boxAt(...placeOf(event));
    if (box) chart.zoomTo(box);
  });
}

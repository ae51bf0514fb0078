// Handles a chart's mouse, touch and keys, and describes the box under the pointer.
"use strict";

/** @typedef {{title: string, lines: string[], warnings: string[]}} Description */

/** @param {HTMLElement} element @param {Description} description */
function showDescription(element, { title, lines, warnings }) {
  element.replaceChildren();
  addElement(element, "b", title);
  for (const line of lines) addElement(element, "div", line);
  for (const line of warnings) addElement(element, "div", line).className = "warning";
}

/** @param {MouseEvent} event @param {Description | undefined} description */
function showTooltip(event, description) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !description;
  if (!description) return;
  showDescription(tooltip, description);
  const x = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8);
  const below = event.clientY + 18;
  const y = below + tooltip.offsetHeight < innerHeight ? below : below - tooltip.offsetHeight - 28;
  tooltip.style.transform = `translate(${Math.max(x, 0)}px, ${Math.max(y, 0)}px)`;
}

/** @param {Chart} chart @param {(hit: Hit) => Description | undefined} describe */
function listenToPointer(chart, describe) {
  const { canvas, scroller } = chart;
  /** @type {(event: MouseEvent) => Hit} */
  const hitOf = (event) => chart.hit(event.offsetX, event.offsetY);
  /** @type {PointerEvent | undefined} */
  let held;
  let travel = 0;

  canvas.addEventListener("wheel", (event) => {
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : ROW_HEIGHT;
    const [dx, dy] = [event.deltaX * pixels, event.deltaY * pixels];
    event.preventDefault();
    showTooltip(event, undefined);
    if (event.shiftKey) scroller.scrollTop += dx + dy;
    else if (Math.abs(dx) > Math.abs(dy)) chart.pan(dx);
    // A pinch arrives as small steps with the control key held.
    else chart.zoom(Math.exp(dy * (event.ctrlKey ? 0.01 : 0.003)), event.offsetX);
  }, { passive: false });
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    held = event;
    travel = 0;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("lostpointercapture", () => { held = undefined; });
  canvas.addEventListener("pointerleave", (event) => showTooltip(event, undefined));
  canvas.addEventListener("pointermove", (event) => {
    showTooltip(event, held ? undefined : describe(hitOf(event)));
    if (!held) return;
    const [dx, dy] = [held.clientX - event.clientX, held.clientY - event.clientY];
    held = event;
    travel += Math.abs(dx) + Math.abs(dy);
    scroller.scrollTop += dy;
    chart.pan(dx);
  });
  canvas.addEventListener("click", (event) => {
    if (travel > 4) return;
    const hit = hitOf(event);
    const description = describe(hit);
    if (description) showDescription(byId("selection"), description);
    chart.selected = hit.slice;
    chart.redraw();
    if (hit.group) {
      hit.group.collapsed = !hit.group.collapsed;
      chart.layOut();
    }
  });
  canvas.addEventListener("dblclick", (event) => {
    const { slice } = hitOf(event);
    if (slice) chart.reveal(slice);
  });
}

/** @param {Chart} chart */
function listenToKeys(chart) {
  const zoomIn = () => chart.zoom(0.7, chart.width / 2);
  const zoomOut = () => chart.zoom(1 / 0.7, chart.width / 2);
  const left = () => chart.pan(-chart.width / 10);
  const right = () => chart.pan(chart.width / 10);
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    w: zoomIn, "+": zoomIn, s: zoomOut, "-": zoomOut,
    a: left, arrowleft: left, d: right, arrowright: right,
    0: () => chart.show(0, chart.extent),
  };
  addEventListener("keydown", (event) => {
    const action = actions[event.key.toLowerCase()];
    if (!action || chart.scroller.hidden || event.target instanceof HTMLInputElement) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}

// The strip above the views: the whole trace at a glance, in which the reader drags a range.
"use strict";

/** How many pixels from an edge of the range a drag takes hold of that edge. */
const EDGE_REACH = 6;
const OVERVIEW_LABELS = 16;
const OVERVIEW_STALLS = 5;

class Overview {
  constructor() {
    this.element = byId("overview");
    this.canvas = /** @type {HTMLCanvasElement} */ (this.element.querySelector("canvas"));
    this.key = "";
    /** @type {{x: number, anchor: number, moves: boolean} | undefined} */ this.drag = undefined;
    new ResizeObserver(() => this.draw()).observe(this.element);
    this.listenToPointer();
    for (const id of ["from", "to"]) byId(id).addEventListener("change", () => this.readRange(id));
  }

  /** @param {number} time @returns {number} from 0 to 1 */
  shareOf(time) {
    const { low, high } = choice.range;
    return (time - low) / (high - low);
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.element;
    const { low, high } = choice.range;
    const pen = preparePen(this.canvas, width, height);
    const top = OVERVIEW_LABELS + OVERVIEW_STALLS + 1;
    pen.clearRect(0, 0, width, height);
    const activities = [...choice.threads].map(fullestActivity);
    drawActivity(pen, activities, { x: 0, y: top, width, height: height - top }, low, high);
    pen.fillStyle = themeColor("stall-strong");
    for (const { thread, start, end } of trace.stalls) {
      if (choice.threads.has(thread))
        pen.fillRect(width * this.shareOf(start), OVERVIEW_LABELS, Math.max(width * (end - start) / (high - low) - 1, 2), OVERVIEW_STALLS - 1);
    }
    const { step, ticks } = findTicks(low, high, Math.min(width, (high - low) * 90));
    pen.fillStyle = themeColor("faint");
    for (const tick of ticks) {
      const [x, label] = [Math.round(width * this.shareOf(tick)), formatTime(tick, step)];
      pen.fillRect(x, 3, 1, OVERVIEW_LABELS - 6);
      if (x + 4 + pen.measureText(label).width <= width) pen.fillText(label, x + 4, OVERVIEW_LABELS / 2 + 1);
    }
  }

  update() {
    const { from, to, span, isWhole } = choice.range;
    const key = [...choice.threads].join();
    if (key !== this.key) this.draw();
    this.key = key;
    const { style } = byId("window");
    byId("window").hidden = isWhole;
    style.left = `${100 * this.shareOf(from)}%`;
    style.width = `${100 * (this.shareOf(to) - this.shareOf(from))}%`;
    for (const [id, time] of /** @type {const} */ ([["from", from], ["to", to]])) {
      const input = inputById(id);
      // What is being typed stays.
      if (input === document.activeElement && input.value !== input.defaultValue) continue;
      input.value = input.defaultValue = formatTime(time, Math.min(span / 100, unitOf(time)[1] / 1000));
      // Tab has selected its text, and typing should still replace that.
      if (input === document.activeElement) input.select();
      input.style.minWidth = `${input.value.length + 2}ch`;
      input.setCustomValidity("");
    }
  }

  /** @param {string} id */
  readRange(id) {
    const { range } = choice;
    const input = inputById(id);
    const time = input.value.trim() ? parseTime(input.value, range.high) : id === "from" ? range.low : range.high;
    const problem = time === undefined ? "Give a time such as 1.5s or 200ms"
      : (id === "from" ? time >= range.high : time <= range.low) ? `The trace lasts from ${formatTime(range.low)} to ${formatTime(range.high)}` : "";
    input.setCustomValidity(problem);
    if (time === undefined || problem) {
      input.reportValidity();
      return;
    }
    input.defaultValue = input.value;
    // The other end gives way, so that the two can be typed in either order.
    const from = id === "from" ? Math.max(time, range.low) : time > range.from ? range.from : range.low;
    const to = id === "to" ? Math.min(time, range.high) : time < range.to ? range.to : range.high;
    range.show(from, to - from);
  }

  listenToPointer() {
    const { element } = this;
    const { range } = choice;
    /** @type {(event: MouseEvent) => number} */
    const timeOf = (event) => {
      const { left, width } = element.getBoundingClientRect();
      return range.low + clamp((event.clientX - left) / width, 0, 1) * (range.high - range.low);
    };
    /** @type {(event: MouseEvent) => {anchor: number, moves: boolean, cursor: string}} */
    const gripAt = (event) => {
      const time = timeOf(event);
      const reach = EDGE_REACH * (range.high - range.low) / element.clientWidth;
      if (range.isWhole || time < range.from - reach || time > range.to + reach) return { anchor: time, moves: false, cursor: "" };
      if (time < range.from + reach) return { anchor: range.to, moves: false, cursor: "ew-resize" };
      if (time > range.to - reach) return { anchor: range.from, moves: false, cursor: "ew-resize" };
      return { anchor: time - range.from, moves: true, cursor: "grab" };
    };
    element.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.drag = { x: event.clientX, ...gripAt(event) };
      element.setPointerCapture(event.pointerId);
    });
    element.addEventListener("pointermove", (event) => {
      const { drag } = this;
      if (!drag) element.style.cursor = gripAt(event).cursor;
      if (!drag || Math.abs(event.clientX - drag.x) <= CLICK_SLACK) return;
      const time = timeOf(event);
      drag.x = Infinity;
      if (drag.moves) range.show(time - drag.anchor, range.span);
      else range.show(Math.min(time, drag.anchor), Math.abs(time - drag.anchor));
    });
    for (const type of ["pointerup", "pointercancel"]) {
      element.addEventListener(type, () => {
        this.drag = undefined;
        range.onChange();
      });
    }
    element.addEventListener("dblclick", () => range.reset());
  }
}

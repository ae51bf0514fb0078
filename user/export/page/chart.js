// Rows of boxes on a zoomable axis: both the timeline and the flame graph. Drawing takes time in
// proportion to the pixels on screen, not to the calls in the trace.
"use strict";

const ROW_HEIGHT = 20;
const RULER_HEIGHT = 24;
const MARGIN = 16;
/** Neighbours narrower than this many pixels are drawn as one box. */
const MIN_BOX = 3;
/** The closest zoom, in nanoseconds across the chart. */
const MIN_SPAN = 10;

/**
 * Cuts a name to `room` characters. It drops leading scopes first, as neighbours often share them.
 * @param {string} name @param {number} room @returns {string}
 */
function shorten(name, room) {
  const prefix = /\w+::(?!$)/y;
  let skipped = 0;
  while (name.length - skipped > room && prefix.test(name)) skipped = prefix.lastIndex;
  if (name.length - skipped <= room) return name.slice(skipped);
  return `${name.slice(skipped, skipped + room - 1)}…`;
}

/** The boxes at one depth. They are in order and do not overlap. */
class Lane {
  constructor() {
    /** @type {Slice[]} */ this.slices = [];
    /** @type {number[]} */ this.starts = [];
    /** @type {number[]} */ this.ends = [];
    /** @type {number[]} the indexes of the slices with marks */ this.marked = [];
    /** @type {number[]} the indexes of the slices that the search found */ this.found = [];
  }

  /** @param {Slice} slice */
  add(slice) {
    if (slice[7]) this.marked.push(this.slices.length);
    this.slices.push(slice);
    this.starts.push(slice[3]);
    this.ends.push(slice[3] + slice[4]);
  }
}

/** Lanes under one heading, which also shows their instants. */
class Group {
  /** @param {string} name @param {string} detail */
  constructor(name, detail) {
    this.name = name;
    this.detail = detail;
    this.collapsed = false;
    /** @type {Lane[]} */ this.lanes = [];
    /** @type {Instant[]} */ this.instants = [];
    /** @type {number[]} */ this.instantTimes = [];
  }

  /** @param {Slice} slice */
  add(slice) {
    while (this.lanes.length <= slice[1]) this.lanes.push(new Lane());
    this.lanes[slice[1]].add(slice);
  }
}

/** @typedef {{group?: Group, slice?: Slice, instant?: Instant}} Hit */

class Chart {
  /**
   * @param {HTMLElement} scroller @param {TraceFunction[]} functions @param {Group[]} groups
   * @param {number} extent the length of the axis
   */
  constructor(scroller, functions, groups, extent) {
    this.scroller = scroller;
    this.functions = functions;
    this.colors = functions.map(functionColor);
    this.groups = groups;
    this.extent = Math.max(extent, MIN_SPAN);
    this.from = 0;
    this.span = this.extent;
    this.width = 0;
    this.searching = false;
    this.drawPending = false;
    /** @type {Slice | undefined} */ this.selected = undefined;
    /** @type {(Group | Lane | undefined)[]} */ this.rows = [];
    /** @type {Record<string, string>} */ this.theme = {};
    this.canvas = /** @type {HTMLCanvasElement} */ (addElement(scroller, "canvas"));
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.spacer = addElement(scroller, "div");
    this.layOut();
    new ResizeObserver(() => this.resize()).observe(scroller);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.resize());
    scroller.addEventListener("scroll", () => this.redraw());
  }

  layOut() {
    this.rows = this.groups
      .filter((group) => group.lanes.length || group.instants.length)
      .flatMap((group) => group.collapsed ? [group] : [group, ...group.lanes, undefined]);
    this.resize();
  }

  resize() {
    const { clientWidth, clientHeight } = this.scroller;
    if (!clientWidth) return;
    const style = getComputedStyle(this.scroller);
    for (const name of ["paper", "panel", "line", "ink", "faint", "warning", "dense", "dimmed"])
      this.theme[name] = style.getPropertyValue(`--${name}`);
    const hidden = RULER_HEIGHT + this.rows.length * ROW_HEIGHT - clientHeight;
    this.spacer.style.height = `${Math.max(hidden, 0)}px`;
    this.width = clientWidth;
    this.canvas.width = clientWidth * devicePixelRatio;
    this.canvas.height = clientHeight * devicePixelRatio;
    this.draw();
  }

  get nsPerPixel() {
    return this.span / Math.max(this.width - 2 * MARGIN, 1);
  }

  /** @param {number} time @returns {number} */
  xOf(time) {
    return MARGIN + (time - this.from) / this.nsPerPixel;
  }

  /** @param {number} x @returns {number} */
  timeAt(x) {
    return this.from + (x - MARGIN) * this.nsPerPixel;
  }

  /** @param {number} from @param {number} span */
  show(from, span) {
    this.span = Math.min(Math.max(span, MIN_SPAN), this.extent);
    this.from = Math.min(Math.max(from, 0), this.extent - this.span);
    this.redraw();
  }

  /**
   * Keeps the time under `x` in place.
   * @param {number} factor @param {number} x
   */
  zoom(factor, x) {
    const span = Math.min(Math.max(this.span * factor, MIN_SPAN), this.extent);
    const fixedTime = this.timeAt(x);
    this.show(fixedTime - (fixedTime - this.from) * span / this.span, span);
  }

  /** @param {number} pixels */
  pan(pixels) {
    this.show(this.from + pixels * this.nsPerPixel, this.span);
  }

  /**
   * Zooms to a slice and scrolls it into view.
   * @param {Slice} slice
   */
  reveal(slice) {
    const [groupIndex, depth, , start, total] = slice;
    const group = this.groups[groupIndex];
    group.collapsed = false;
    this.layOut();
    const top = (this.rows.indexOf(group) + 1 + depth) * ROW_HEIGHT;
    const height = this.scroller.clientHeight - RULER_HEIGHT - ROW_HEIGHT;
    if (top < this.scroller.scrollTop || top > this.scroller.scrollTop + height)
      this.scroller.scrollTop = top - height / 3;
    this.show(start - total * 0.02, total * 1.04);
  }

  /**
   * Dims the functions that are not wanted.
   * @param {boolean[] | undefined} wanted
   */
  highlight(wanted) {
    this.searching = wanted !== undefined;
    for (const lane of this.groups.flatMap((group) => group.lanes)) {
      lane.found = [];
      if (wanted) lane.slices.forEach((slice, i) => wanted[slice[2]] && lane.found.push(i));
    }
    this.redraw();
  }

  /** @param {number} x @param {number} y @returns {Hit} */
  hit(x, y) {
    if (y < RULER_HEIGHT) return {};
    const row = this.rows[Math.floor((y - RULER_HEIGHT + this.scroller.scrollTop) / ROW_HEIGHT)];
    if (row instanceof Group) {
      const instant = row.instants[firstAtLeast(row.instantTimes, this.timeAt(x - 5))];
      return instant && instant[1] <= this.timeAt(x + 5) ? { instant } : { group: row };
    }
    if (!row) return {};
    // A box may be too narrow to point at, so the second try allows two pixels of slack.
    for (const slack of [0, 2]) {
      const i = firstAtLeast(row.ends, this.timeAt(x - slack));
      if (row.starts[i] <= this.timeAt(x + slack)) return { slice: row.slices[i] };
    }
    return {};
  }

  redraw() {
    if (this.drawPending) return;
    this.drawPending = true;
    requestAnimationFrame(() => {
      this.drawPending = false;
      if (this.scroller.clientWidth) this.draw();
    });
  }

  /** @param {string} color @param {number} x @param {number} y @param {number} w @param {number} h */
  fill(color, x, y, w, h) {
    this.pen.fillStyle = color;
    this.pen.fillRect(x, y, w, h);
  }

  draw() {
    const { pen, theme } = this;
    const { clientHeight, scrollTop } = this.scroller;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.textBaseline = "middle";
    // Every character has one width, so a label is cut to fit without measuring it.
    pen.font = "11px ui-monospace, monospace";
    const charWidth = pen.measureText("m").width;
    const step = this.tickStep();
    const ticks = [];
    for (let i = Math.ceil(this.from / step); i * step <= this.from + this.span; i++)
      ticks.push(i * step);

    this.fill(theme.paper, 0, 0, this.width, clientHeight);
    for (const tick of ticks) this.fill(theme.dimmed, Math.round(this.xOf(tick)), 0, 1, clientHeight);
    for (let i = Math.max(Math.floor(scrollTop / ROW_HEIGHT), 0); i < this.rows.length; i++) {
      const row = this.rows[i];
      const y = Math.round(RULER_HEIGHT + i * ROW_HEIGHT - scrollTop);
      if (y > clientHeight) break;
      if (row instanceof Group) this.drawHeading(row, y, charWidth);
      else if (row) this.drawLane(row, y, charWidth);
    }
    this.fill(theme.paper, 0, 0, this.width, RULER_HEIGHT);
    for (const tick of ticks) {
      const x = Math.round(this.xOf(tick));
      this.fill(theme.line, x, 6, 1, RULER_HEIGHT - 6);
      pen.fillStyle = theme.faint;
      pen.fillText(tick ? formatTime(tick, step) : "0", x + 5, RULER_HEIGHT / 2 + 1);
    }
  }

  /** @returns {number} 1, 2 or 5 times a power of ten, with room for a label */
  tickStep() {
    const least = Math.max(this.nsPerPixel * 110, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
  }

  /** @param {Group} group @param {number} y @param {number} charWidth */
  drawHeading(group, y, charWidth) {
    const { pen, theme } = this;
    const name = `${group.collapsed ? "▸" : "▾"} ${group.name}`;
    this.fill(theme.panel, 0, y, this.width, ROW_HEIGHT - 1);
    pen.fillStyle = theme.ink;
    pen.fillText(name, MARGIN, y + ROW_HEIGHT / 2);
    pen.fillStyle = theme.faint;
    pen.fillText(group.detail, MARGIN + (name.length + 2) * charWidth, y + ROW_HEIGHT / 2);
    const times = group.instantTimes;
    for (let i = firstAtLeast(times, this.timeAt(0)); times[i] <= this.timeAt(this.width);) {
      const x = this.xOf(times[i]);
      const next = firstAtLeast(times, this.timeAt(x + MIN_BOX), i + 1);
      let lost = false;
      for (; i < next; i++) lost ||= group.instants[i][2] > 0;
      this.fill(lost ? theme.warning : theme.faint, x - 1, y + 2, MIN_BOX, ROW_HEIGHT - 5);
    }
  }

  /** @param {Lane} lane @param {number} y @param {number} charWidth */
  drawLane(lane, y, charWidth) {
    const { pen, theme } = this;
    const { starts, ends } = lane;
    const narrow = MIN_BOX * this.nsPerPixel;
    const edge = this.timeAt(this.width);

    for (let i = firstAtLeast(ends, this.timeAt(0)), next = 0; starts[i] <= edge; i = next) {
      // Adjacent narrow boxes are drawn as one, and binary searches skip over them. While the user
      // searches, a run ends after one step, so that each match is drawn in its own place.
      next = i + 1;
      while (ends[i] - starts[i] < narrow && ends[next] < ends[next - 1] + narrow) {
        next = firstAtLeast(ends, ends[next - 1] + narrow, next);
        if (this.searching || starts[next] > edge) break;
      }
      /** @type {(indexes: number[]) => boolean} */
      const holds = (indexes) => indexes[firstAtLeast(indexes, i)] < next;
      const slice = lane.slices[i];
      const left = Math.round(Math.max(this.xOf(starts[i]), -2));
      const right = Math.round(Math.min(this.xOf(ends[next - 1]), this.width + 2));
      const alone = next === i + 1;
      const width = Math.max(right - left - (alone && right - left > MIN_BOX ? 1 : 0), 1);
      const dimmed = this.searching && !holds(lane.found);
      let color = alone ? this.colors[slice[2]] : theme.dense;
      if (dimmed) color = theme.dimmed;
      else if (this.searching && width <= 2 * MIN_BOX) color = theme.ink;

      this.fill(color, left, y, width, ROW_HEIGHT - 1);
      if (holds(lane.marked)) this.fill(theme.warning, left, y + ROW_HEIGHT - 3, width, 2);
      if (!alone) continue;
      const textLeft = Math.max(left, 0) + 4;
      const room = Math.floor((left + width - textLeft - 2) / charWidth);
      if (room >= 3) {
        pen.fillStyle = dimmed ? theme.faint : "#161c26";
        pen.fillText(shorten(this.functions[slice[2]].name, room), textLeft, y + ROW_HEIGHT / 2);
      }
      if (slice === this.selected) {
        pen.strokeStyle = theme.ink;
        pen.strokeRect(left + 0.5, y + 0.5, width - 1, ROW_HEIGHT - 2);
      }
    }
  }
}

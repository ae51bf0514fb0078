// Lanes on a zoomable axis, for both the timeline and the flame graph: where things are, and which
// of them is selected or found. painter.js draws it.
"use strict";

const ROW_HEIGHT = 20;
const RULER_HEIGHT = 22;
const MARGIN = 12;
/** Boxes narrower than this many pixels are drawn together. A search hit is drawn this wide. */
const MIN_BOX = 3;
/** How many pixels the pointer may miss a thin hit by. */
const HIT_REACH = 5;

class Chart {
  /** @param {HTMLElement} scroller @param {Axis} axis @param {"time" | "share"} ruler */
  constructor(scroller, axis, ruler) {
    this.scroller = scroller;
    this.axis = axis;
    this.ruler = ruler;
    /** @type {Group[]} one without a name has no heading */ this.groups = [];
    /** @type {(Group | Activity | Lane | undefined)[]} */ this.rows = [];
    /** @type {Box | Group | undefined} */ this.selected = undefined;
    this.isSearching = false;
    this.onSelect = () => {};
    this.onDrawn = () => {};
    this.canvas = /** @type {HTMLCanvasElement} */ (addElement(scroller, "canvas"));
    this.spacer = addElement(scroller, "div");
    this.redraw = beforeNextFrame(() => this.draw());
    new ResizeObserver(() => {
      this.fitSpacer();
      this.draw();
    }).observe(scroller);
    scroller.addEventListener("scroll", this.redraw);
  }

  draw() {
    if (!this.scroller.clientWidth) return;
    new Painter(this).paint();
    this.onDrawn();
  }

  /** @param {Group[]} groups */
  setGroups(groups) {
    this.groups = groups;
    this.selected = undefined;
    this.layOut();
  }

  layOut() {
    this.rows = this.groups.flatMap((group) => [
      ...group.name ? [group] : [],
      ...group.activity ? [group.activity] : [],
      ...group.isCollapsed ? [] : [...group.lanes, undefined],
    ]);
    this.fitSpacer();
    this.redraw();
  }

  fitSpacer() {
    const hidden = RULER_HEIGHT + this.rows.length * ROW_HEIGHT - this.scroller.clientHeight;
    this.spacer.style.height = `${Math.max(hidden, 0)}px`;
  }

  get perPixel() {
    return this.axis.span / Math.max(this.scroller.clientWidth - 2 * MARGIN, 1);
  }

  /** @param {number} x @returns {number} */
  valueAt(x) {
    return this.axis.from + (x - MARGIN) * this.perPixel;
  }

  /** @param {number} value @returns {number} */
  xOf(value) {
    return MARGIN + (value - this.axis.from) / this.perPixel;
  }

  /** @param {number} row @returns {number} its top on the canvas */
  yOf(row) {
    return Math.round(RULER_HEIGHT + row * ROW_HEIGHT - this.scroller.scrollTop);
  }

  /** @param {number} y @returns {Group | Activity | Lane | undefined} */
  rowAt(y) {
    return y < RULER_HEIGHT ? undefined : this.rows[Math.floor((y - this.yOf(0)) / ROW_HEIGHT)];
  }

  /** @param {number} x @param {number} y @returns {Box | undefined} */
  boxAt(x, y) {
    const lane = this.rowAt(y);
    if (!(lane instanceof Lane)) return undefined;
    const { perPixel } = this;
    const value = this.valueAt(x);
    /** @type {(index: number) => number} in pixels */
    const distance = (index) => Math.max(lane.starts[index] - value, value - lane.ends[index], 0) / perPixel;
    const nearest = lane.nearest(value);
    // A thin hit is drawn over its neighbours, so it is picked before them too.
    const after = firstAtLeast(lane.found, nearest);
    const [hit] = lane.found.slice(Math.max(after - 1, 0), after + 2)
      .filter((index) => distance(index) <= HIT_REACH &&
        (index === nearest || lengthOf({ lane, index }) < 2 * MIN_BOX * perPixel))
      .sort((a, b) => distance(a) - distance(b));
    if (hit !== undefined) return { lane, index: hit };
    return distance(nearest) <= MIN_BOX ? { lane, index: nearest } : undefined;
  }

  /** @returns {Box | undefined} */
  get selectedBox() {
    return this.selected instanceof Group ? undefined : this.selected;
  }

  /** @param {Box | Group | undefined} selected */
  select(selected) {
    this.selected = selected;
    this.redraw();
    this.onSelect();
  }

  /**
   * Selects it, and scrolls and pans as little as will show it.
   * @param {Box | Group} selected
   */
  reveal(selected) {
    const { axis, scroller } = this;
    // The selection's panel takes its room first.
    this.select(selected);
    if (!(selected instanceof Group)) {
      const { lane, index } = selected;
      const group = this.groups.find(({ lanes }) => lanes.includes(lane));
      if (group?.isCollapsed) this.toggle(group);
      if (lane.ends[index] < axis.from || lane.starts[index] > axis.to)
        axis.show(lane.starts[index] - Math.max(axis.span - lengthOf(selected), 0) / 2, axis.span);
    }
    this.fitSpacer();
    const top = this.rows.indexOf(selected instanceof Group ? selected : selected.lane) * ROW_HEIGHT;
    const room = scroller.clientHeight - RULER_HEIGHT - ROW_HEIGHT;
    const context = Math.min(2 * ROW_HEIGHT, room / 2);
    scroller.scrollTop = clamp(scroller.scrollTop, top - room + context, top - context);
  }

  /** @param {Box} box */
  zoomTo(box) {
    const length = lengthOf(box) || this.axis.span / 10;
    this.axis.show((box.lane.starts[box.index] + box.lane.ends[box.index] - length) / 2, length);
    this.reveal(box);
  }

  /** @param {Group} group */
  toggle(group) {
    group.isCollapsed = !group.isCollapsed;
    this.layOut();
  }

  /** @param {Query | undefined} query @returns {Box[]} row by row */
  find(query) {
    this.isSearching = query !== undefined;
    this.redraw();
    return this.groups.flatMap((group) => group.lanes).flatMap((lane) => {
      lane.found = query?.findIn(lane) ?? [];
      return lane.found.map((index) => ({ lane, index }));
    });
  }

  /** @param {(func: number) => boolean} isWanted @returns {Box | undefined} the longest that is in view, if any is */
  longest(isWanted) {
    const wanted = trace.functions.map((_, func) => isWanted(func));
    let [best, most] = [/** @type {Box | undefined} */ (undefined), -1];
    for (const lane of this.groups.flatMap((group) => group.lanes)) {
      for (let index = firstAtLeast(lane.ends, this.axis.from); lane.starts[index] <= this.axis.to; index++) {
        const length = Math.min(lane.ends[index], this.axis.to) - Math.max(lane.starts[index], this.axis.from);
        if (wanted[lane.funcs[index]] && length > most) [best, most] = [{ lane, index }, length];
      }
    }
    return best;
  }

  /**
   * Moves the selection along its lane.
   * @param {number} step
   */
  moveAcross(step) {
    const box = this.selectedBox;
    if (!box) this.moveDown(1);
    else this.reveal({ lane: box.lane, index: clamp(box.index + step, 0, box.lane.ids.length - 1) });
  }

  /**
   * Moves it to the next lane or heading: to its caller, or to the longest of its callees.
   * @param {number} step
   */
  moveDown(step) {
    const { rows, axis, selectedBox: box } = this;
    const from = Math.max(box?.lane.starts[box.index] ?? -Infinity, axis.from);
    const to = Math.min(box?.lane.ends[box.index] ?? Infinity, axis.to);
    const current = box?.lane ?? /** @type {Group | undefined} */ (this.selected);
    for (let i = current ? rows.indexOf(current) + step : 0; i >= 0 && i < rows.length; i += current ? step : 1) {
      const lane = rows[i];
      if (lane instanceof Group) return this.reveal(lane);
      if (!(lane instanceof Lane)) continue;
      let [best, most] = [-1, from < to ? 0 : -1];
      for (let index = firstAtLeast(lane.ends, from); lane.starts[index] <= to; index++) {
        const shared = Math.min(lane.ends[index], to) - Math.max(lane.starts[index], from);
        if (shared > most || (best < 0 && !lengthOf({ lane, index }))) [best, most] = [index, shared];
      }
      if (best >= 0) return this.reveal({ lane, index: best });
    }
    return undefined;
  }

  reset() {
    this.layOut();
    this.axis.reset();
    this.scroller.scrollTop = 0;
    this.selected = undefined;
  }
}

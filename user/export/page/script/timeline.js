// The timeline, and what it shares with the flame graph. Its zoom is the chosen range.
"use strict";

/**
 * What each tab offers to the rest of the page.
 * @typedef {object} View
 * @property {() => void} update catches up with the choice
 * @property {(query: Query | undefined) => number} find returns the number of hits
 * @property {() => number} firstHit the one to go to first
 * @property {(hit: number) => void} showHit
 * @property {(across: number, down: number) => void} move the selection
 * @property {() => void} enter acts on the selection
 * @property {() => Description | undefined} describeSelection
 * @property {() => void} deselect
 * @property {() => void} reset
 */

class ChartView {
  /** @param {Chart} chart */
  constructor(chart) {
    this.chart = chart;
    /** @type {Box[]} */ this.hits = [];
    /** @type {string} the choice that it shows */ this.key = "";
    chart.onSelect = showSelection;
    listenToPointer(chart);
  }

  /** @param {string} key @returns {boolean} whether it showed another choice until now */
  changeTo(key) {
    const isNew = key !== this.key;
    this.key = key;
    return isNew;
  }

  /** @returns {number} the first that is in view, so that typing does not move the range */
  firstHit() {
    const { from, to } = this.chart.axis;
    return Math.max(this.hits.findIndex(({ lane, index }) => lane.ends[index] >= from && lane.starts[index] <= to), 0);
  }

  /** @param {number} hit */
  showHit(hit) {
    this.chart.reveal(this.hits[hit]);
  }

  /** @param {number} across @param {number} down */
  move(across, down) {
    if (across) this.chart.moveAcross(across);
    else this.chart.moveDown(down);
  }

  enter() {
    const { selected } = this.chart;
    if (selected instanceof Group) this.chart.toggle(selected);
    else if (selected) this.chart.zoomTo(selected);
  }

  /** @returns {Description | undefined} */
  describeSelection() {
    const { selected } = this.chart;
    return selected instanceof Group ? { title: selected.name, lines: [selected.detail] } : selected && describeBox(selected);
  }

  deselect() {
    this.chart.select(undefined);
  }

  reset() {
    this.chart.reset();
  }
}

/** @implements {View} */
class TimelineView extends ChartView {
  constructor() {
    super(new Chart(byId("view-timeline"), choice.range, "time"));
  }

  update() {
    const key = [choice.timelineSource, choice.timelineSource === "samples" && choice.folds.samples, ...choice.threads].join();
    this.chart.redraw();
    if (!this.changeTo(key)) return;
    const groups = chosenTracks();
    if (choice.threads.size === 1) for (const thread of choice.threads) groups[thread].isCollapsed = false;
    this.chart.setGroups(THREAD_ORDER.filter((thread) => choice.threads.has(thread)).map((thread) => groups[thread]));
    search.refresh();
  }

  reset() {
    for (const group of [...knownTracks.values()].flat()) group.isCollapsed = group.startsCollapsed;
    super.reset();
  }

  /** @param {Query | undefined} query @returns {number} */
  find(query) {
    this.hits = this.chart.find(query).sort((a, b) => a.lane.starts[a.index] - b.lane.starts[b.index]);
    return this.hits.length;
  }
}

// The flame graph of the choice. The widest callee is leftmost.
"use strict";

/** A frame stays on the heaviest path while it has this much of the whole. */
const HEAVY_SHARE = 0.05;

/** @implements {View} */
class FlameView extends ChartView {
  constructor() {
    super(new Chart(byId("view-flame"), new Axis(0, 0), "share"));
    /** @type {Tree | undefined} */ this.tree = undefined;
    /** @type {Box | undefined} the end of the heaviest path, if the page chose it */ this.heaviest = undefined;
  }

  update() {
    if (!this.changeTo(`${choice.sumKey} ${choice.isInverted}`)) return;
    const tree = this.tree = choice.isInverted ? invert(chosenTree()) : chosenTree();
    const { net, shape: { parents, funcs } } = tree;
    /** @type {BoxType} */
    const type = { describe: (node) => describeFrame(tree, node) };
    /** @type {Lane[]} */
    const lanes = [];
    // By node: where its next child begins, and where it ends itself.
    const [edges, ends] = [new Float64Array(net.length), new Float64Array(net.length)];
    ends[ROOT] = net[ROOT];
    tree.walk((node, depth) => {
      const start = edges[node] = edges[parents[node]];
      edges[parents[node]] = ends[node] = clamp(start + net[node], start, ends[parents[node]]);
      laneAt(lanes, depth, type).add(start, ends[node], node, funcs[node], tree.marksOf(node));
    }, undefined, (a, b) => net[b] - net[a] || a - b);
    this.chart.axis = new Axis(0, net[ROOT]);
    this.chart.axis.onChange = this.chart.redraw;
    this.chart.setGroups([new Group("", "", lanes)]);
    search.refresh();
  }

  /** @param {Query | undefined} query @returns {number} */
  find(query) {
    this.hits = this.chart.find(query).sort((a, b) => lengthOf(b) - lengthOf(a));
    return this.hits.length;
  }

  /**
   * Selects the frame of the user's code in which the most time is spent, with what it calls of other
   * code. Without any, it is the frame with the most self time.
   */
  showHeaviest() {
    const { tree } = this;
    if (!tree) return;
    const { parents, funcs, size } = tree.shape;
    const owners = new Int32Array(size);
    const owned = new Float64Array(size);
    for (let node = 1; node < size; node++) {
      owners[node] = trace.functions[funcs[node]].category === "own" ? node : owners[parents[node]];
      if (owners[node]) owned[owners[node]] += tree.self[node];
    }
    /** @type {(values: Float64Array) => number} */
    const largest = (values) => values.reduce((best, value, node) => value > values[best] ? node : best, ROOT);
    const own = largest(owned);
    const node = owned[own] >= HEAVY_SHARE * tree.net[ROOT] ? own : largest(tree.self);
    const lane = this.chart.groups[0].lanes.find(({ ids }) => ids.includes(node));
    if (lane) this.chart.reveal(this.heaviest = { lane, index: lane.ids.indexOf(node) });
  }

  describeSelection() {
    const description = super.describeSelection();
    if (description && this.chart.selected === this.heaviest) description.lines.unshift("The heaviest path ends here.");
    return description;
  }
}

// Sums up the samples of the chosen threads, range and kind. A sleep counts for its part in the range.
"use strict";

/** The paths of all samples. A sample's `leaf` ends in its state, if that is off the CPU. */
const SAMPLE_PATHS = (() => {
  const shape = new Shape();
  /** @type {number[]} */
  const nodes = [];
  for (const [caller, func] of trace.stacks) nodes.push(shape.child(caller < 0 ? ROOT : nodes[caller], func));
  const leaves = trace.samples.map((sample) =>
    sample[1] ? shape.child(nodes[sample[5]], STATE_FRAMES[sample[1]]) : nodes[sample[5]]);
  return { shape, nodes, leaves };
})();

/** @returns {Tree} */
function sumSamples() {
  const tree = new Tree(SAMPLE_PATHS.shape, "sample");
  const { measure, threads } = choice;
  trace.samples.forEach((sample, i) => {
    if (!threads.has(sample[0]) || (measure !== "all" && measure !== KINDS[sample[1]])) return;
    const share = shareInRange(sample[2], sample[3]);
    const node = measure === "all" ? SAMPLE_PATHS.leaves[i] : SAMPLE_PATHS.nodes[sample[5]];
    tree.self[node] += share * sample[4];
    tree.count[node] += Math.ceil(share * sample[6]);
  });
  tree.addUpSelves();
  if (!trace.hasEverySleep && (measure === "blocked" || measure === "all"))
    tree.caveat = "Only sleeps within long turns of an event loop were sampled. Record with -g --off-cpu to have them all.";
  return tree;
}

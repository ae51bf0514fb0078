// Sums up the traced calls of the chosen threads and range. A call counts for its part in the range.
"use strict";

/** How the calls nest. Each array is by call. */
const NESTING = (() => {
  const { calls } = trace;
  const callers = new Int32Array(calls.length);
  const calleesShown = new Int32Array(calls.length);
  /** @type {number[][]} by thread and depth */
  const open = trace.threads.map(() => []);
  for (let i = 0; i < calls.length; i++) {
    const call = calls[i];
    open[call[0]][call[1]] = i;
    callers[i] = call[1] ? open[call[0]][call[1] - 1] : -1;
    if (call[1] && isTraced(call[2])) calleesShown[callers[i]]++;
  }
  return { callers, calleesShown };
})();

/** @type {{shape: Shape, nodes: Int32Array} | undefined} */
let callPaths;

/** @returns {{shape: Shape, nodes: Int32Array}} with the node of each traced call */
function pathsOfCalls() {
  if (callPaths) return callPaths;
  const shape = new Shape();
  const nodes = new Int32Array(trace.calls.length);
  trace.calls.forEach((call, i) => {
    if (isTraced(call[2])) nodes[i] = shape.child(call[1] ? nodes[NESTING.callers[i]] : ROOT, call[2]);
  });
  return callPaths = { shape, nodes };
}

/**
 * Gives each traced call in the choice with its total, its self time and its overhead there.
 * @param {(index: number, total: number, self: number, overhead: number) => void} visit
 */
function visitChosenCalls(visit) {
  const { calls } = trace;
  // By call: the length of its callees and waits, the same in the range, and all waits beneath it there.
  const [inner, innerInRange, waitsInRange] = [0, 0, 0].map(() => new Float64Array(calls.length));
  for (let i = calls.length - 1; i >= 0; i--) {
    const call = calls[i];
    const { category, isSampled } = trace.functions[call[2]];
    if (isSampled || !choice.threads.has(call[0])) continue;
    const [length, self, overhead, waited] = [call[4], call[5], call[7] ?? 0, call[9] ?? 0];
    const share = shareInRange(call[3], length);
    const caller = NESTING.callers[i];
    if (caller >= 0) {
      inner[caller] += length;
      innerInRange[caller] += share * length;
      waitsInRange[caller] += category === "wait" ? share * length : waitsInRange[i];
    }
    if (!share || category === "wait") continue;
    if (share === 1) {
      visit(i, length - waited, self, overhead);
      continue;
    }
    const total = share * length - waitsInRange[i];
    const ownShare = clamp((share * length - innerInRange[i]) / (length - inner[i] || 1), 0, 1);
    visit(i, total, self * ownShare, overhead * total / (length - waited || 1));
  }
}

/** @param {Path[]} paths @returns {Tree} */
function treeOfPaths(paths) {
  const shape = new Shape();
  const open = [ROOT];
  const nodes = paths.map((path) => open[path[0] + 1] = shape.child(open[path[0]], path[1]));
  const tree = new Tree(shape, "calls");
  paths.forEach(([, , count, total, self, overhead = 0, marks = 0], i) => {
    tree.net[nodes[i]] += total - overhead;
    tree.overhead[nodes[i]] += overhead;
    tree.self[nodes[i]] += self;
    tree.count[nodes[i]] += count;
    tree.marks[nodes[i]] |= marks;
  });
  return tree;
}

/** @returns {Tree} */
function treeOfCalls() {
  const { shape, nodes } = pathsOfCalls();
  const tree = new Tree(shape, "calls");
  visitChosenCalls((i, total, self, overhead) => {
    tree.net[nodes[i]] += total - overhead;
    tree.overhead[nodes[i]] += overhead;
    tree.self[nodes[i]] += self;
    tree.count[nodes[i]]++;
    tree.marks[nodes[i]] |= trace.calls[i][8] ?? 0;
  });
  if (trace.paths)
    tree.caveat = "These sums lack the calls that the timeline folds. Export this part with -r or --tid to have them all.";
  return tree;
}

/**
 * Leaves only one kind of time in the tree.
 * @param {Tree} tree @param {Measure} measure
 */
function keepMeasure(tree, measure) {
  const { funcs, size } = tree.shape;
  const sleeps = new Float64Array(size);
  for (let node = 1; node < size; node++) {
    if (measure === "cpu" ? isOffCpu(funcs[node]) : trace.functions[funcs[node]].category === measure)
      sleeps[node] = tree.net[node];
  }
  if (measure !== "cpu") tree.self.set(sleeps);
  tree.addUp(sleeps);
  for (let node = 1; node < size; node++) {
    tree.net[node] = measure === "cpu" ? Math.max(tree.net[node] - sleeps[node], 0) : sleeps[node];
    if (measure === "cpu" ? isOffCpu(funcs[node]) : !sleeps[node]) tree.count[node] = tree.self[node] = 0;
  }
  if (measure !== "cpu") tree.overhead.fill(0);
}

/** @returns {Tree} */
function sumCalls() {
  const tree = trace.paths && choice.isWhole ? treeOfPaths(trace.paths) : treeOfCalls();
  if (choice.measure !== "all") keepMeasure(tree, choice.measure);
  tree.shape.parents.forEach((parent, node) => {
    if (parent !== ROOT) return;
    tree.net[ROOT] += tree.net[node];
    tree.overhead[ROOT] += tree.overhead[node];
  });
  return tree;
}

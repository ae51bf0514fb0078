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
  const tree = new Tree(shape, "call");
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
  const tree = new Tree(shape, "call");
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

/** @param {Tree} tree */
function dropSleeps(tree) {
  const { funcs } = tree.shape;
  const sleeps = tree.net.map((ns, node) => node !== ROOT && isOffCpu(funcs[node]) ? ns : 0);
  tree.addUp(sleeps);
  for (let node = 1; node < funcs.length; node++) {
    tree.net[node] = Math.max(tree.net[node] - sleeps[node], 0);
    if (isOffCpu(funcs[node])) tree.count[node] = tree.self[node] = 0;
  }
}

/**
 * Sums up the sleeps of one kind as samples are: each is self time of the call that slept.
 * @param {Tree} calls @param {Measure} kind @returns {Tree}
 */
function keepSleeps(calls, kind) {
  const { parents, funcs, size } = calls.shape;
  const tree = new Tree(calls.shape, "sleep");
  tree.marks.set(calls.marks);
  tree.caveat = calls.caveat;
  for (let node = 1; node < size; node++) {
    if (trace.functions[funcs[node]].category !== kind) continue;
    const sleeper = parents[node] === ROOT ? node : parents[node];
    tree.self[sleeper] += calls.net[node];
    tree.count[sleeper] += calls.count[node];
    tree.marks[sleeper] |= calls.marks[node];
  }
  tree.addUpSelves();
  return tree;
}

/** @returns {Tree} */
function sumCalls() {
  const tree = trace.paths && choice.isWhole ? treeOfPaths(trace.paths) : treeOfCalls();
  if (choice.measure === "cpu") dropSleeps(tree);
  else if (choice.measure !== "all") return keepSleeps(tree, choice.measure);
  tree.shape.parents.forEach((parent, node) => {
    if (parent !== ROOT) return;
    tree.net[ROOT] += tree.net[node];
    tree.overhead[ROOT] += tree.overhead[node];
  });
  return tree;
}

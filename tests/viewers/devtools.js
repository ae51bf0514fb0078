// devtools.js ENGINE_DIRECTORY FILE: loads a .cpuprofile or a trace with the engine of Chrome DevTools'
// Performance panel. It prints "THREAD|STACK|MICROSECONDS" for the self time of each stack that the
// panel would draw. A frame with a source ends in "@URL:LINE:COLUMN", which count from 0.
'use strict';
const fs = require('fs');
const path = require('path');

/**
 * @typedef {{functionName: string, url: string, lineNumber: number, columnNumber: number}} CallFrame
 * @typedef {{entry: {name: string, callFrame?: CallFrame}, selfTime: number, children: Node[]}} Node
 */

/** @param {Node} node */
function nameOf({entry: {name, callFrame: frame}}) {
	if (!frame)
		return name;
	return frame.functionName + (frame.url && `@${frame.url}:${frame.lineNumber}:${frame.columnNumber}`);
}

/** @param {Map<string, number>} sums @param {string} above @param {Node} node */
function addUp(sums, above, node) {
	const stack = above + nameOf(node);

	sums.set(stack, (sums.get(stack) ?? 0) + node.selfTime);
	for (const child of node.children)
		addUp(sums, `${stack};`, child);
}

async function main() {
	const [directory, file] = process.argv.slice(2);
	const {Handlers, Helpers, Processor} = await import(path.resolve(directory, 'models/trace/trace.js'));
	const data = JSON.parse(fs.readFileSync(file, 'utf8'));
	const isCPUProfile = 'nodes' in data;
	const {traceEvents} =
		isCPUProfile ? Helpers.SamplesIntegrator.SamplesIntegrator.createFakeTraceFromCpuProfile(data, 1) : data;
	const {Meta, Samples, AuctionWorklets, NetworkRequests, Renderer} = Handlers.ModelHandlers;
	const processor = new Processor.TraceProcessor({Meta, Samples, AuctionWorklets, NetworkRequests, Renderer});

	await processor.parse(traceEvents, {isCPUProfile});
	for (const thread of Handlers.Threads.threadsInTrace(processor.data)) {
		/** @type {Map<string, number>} */
		const sums = new Map();

		for (const root of thread.tree.roots)
			addUp(sums, '', root);
		for (const [stack, time] of sums) {
			if (Math.round(time))
				console.log(`${thread.name ?? ''}|${stack}|${Math.round(time)}`);
		}
	}
}

main();

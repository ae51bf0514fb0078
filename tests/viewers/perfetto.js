// perfetto.js UI_DIRECTORY TRACE SQL...: loads a trace into the trace processor of Perfetto's UI, and
// prints the rows of each query. A query must have one column, of text.
'use strict';
const fs = require('fs');
const path = require('path');
const vm = require('vm');

// The numbers of Perfetto's trace_processor.proto.
const [APPEND_TRACE_DATA, FINALIZE_TRACE_DATA, QUERY] = [1, 2, 3];
const RPC = {message: 1, request: 2, fatalError: 5, data: 101, query: 103, appended: 201, result: 203};
const RESULT = {error: 2, batch: 3, strings: 5};

/** @param {number} value @returns {number[]} */
function varint(value) {
	return value < 128 ? [value] : [value % 128 + 128, ...varint(Math.floor(value / 128))];
}

/** @param {number} number @param {Buffer} bytes */
function field(number, bytes) {
	return Buffer.concat([Buffer.from([...varint(number * 8 + 2), ...varint(bytes.length)]), bytes]);
}

/**
 * The contents of the fields at the end of a path of field numbers.
 * @param {Buffer} message @param {number[]} numbers @returns {Buffer[]}
 */
function fields(message, ...numbers) {
	if (!numbers.length)
		return [message];
	const found = [];
	let at = 0;
	const next = () => {
		let value = 0;
		for (let scale = 1; ; scale *= 128) {
			value += message[at] % 128 * scale;
			if (message[at++] < 128)
				return value;
		}
	};

	while (at < message.length) {
		const tag = next();
		const length = tag % 8 === 1 ? 8 : tag % 8 === 2 ? next() : (next(), 0);

		if (tag === numbers[0] * 8 + 2)
			found.push(...fields(message.subarray(at, at + length), ...numbers.slice(1)));
		at += length;
	}
	return found;
}

/**
 * Runs the UI's worker, and returns a function that gives it a request and returns the replies.
 * @param {string} directory @returns {Promise<(request: Buffer) => Buffer>}
 */
async function startEngine(directory) {
	/** @type {Uint8Array[]} */
	const replies = [];
	/** @type {any} */
	const port = {postMessage: (/** @type {Uint8Array} */ bytes) => replies.push(bytes)};
	/** @type {any} */
	const worker = {location: {href: ''}};
	const wasm = fs.readFileSync(path.join(directory, 'trace_processor.wasm'));
	class XMLHttpRequest {
		response = wasm;
		open() {}
		send() {}
	}

	Object.assign(globalThis, {self: worker, importScripts() {}, XMLHttpRequest});
	// It reports its progress there.
	console.warn = () => {};
	vm.runInThisContext(fs.readFileSync(path.join(directory, 'engine_bundle.js'), 'utf8'));
	// It finishes its start in a promise job.
	await new Promise(setImmediate);
	worker.onmessage({data: port});
	return request => {
		port.onmessage({data: field(RPC.message, request)});
		return Buffer.concat(replies.splice(0));
	};
}

async function main() {
	const [directory, trace, ...queries] = process.argv.slice(2);
	const send = await startEngine(directory);
	const call = (/** @type {number} */ method, argument = Buffer.alloc(0)) => {
		const reply = send(Buffer.concat([Buffer.from([RPC.request * 8, method]), argument]));
		const error = [[RPC.fatalError], [RPC.appended, RESULT.error], [RPC.result, RESULT.error]]
			.flatMap(numbers => fields(reply, RPC.message, ...numbers)).join('');

		if (error)
			throw new Error(error);
		return reply;
	};

	call(APPEND_TRACE_DATA, field(RPC.data, fs.readFileSync(trace)));
	call(FINALIZE_TRACE_DATA);
	for (const sql of queries) {
		const reply = call(QUERY, field(RPC.query, field(1, Buffer.from(sql))));

		for (const cells of fields(reply, RPC.message, RPC.result, RESULT.batch, RESULT.strings))
			process.stdout.write(cells.toString().replaceAll('\0', '\n'));
	}
}

main();

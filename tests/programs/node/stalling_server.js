// A server with a route for each way to stall an event loop. Prints its port, and then the route and
// the milliseconds of each stall by its own clock.
const childProcess = require("node:child_process");
const fs = require("node:fs");
const http = require("node:http");
const v8 = require("node:v8");
const vm = require("node:vm");
const workerThreads = require("node:worker_threads");

const STALL_MS = 400;

/** @param {number} ms */
function spin(ms) {
	const end = Date.now() + ms;
	while (Date.now() < end);
}

function render() {
	spin(STALL_MS);
}

function loadPage() {
	return fs.readFileSync("page");
}

function runTool() {
	childProcess.execSync("sleep 0.4");
}

/** @type {object[]} */
const kept = [];

function collect() {
	v8.setFlagsFromString("--expose-gc");
	const gc = vm.runInNewContext("gc");
	for (const end = Date.now() + STALL_MS; Date.now() < end; ) gc();
}

function hang() {
	for (;;);
}

/** @type {Record<string, () => unknown>} */
const routes = { render, loadPage, runTool, collect, hang };

/**
 * @param {string} name
 * @param {() => unknown} work
 */
function timed(name, work) {
	const start = process.hrtime.bigint();
	work();
	fs.writeSync(1, `${name} ${Number(process.hrtime.bigint() - start) / 1e6}\n`);
}

async function afterAwait() {
	await fs.promises.stat(".");
	timed("afterAwait", render);
}

if (workerThreads.isMainThread) {
	for (let id = 0; id < 300000; id++) kept.push({ id });
	const worker = new workerThreads.Worker(__filename);
	const server = http.createServer(async (request, response) => {
		const name = request.url?.slice(1) ?? "";
		if (name === "afterAwait") await afterAwait();
		else if (name === "inWorker") worker.postMessage(name);
		else if (routes[name]) timed(name, routes[name]);
		response.end("ok");
	});
	worker.once("message", () =>
		server.listen(0, "127.0.0.1", () => {
			console.log(/** @type {import("node:net").AddressInfo} */ (server.address()).port);
		}),
	);
} else {
	workerThreads.parentPort?.on("message", (name) => timed(name, render));
	setImmediate(() => workerThreads.parentPort?.postMessage("ready"));
}

// Calls functions in every way that JavaScript has, and prints how often each says that it ran.
// A name that ends in " (resumed)" counts the returns from an await or a yield.
const { execFileSync } = require('child_process');
const { Worker, isMainThread, parentPort } = require('worker_threads');

/** @type {Record<string, number>} */
const counts = {};

/** @param {string} name */
function count(name, times = 1) {
	counts[name] = (counts[name] || 0) + times;
}

// It is hot enough for every one of V8's compilers.
/** @param {number} n @returns {number} */
function fibonacci(n) {
	counts.fibonacci++;
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function bottomless() {
	counts.bottomless++;
	bottomless();
}

/** @param {number} depth */
function thrower(depth) {
	count('thrower');
	if (!depth)
		throw new Error('thrown');
	thrower(depth - 1);
}

function catcher() {
	count('catcher');
	try {
		thrower(2);
	} catch {
		afterCatch();
	}
}

function afterCatch() {
	count('afterCatch');
}

function executor() {
	count('executor');
	thrower(0);
}

function* numbers() {
	count('numbers');
	count('numbers (resumed)');
	for (let i = 0; i < 3; i++) {
		yield i;
		count('numbers (resumed)');
	}
}

async function* pages() {
	count('pages');
	count('pages (resumed)');
}

/** @param {boolean} fails */
async function waiter(fails) {
	count('waiter');
	await null;
	count('waiter (resumed)');
	await new Promise(resolve => setImmediate(resolve));
	count('waiter (resumed)');
	if (fails)
		thrower(1);
}

function definePoint() {
	return class Point {
		static origin = count('<initializer>');
		x = count('<initializer>');

		constructor() {
			count('Point');
		}

		get norm() {
			count('get norm');
			return 0;
		}
	};
}

/** @param {string} _key @param {unknown} value */
function reviver(_key, value) {
	count('reviver');
	return value;
}

function elsewhere() {
	count('elsewhere');
}

function runElsewhere() {
	for (let i = 0; i < 5000; i++)
		elsewhere();
	return counts.elsewhere;
}

function spawner() {
	count('spawner');
	count('elsewhere', Number(execFileSync(process.execPath, [__filename, 'child'])));
}

async function main() {
	const Point = definePoint();

	counts.fibonacci = counts.bottomless = 0;
	fibonacci(19);
	if (process.argv[2] === 'overflow') {
		try {
			bottomless();
		} catch {
			afterCatch();
		}
	}
	for (let i = 0; i < 100; i++) {
		catcher();
		new Promise(executor).catch(afterCatch);
		Array.from(numbers());
		await pages().next();
		await waiter(i % 2 === 0).catch(afterCatch);
		JSON.parse(`[${new Point().norm}]`, reviver);
	}
	const worker = new Worker(__filename, { execArgv: process.execArgv });

	count('elsewhere', await new Promise(resolve => worker.once('message', resolve)));
	spawner();
	console.log(JSON.stringify({ counts, execArgv: process.execArgv }));
	process.exitCode = 3;
}

if (!isMainThread)
	parentPort?.postMessage(runElsewhere());
else if (process.argv[2] === 'child')
	console.log(String(runElsewhere()));
else
	main();

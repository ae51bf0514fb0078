// Runs functions of every kind. A comment that starts with "is" gives the name for its line.
const { readFileSync } = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");
const { Worker, isMainThread } = require("node:worker_threads");
const { cpuMilliseconds } = require("./cpu_time.js");

/** @param {(arg: () => void) => unknown} job called for long enough to be sampled */
function run(job) { // is run
	for (const end = cpuMilliseconds() + 25; cpuMilliseconds() < end; ) {
		Reflect.apply(job, undefined, [spin]);
	}
}

let total = 0;

function spin() { // is spin
	for (let i = 0; i < 20000; i++) {
		total = (total + i) | 0;
	}
}

class Cart {
	constructor() { // is Cart
		spin();
	}

	checkOut() { // is checkOut
		spin();
	}

	static empty() { // is empty
		spin();
	}
}

const shop = { stock: { count() {} } };

shop.stock.count = function () { // is shop.stock.count
	spin();
};

const arrow = () => spin(); // is arrow

function 合計() { // is 合計
	spin();
}

function café() { // is café
	spin();
}

function* numbers() { // is numbers
	yield spin();
}

function inWorker() { // is inWorker
	spin();
}

/** @param {string} source @param {string} filename @param {number} [lineOffset] */
function runScript(source, filename, lineOffset) {
	run(vm.runInThisContext(source, { filename, lineOffset }));
}

/** @param {string} name @param {string} [before] @returns {string} */
function define(name, before = "") {
	return `${before}(function ${name}(spin) { spin(); })`;
}

function runScripts() {
	const part = String(process.pid).slice(0, 0) + "-a-long-enough-part";
	const thin = ["/thin", part, ".js"].join("");
	const locals = Array.from({ length: 80 }, (_, i) => `v${i}`).join();

	runScript(define("cons"), `/cons${part}` + `${part}-é世.js`);
	runScript(`xx\n\n${define("sliced", "\n")}`.slice(4), `cut/sliced${part}.js`.slice(3));
	// Looking up a key that exists turns the string into a pointer to that key.
	Reflect.has({ "/thin-a-long-enough-part.js": 1 }, thin);
	runScript(define("thin"), thin);
	// node keeps a large decoded buffer outside the heap.
	runScript(Buffer.from(define("external", "\n".repeat(2e6))).toString("latin1"), "/external.js");
	runScript(define("large", "//世\n".repeat(1e5)), "/large.js");
	runScript(define("endings", "\r\n\r\u2028\u2029\n"), "/endings.js");
	runScript(define("shifted"), "/shifted.js", 40);
	runScript(`(function crowded(spin) { let ${locals}; spin(); return () => [${locals}]; })`, "/crowded.js");
	run(eval(define("evaluated", "\n")));
	run(eval(`${define("labelled")}\n//# sourceURL=label.js`));
}

if (isMainThread) {
	const cart = new Cart();
	const subject = "ab".repeat(5000);

	run(() => new Cart());
	run(cart.checkOut);
	run(Cart.empty);
	run(shop.stock.count);
	run(arrow);
	run(合計);
	run(café);
	run(() => [...numbers()]);
	run(() => [1].forEach(spin)); // is (anonymous)
	run(() => /^(?:a|b)*c/.test(subject));
	run(() => readFileSync(path.join(__dirname, "cpu_time.js")));
	runScripts();
	new Worker(__filename);
} else {
	run(inWorker);
}

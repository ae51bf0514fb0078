// Small functions that V8 inlines into serve(). mix() does three times the work of stir(), and
// lookUp() spends its time in a builtin. It takes the CPU time to run for, all in one turn.
const { cpuMilliseconds } = require("./cpu_time.js");

const prices = new Map(Array.from({ length: 64 }, (_, i) => [`item${i}`, i]));
const items = [...prices.keys()];

/** @param {number} seed @param {number} rounds */
function mix(seed, rounds) {
	for (let i = 0; i < 3 * rounds; i++) seed = (seed * 31 + i) % 1000003;
	return seed;
}

/** @param {number} seed @param {number} rounds */
function stir(seed, rounds) {
	for (let i = 0; i < rounds; i++) seed = (seed * 31 + i) % 1000003;
	return seed;
}

/** @param {number} rounds */
function lookUp(rounds) {
	let sum = 0;

	for (let i = 0; i < rounds; i++) sum += prices.get(items[i & 63]) ?? 0;
	return sum;
}

/** @param {number} seed */
function route(seed) {
	return stir(mix(seed, 200), 200) + lookUp(100);
}

/** @param {number} request */
function audit(request) {
	return request === 50 ? process.uptime() : 0;
}

function serve() {
	let sum = 0;

	for (let request = 0; request < 100; request++) sum += route(request) + audit(request);
	return sum;
}

/** @param {number} milliseconds */
function work(milliseconds) {
	for (const end = cpuMilliseconds() + milliseconds; cpuMilliseconds() < end; ) {
		Reflect.apply(jobs[0], undefined, []);
	}
}

const jobs = [serve];

setImmediate(work, Number(process.argv[2]));

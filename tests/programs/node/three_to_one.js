// heavy() does three times the work of light(). With --expose-gc, that includes collections.
const { cpuMilliseconds } = require("./cpu_time.js");

const collect = /** @type {{gc?: () => void}} */ (globalThis).gc;
/** @type {object[]} */
const kept = [];

/** @param {number} seed */
function heavy(seed) {
	for (let part = 0; part < 3; part++) {
		for (let i = 0; i < 200000; i++) {
			seed = (Math.imul(seed, 31) + i) | 0;
			kept[i & 1023] = { seed };
		}
		collect?.();
	}
	return seed;
}

/** @param {number} seed */
function light(seed) {
	for (let part = 0; part < 1; part++) {
		for (let i = 0; i < 200000; i++) {
			seed = (Math.imul(seed, 31) + i) | 0;
			kept[i & 1023] = { seed };
		}
		collect?.();
	}
	return seed;
}

// One call site with two targets keeps both from being inlined.
const jobs = [heavy, light];

for (let turn = 0; turn % 2 || cpuMilliseconds() < Number(process.argv[2]); turn++) {
	jobs[turn % 2](turn);
}

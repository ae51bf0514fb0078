// Spends its time entering and leaving a function that does nothing. Run it without inlining.
const { cpuMilliseconds } = require("./cpu_time.js");

/** @param {number} n */
function callee(n) {
	return n;
}

/** @param {Function} job given more arguments than it declares, it takes the longer epilogue */
function caller(job) {
	for (let i = 0; i < 1000000; i++) {
		job(i);
		job(i, i, i);
	}
}

function outer() {
	for (const start = cpuMilliseconds(); cpuMilliseconds() - start < Number(process.argv[2]); ) {
		caller(callee);
	}
}

outer();

// @ts-check
// Makes V8 collect, compile, optimise and deoptimise.
"use strict";

/**
 * @param {{x: number}} point
 * @returns {number}
 */
function read(point) {
	return point.x + 1;
}

/** @type {{x: number}[]} */
let kept = [];

console.time("filling");
for (let i = 0; i < 1e6; i++) {
	kept.push({ x: read({ x: i }) });
	if (kept.length > 1000) kept = [];
}
console.timeEnd("filling");
read(/** @type {any} */ ({ y: 1, x: "text" }));
eval("kept.length");

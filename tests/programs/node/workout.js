// Collects garbage, throws, hashes and starts a worker, then prints what it computed.
const { createHash, pbkdf2Sync } = require("node:crypto");
const { Worker, isMainThread, parentPort } = require("node:worker_threads");

/** @returns {string} */
function compute() {
	const hash = createHash("sha256");

	for (let round = 0; round < 20; round++) {
		// Large enough to fill the young generation.
		hash.update(String(new Array(100000).fill(round).length));
		try {
			JSON.parse(`{${round}`);
		} catch (error) {
			hash.update(/** @type {Error} */ (error).name);
		}
	}
	return hash.update(pbkdf2Sync("word", "salt", 5, 16, "sha1")).digest("hex");
}

if (isMainThread) {
	console.log("main", compute());
	new Worker(__filename).on("message", (digest) => console.log("worker", digest));
} else {
	parentPort?.postMessage(compute());
}

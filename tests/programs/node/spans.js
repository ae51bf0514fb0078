// Makes known numbers of callbacks, promise jobs and pool requests, and prints them. With the
// argument "serve" it runs the function that each line of its input names.
const crypto = require("node:crypto");
const fs = require("node:fs");
const readline = require("node:readline");
const { Worker } = require("node:worker_threads");

const counts = { immediates: 0, fulfilled: 0, rejected: 0, resumed: 0, hashes: 0, reads: 0 };

/** @param {number} ms */
function block(ms) {
	Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

function onFulfilled() {
	counts.fulfilled++;
}

function onRejected() {
	counts.rejected++;
}

function slowJob() {
	block(120);
}

async function stepper() {
	for (let i = 0; i < 30; i++) {
		await null;
		counts.resumed++;
	}
}

function immediates() {
	return new Promise((resolve) => {
		let left = 25;
		const again = () => {
			counts.immediates++;
			if (--left) setImmediate(again);
			else resolve(null);
		};
		setImmediate(again);
	});
}

function hashPassword() {
	return new Promise((resolve) => {
		crypto.pbkdf2("secret", "salt", 200000, 32, "sha512", () => resolve(counts.hashes++));
	});
}

function loadPage() {
	return new Promise((resolve) => {
		fs.readFile(__filename, () => resolve(counts.reads++));
	});
}

/** @type {Record<string, () => unknown>} */
const actions = {
	async round() {
		for (let i = 0; i < 40; i++) Promise.resolve().then(onFulfilled);
		for (let i = 0; i < 7; i++) Promise.reject(new Error("no")).catch(onRejected);
		await stepper();
		await immediates();
		await Promise.resolve().then(slowJob);
		await Promise.all([hashPassword(), hashPassword(), loadPage(), loadPage(), loadPage()]);
	},
	// Opening a FIFO that nobody writes to holds a thread of the pool for good.
	clog() {
		fs.open("fifo", "r", () => {});
		loadPage();
	},
	async flood() {
		for (const end = Date.now() + 3000; Date.now() < end; ) {
			await fs.promises.access(__filename);
			for (let i = 0; i < 50; i++) await null;
		}
	},
	worker() {
		return new Promise((resolve) => {
			new Worker("Promise.resolve().then(() => {})", { eval: true }).on("exit", resolve);
		});
	},
};

/** @param {string} name */
async function act(name) {
	await actions[name]();
	console.log(JSON.stringify(counts));
}

if (process.argv[2] === "serve") {
	readline.createInterface({ input: process.stdin }).on("line", act);
	console.log("ready");
} else {
	setTimeout(act, 100, "round");
}

// What a service does, for ever: regular expressions, sorting, recursion and promises. With the
// argument "native" it also parses JSON, compresses and hashes.
const { createHash } = require("node:crypto");
const { deflateSync } = require("node:zlib");

const native = process.argv[2] === "native";

/** @typedef {{id: number, mail: string, tags: string[]}} User */

/** @param {number} n @returns {number} */
function fibonacci(n) {
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

/** @param {number} seed @returns {User[]} */
function makeUsers(seed) {
	return Array.from({ length: 200 }, (_, i) => ({
		id: (seed + i * 7919) % 1000,
		mail: `user${seed + i}@example.org`,
		tags: ["a", String(i)],
	}));
}

/** @param {string} body @returns {string} */
function digest(body) {
	return createHash("sha256").update(deflateSync(body)).digest("hex");
}

/** @param {number} request @returns {Promise<string>} */
async function handler(request) {
	const made = await makeUsers(request);
	const users = native ? /** @type {User[]} */ (JSON.parse(JSON.stringify(made))) : made;
	const chosen = users.filter((user) => /^\w+[0-8]@\w+\.org$/.test(user.mail));

	chosen.sort((a, b) => a.id - b.id);
	const body = chosen.map((user) => user.mail.toUpperCase()).join();

	return (native ? digest(body) : body) + fibonacci(22);
}

/** @param {number} first */
async function serve(first) {
	for (let request = first; request < first + 20; request++) {
		await handler(request);
	}
	if (first === 200) {
		console.log("warm");
	}
	setImmediate(serve, first + 20);
}

serve(0);

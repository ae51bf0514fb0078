// A server with problems to find: /prices and /login compute on the event loop, and / reads on it.
const crypto = require("node:crypto");
const fs = require("node:fs");
const http = require("node:http");

const items = Array.from({ length: 2000 }, (_, id) => ({ id, price: (id * 7919) % 1000 }));

function cheapest() {
	return [...items].sort((a, b) => a.price - b.price).slice(0, 10);
}

/** @param {string} password */
function hashPassword(password) {
	return crypto.pbkdf2Sync(password, "salt", 200000, 32, "sha512").toString("hex");
}

function loadPage() {
	return fs.readFileSync(process.env.PAGE ?? __filename);
}

/** @type {http.RequestListener} */
function handle(request, response) {
	if (request.url === "/login") response.end(hashPassword("secret"));
	else if (request.url?.startsWith("/prices")) response.end(JSON.stringify(cheapest()));
	else response.end(loadPage());
}

const server = http.createServer(handle);
server.listen(Number(process.env.PORT ?? 0), "127.0.0.1", () => {
	console.log(/** @type {import("node:net").AddressInfo} */ (server.address()).port);
});

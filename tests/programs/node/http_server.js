// Answers /ok with no work, and every other request with a little JSON work. Prints its port.
const http = require("node:http");

const items = Array.from({ length: 20 }, (_, id) => ({ id, name: `item ${id}` }));
const server = http.createServer((request, response) => {
	if (request.url === "/ok") return void response.end("ok");
	response.setHeader("content-type", "application/json");
	response.end(JSON.stringify({ url: request.url, items }));
});

server.listen(0, "127.0.0.1", () => {
	console.log(/** @type {import("node:net").AddressInfo} */ (server.address()).port);
});

// Answers each request with a file"s contents, and blocks while it reads them.
const fs = require("node:fs");
const http = require("node:http");

/** @param {string} path */
function loadTemplate(path) {
	return fs.readFileSync(path);
}

/** @type {http.RequestListener} */
function handleRequest(_request, response) {
	response.end(loadTemplate(process.argv[2]));
}

const server = http.createServer(handleRequest);
server.listen(0, "127.0.0.1", () => {
	console.log(/** @type {import("node:net").AddressInfo} */ (server.address()).port);
});

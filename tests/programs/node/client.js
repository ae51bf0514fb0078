// Keeps a server on loopback busy until SIGTERM, then prints how many answers were right and wrong.
const http = require("node:http");

const port = Number(process.argv[2]);
const agent = new http.Agent({ keepAlive: true });
const deadline = Date.now() + 600_000;
let right = 0;
let wrong = 0;
let stopping = false;

/**
 * @param {string} path
 * @returns {Promise<boolean>}
 */
function ask(path) {
	return new Promise((resolve) => {
		http.get({ host: "127.0.0.1", port, path, agent }, async (response) => {
			let body = "";

			for await (const chunk of response) body += chunk;
			resolve(response.statusCode === 200 && JSON.parse(body).url === path);
		}).on("error", () => resolve(false));
	});
}

async function keepAsking() {
	for (let sent = 0; !stopping && Date.now() < deadline; sent++) {
		if (await ask(`/${sent}`)) right++;
		else wrong++;
	}
}

process.on("SIGTERM", () => (stopping = true));
Promise.all([keepAsking(), keepAsking(), keepAsking(), keepAsking()]).then(() => {
	console.log(right, wrong);
	agent.destroy();
});

// A service to bundle. It sends requests to itself for as much CPU time as its argument says.
import { createServer, get, IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

import { applyDiscount, burnCpu, chargeCard, Invoice, Item } from "./pricing";

const items: Item[] = [{ name: "café ☕", cents: 350 }];

async function handleOrder(_request: IncomingMessage, response: ServerResponse) { // is handleOrder
	const invoice = new Invoice(items);
	const cents = items.map(applyDiscount).map((n) => burnCpu(n)).map((n) => burnCpu(n + 1));

	invoice.addTax();
	response.end(String(cents[0] + (await chargeCard(invoice))));
}

const server = createServer(handleOrder).listen(0, "127.0.0.1", sendOrder);

function sendOrder() {
	const { port } = server.address() as AddressInfo;

	if (process.cpuUsage().user > Number(process.argv[2]) * 1000) {
		process.exit();
	}
	get({ host: "127.0.0.1", port }, (response) => response.resume().on("end", sendOrder));
}

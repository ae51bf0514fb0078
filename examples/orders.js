// Handles a few orders, for `bputrace --js`.
const fs = require('fs');

/** @param {string} text @returns {{ items: number[] }} */
function parse(text) {
	return JSON.parse(text);
}

/** @param {number} price */
function withTax(price) {
	if (price < 0)
		throw new RangeError('a negative price');
	return price * 1.2;
}

/** @param {number[]} items */
function total(items) {
	let sum = 0;

	for (const price of items)
		sum += withTax(price);
	return sum;
}

/** @param {string} request */
async function handler(request) {
	const order = parse(request);

	await fs.promises.access(__filename);
	return total(order.items);
}

async function main() {
	for (const request of ['{"items": [10, 20]}', '{"items": [-1]}'])
		console.log(await handler(request).catch(error => error.message));
}

main();

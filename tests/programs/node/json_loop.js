// Builds and parses JSON as many times as LOOPS says, and prints the nanoseconds of CPU that took.
const lines = Array.from({ length: 20 }, (_, sku) => ({ sku, price: sku * 1.5 }));
const order = { id: 0, customer: "someone", lines };
const before = process.cpuUsage();

for (let left = Number(process.env.LOOPS ?? 20000); left > 0; left--) {
	order.id = JSON.parse(JSON.stringify(order)).id + 1;
}
const spent = process.cpuUsage(before);

console.log((spent.user + spent.system) * 1000);

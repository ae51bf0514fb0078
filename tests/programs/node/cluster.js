// Starts two cluster workers, one after the other.
const cluster = /** @type {import("node:cluster").Cluster} */ (
	/** @type {unknown} */ (require("node:cluster"))
);

if (cluster.isPrimary) {
	cluster.fork().on("exit", () => cluster.fork());
} else {
	console.log("worker", cluster.worker?.id);
	process.disconnect();
}

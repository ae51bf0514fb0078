// Tests of sampling measure their work in CPU time, which a busy machine does not shorten.

/** @returns {number} */
function cpuMilliseconds() {
	const { user, system } = process.cpuUsage();

	return (user + system) / 1000;
}

module.exports = { cpuMilliseconds };

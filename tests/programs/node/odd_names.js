// Functions whose names hold what parts patterns, or are no valid expressions.
const handlers = {
  'text/html; a@b@c (': function () {
    spin();
  },
  'get.x': function () {
    spin();
  },
  'get.xy': function () {
    spin();
  },
};

function spin() {
  const start = process.cpuUsage();
  for (let sum = 0; process.cpuUsage(start).user < 150000; )
    for (let i = 0; i < 1e5; i++) sum += i;
}

for (const handler of Object.values(handlers)) handler();

// orders.js SLOWDOWN ORDERS handles that many orders, and with "600ms" as many as it can in that time.
// price() takes SLOWDOWN times as long as each of its neighbours.
"use strict";

const [slowdown, amount] = process.argv.slice(2).map(parseFloat);
const isTimed = process.argv[3].endsWith("ms");
const STEPS = 50000;

function parse(hash) {
  for (let i = 0; i < STEPS; i++) hash = Math.imul(hash ^ i, 31) ^ (hash >>> 7);
  return hash;
}

function check(hash) {
  for (let i = 0; i < STEPS; i++) hash = Math.imul(hash ^ i, 33) ^ (hash >>> 7);
  return hash;
}

function price(hash) {
  for (let i = 0; i < STEPS * slowdown; i++) hash = Math.imul(hash ^ i, 37) ^ (hash >>> 7);
  return hash;
}

function render(hash) {
  for (let i = 0; i < STEPS; i++) hash = Math.imul(hash ^ i, 41) ^ (hash >>> 7);
  return hash;
}

function handle(order) {
  return render(price(check(parse(order))));
}

function main() {
  const start = process.cpuUsage();
  const elapsed = () => process.cpuUsage(start).user / 1000;
  let sum = 0;
  for (let order = 0; (isTimed ? elapsed() : order) < amount; order++) sum ^= handle(order);
  console.log(sum);
}

main();

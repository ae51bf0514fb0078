// orders.js SLOWDOWN AMOUNT handles that many orders, or with "600ms" works for that much CPU time.
// price() takes SLOWDOWN times as long as each of its neighbours.
"use strict";

const [slowdown, amount] = process.argv.slice(2).map(parseFloat);
const isTimed = process.argv[3].endsWith("ms");
const STEPS = 50000;

/** @param {number} hash */
function parse(hash) {
  for (let i = 0; i < STEPS; i++) hash = Math.imul(hash ^ i, 31) ^ (hash >>> 7);
  return hash;
}

/** @param {number} hash */
function check(hash) {
  for (let i = 0; i < STEPS; i++) hash = Math.imul(hash ^ i, 33) ^ (hash >>> 7);
  return hash;
}

/** @param {number} hash */
function price(hash) {
  for (let i = 0; i < STEPS * slowdown; i++) hash = Math.imul(hash ^ i, 37) ^ (hash >>> 7);
  return hash;
}

/** @param {number} hash */
function render(hash) {
  for (let i = 0; i < STEPS; i++) hash = Math.imul(hash ^ i, 41) ^ (hash >>> 7);
  return hash;
}

/** @param {number} order */
function handle(order) {
  return render(price(check(parse(order))));
}

function main() {
  const start = process.cpuUsage();
  const used = () => process.cpuUsage(start).user / 1000;
  let sum = 0;
  for (let order = 0; isTimed ? order % 100 || used() < amount : order < amount; order++)
    sum ^= handle(order);
  console.log(sum);
}

main();

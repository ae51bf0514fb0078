// What the page holds, and what it opens on.
"use strict";

const { deepStrictEqual: same } = require("assert");

/** @type {import("./browser").Scenarios} */
module.exports = {
  async calls(page) {
    await page.open("small.html", "timeline");
    same(await page.text("#title"), "app --serve");
    same((await page.text("#summary")).split(" · ").slice(0, 3), ["1.000 ms", "8 calls", "2 threads"]);
    same(await page.tooltipAt(0, 0.5), "app [100]|whole trace: 6 calls · CPU 950.000 µs · waiting for a CPU 50.000 µs");
    same(await page.tooltipAt(3, 0.15), "parse app|total 100.000 µs · self 100.000 µs · at 100.0 µs");
    same(await page.tooltipAt(3, 0.25), "");
    same(await page.nameAt(4, 0.43), "linux:schedule (pre-empted)");
    same(await page.nameAt(9, 0.7), "linux:schedule");
    same(await page.colorsAt([3, 0.27], [3, 0.85], [4, 0.44]), ["paper", "own", "runnable"]);

    await page.open("waiting.html", "timeline");
    same(await page.tooltipAt(4, 0.4), "bputrace:wait [event]|500.000 µs spent waiting for bputrace · at 160.0 µs");
    same(await page.tooltipAt(3, 0.4),
      "quick app|total 20.000 µs · self 20.000 µs · at 150.0 µs|not counting 500.000 µs spent waiting for bputrace");
    await page.press("3");
    same(await page.rows(), ["main 400.000 µs 180.000 µs 1", "slow 200.000 µs 200.000 µs 1", "quick 20.000 µs 20.000 µs 1"]);
    await page.typeRange("100us", "660us");
    same(await page.rows(), ["main 10.000 µs 0 1", "quick 10.000 µs 10.000 µs 1"]);
  },

  async details(page) {
    await page.open("detailed.html", "timeline");
    same(await page.find("app:start"), 'app:start|at 2.000 µs|arguments 1, "</b>\\x1b"');
    same(await page.find("scavenge"), "v8:gc [event]|total 10.000 µs · self 10.000 µs · at 99.000 µs|arguments scavenge");
    same(await page.find("[101] worker"),
      "linux:schedule [event]|total 20.000 µs · self 20.000 µs · at 209.0 µs|woken by [101] worker, then waited 3.000 µs for a CPU");
    same((await page.find("app.js")).split("|").slice(-3), ["node::fs::Read node", "handler /srv/\\x1bapp.js:42", "[js]"]);
    await page.press("3");
    await page.find("linux:sched");
    same(await page.texts("#selection .wakers li"), ["33.3%|a timer", "33.3%|[900] other\\x0a", "33.3%|[101] worker"]);
    await page.find("v8:compile");
    same(await page.rows(), ["v8:compile 20.000 µs 20.000 µs 1"]);
  },

  async samples(page) {
    await page.open("service.html", "timeline");
    same(await page.tooltipAt(2, 0.3), "Stall in hash /srv/app.js:13|30.000 ms · at 20.000 ms|CPU 30.000 ms");
    same(await page.tooltipAt(5, 0.3), "~ hash /srv/app.js:13 [js]|in samples for ~30.0 ms · at 20.000 ms");
    same(await page.nameAt(7, 0.8), "~ [blocked]");
    same(await page.nameAt(5, 0.55), "");

    await page.open("beneath.html", "timeline");
    same(await page.tooltipAt(3, 0.5), "~ inner app|estimated from samples · at 19.50 ms");
    await page.press("3");
    same(await page.rows(), ["main 100.000 ms 100.000 ms 1"]);
    await page.click("#source [data-value=samples]");
    same(await page.rows(), ["inner ~60.0 ms ~60.0 ms 60", "main ~60.0 ms 0 60"]);
    await page.press("c");
    same(await page.text("#source [aria-pressed=true]"), "Calls");
  },

  async opensOnStalls(page) {
    await page.open("service.html");
    same(await page.text("[role=tab][aria-selected=true]"), "Stalls 2");
    same(await page.texts("#stall h2, #stall .parts"), ["40.000 ms in load /srv/app.js:17", "blocked 40.000 ms"]);
    same(await page.isInSight("#stall h2"), true);
    same((await page.texts("#stall .tree li")).slice(0, 3),
      ["~100%|handle /srv/app.js:20", "~100%|load /srv/app.js:17", "~100%|readFileSync node:fs:441"]);
    same(await page.texts("#stall-rows tr"), ["40.000 ms|load app.js:17|60.000 ms", "30.000 ms|hash app.js:13|20.000 ms"]);
    await page.click("#stall-rows tr:nth-child(2)");
    await page.click("#stall .actions button:nth-child(2)");
    same(await page.range(), ["20.000 ms", "50.000 ms"]);
    same(await page.texts("#threads, #amount, #selection b"), ["app [100]", "~30.0 ms on a CPU", "hash /srv/app.js:13"]);
  },

  async opensOnHeaviestPath(page) {
    await page.open("tall.html");
    same(await page.text("[role=tab][aria-selected=true]"), "Flame graph");
    same(await page.text("#selection .about"), "heavy app|The heaviest path ends here.|total ~30.0 ms · self ~10.0 ms · 30 samples · 60.0%");
    same(await page.isRowInView(80), true);
    await page.press("Up");
    same(await page.text("#selection b"), "f79");
  },

  async colors(page) {
    await page.open("service.html", "flame");
    await page.click("#measure [data-value=blocked]");
    await page.click("#fold");
    same(await page.colorsAt([0, 0.98], [2, 0.98], [3, 0.98], [5, 0.98], [6, 0.98], [8, 0.98]),
      ["runtime", "library", "own", "runtime", "library", "kernel"]);
    same((await page.texts("#colors li")).slice(0, 4), ["your code", "libraries", "runtime", "kernel"]);
    const colors = await page.run(() => [...document.querySelectorAll("#colors i")].map((i) => getComputedStyle(i).backgroundColor));
    same(new Set(colors).size, colors.length);
  },
};

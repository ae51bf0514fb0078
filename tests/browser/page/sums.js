// The flame graph and the table, as they follow the kind of time, the threads and the range.
"use strict";

const { deepStrictEqual: same, ok } = require("assert");

/** @type {import("./browser").Scenarios} */
module.exports = {
  async kindsOfTime(page) {
    await page.open("service.html", "flame");
    same(await page.text("#amount"), "~80.0 ms on a CPU");
    await page.click("#measure [data-value=blocked]");
    same(await page.tooltipAt(1, 0.2), "lock app|total 50.000 ms · self 50.000 ms · 1 sample · 55.6%");
    await page.click("#measure [data-value=runnable]");
    same(await page.tooltipAt(1, 0.2), "compress app|total 10.000 ms · self 10.000 ms · 1 sample · 100.0%");

    await page.open("small.html", "functions");
    await page.click("#measure [data-value=blocked]");
    same(await page.rows(), ["work 100.000 µs 100.000 µs 1"]);
    await page.click("#measure [data-value=cpu]");
    same(await page.rows(),
      ["main 950.000 µs 300.000 µs 1", "work 650.000 µs 570.000 µs 2", "parse 100.000 µs 100.000 µs 1", "step 80.000 µs 80.000 µs 2"]);
  },

  async threads(page) {
    await page.open("service.html", "functions");
    await page.click("#threads");
    same(await page.texts("#thread-list label"), [
      "app [100]|CPU ~40.0 ms · blocked 40.000 ms",
      "worker [101]|CPU ~40.0 ms · blocked 50.000 ms · waiting for a CPU 10.000 ms",
    ]);
    await page.click("#thread-list li:nth-child(2) button");
    await page.click("#measure [data-value=blocked]");
    same(await page.rows(), ["start 50.000 ms 0 1", "lock 50.000 ms 50.000 ms 1"]);
    await page.click("#tab-timeline");
    same(await page.nameAt(0, 0.5), "worker [101]");
    await page.click("#threads");
    await page.click("#thread-list input");
    await page.click("#thread-picker form button:last-child");
    same(await page.text("#threads"), "All threads");
    same(await page.nameAt(0, 0.5), "app [100]");
  },

  async range(page) {
    await page.open("service.html", "flame");
    await page.drag(await page.pointIn("#overview", 0.15), await page.pointIn("#overview", 0.55));
    const [from, to] = (await page.range()).map(parseFloat);
    ok(Math.abs(from - 15) < 0.5 && Math.abs(to - 55) < 0.5, `${from} to ${to}`);
    same(await page.nameAt(2, 0.8), "hash /srv/app.js:13");
    await page.click("#tab-functions");
    same((await page.rows()).filter((row) => /^(hash|list)/.test(row)), ["hash /srv/app.js:13 ~30.0 ms 0 30"]);
    await page.click("#tab-stalls");
    same(await page.texts("#stall-rows .name"), ["hash app.js:13"]);

    // A call counts for its part within the range.
    await page.open("small.html", "functions");
    await page.typeRange("150us", "0.42 ms");
    same(await page.rows(), ["main 270.000 µs 100.000 µs 1", "work 120.000 µs 80.000 µs 1", "parse 50.000 µs 50.000 µs 1",
      "step 20.000 µs 20.000 µs 1", "linux:schedule (pre-empted) 20.000 µs 20.000 µs 1"]);
    await page.typeRange("soon", "0.42 ms");
    same(await page.text("#amount"), "270.000 µs in all");
  },

  async foldAndInvert(page) {
    await page.open("service.html", "flame");
    same(await page.nameAt(0, 0.2), "route /srv/node_modules/express/router.js:5");
    same(await page.tooltipAt(3, 0.2), "pbkdf2Sync node:crypto:62 [js]|total ~30.0 ms · self ~30.0 ms · 30 samples · 37.5%");
    await page.click("#fold");
    same([await page.nameAt(0, 0.2), await page.nameAt(6, 0.2)], ["main", "sha256"]);
    await page.click("#invert");
    same(await page.tooltipAt(0, 0.2), "sha256 libcrypto.so.3|self ~30.0 ms · 30 samples · 37.5%");
    same(await page.tooltipAt(2, 0.2), "hash /srv/app.js:13 [js]|leads to ~30.0 ms in sha256 · 30 samples · 37.5%");
  },

  async table(page) {
    await page.open("small.html", "functions");
    same(await page.text("#rows tr:nth-child(2)"), "work|app|800.000 µs|570.000 µs|2|400.000 µs|200.000 µs|600.000 µs");
    await page.click("#columns th:nth-child(4) button");
    same((await page.texts("#rows td:nth-child(4)")).map(parseFloat), [570, 300, 100, 100, 80, 50]);
    await page.click("#columns th:nth-child(4) button");
    same((await page.texts("#rows td:nth-child(4)")).map(parseFloat), [50, 80, 100, 100, 300, 570]);
    await page.click("#rows tr:nth-child(2)");
    same(await page.texts("#selection .callers li"), ["100.0%|work"]);
    await page.click("#selection .callers button");
    same(await page.texts("#selection .callees li"), ["12.5%|linux:schedule", "10.0%|step", "6.3%|linux:schedule (pre-empted)"]);
    await page.click("#selection .actions button");
    same(await page.text("#selection .about"), "work app|total 600.000 µs · self 470.000 µs · at 300.0 µs");
  },
};

// What the page says is incomplete, estimated or left out.
"use strict";

const { deepStrictEqual: same, ok } = require("assert");
const { readFileSync } = require("fs");

/** @type {import("./browser").Scenarios} */
module.exports = {
  async marks(page) {
    const legend = ["? may be too low: data lost", "! children unseen: may have made calls that are not shown",
      "! still open: had not returned at the end"];
    await page.open("incomplete.html", "timeline");
    same(await page.tooltipAt(2, 0.5), "LOST 7 records|at 500.000 µs");
    await page.click(await page.pointAt(4, 0.25));
    same(await page.text("#selection .warning"), "children unseen");
    same(await page.colorsAt([4, 0.3, 17], [4, 0.9, 17]), ["warning", "own"]);
    same(await page.texts("#signs li"), legend);
    await page.click("#tab-flame");
    same((await page.tooltipAt(1, 0.6)).split("|").slice(2), ["! holds incomplete calls: children unseen", "? may be too low: data lost"]);
    same(await page.colorsAt([1, 0.6, 17], [1, 0.3, 17]), ["warning", "own"]);
    await page.click("#tab-functions");
    same(await page.rows(), ["main 1.000 ms! 300.000 µs 1", "step 400.000 µs? 400.000 µs 1", "hot 300.000 µs! 300.000 µs 1"]);
    same(await page.texts("#rows .marks"), ["still open", "children unseen"]);
    same(await page.texts("#signs li"), legend);
    same(await page.isInSight("#signs li"), true);
  },

  async reportCaveats(page) {
    for (const name of ["incomplete", "damaged", "costly", "broken"]) {
      await page.open(`${name}.html`, "functions");
      await page.click("#notices summary");
      const shown = await page.text("#notices li, #signs li, #rows .marks");
      const caveats = readFileSync(`${name}.caveats`, "utf8").trimEnd().split("\n");
      for (const caveat of caveats) ok(caveat && shown.includes(caveat), `${name}: "${caveat}" is not in\n${shown}`);
    }
  },

  async sleepsZoomedOut(page) {
    // The first half sleeps for 3 ms of every 4, and the second never. No sleep is a pixel wide.
    await page.open("sleepy.html", "timeline");
    same(await page.colorsAt([1, 0.25, 4], [1, 0.25, 16], [1, 0.75, 4], [3, 0.25]), ["blocked", "cpu", "cpu", "blocked"]);
    ok(/\|CPU .* · blocked /.test(await page.tooltipAt(1, 0.25)));
  },

  async part(page) {
    await page.open("part.html", "timeline");
    same(await page.text("#part"), "Part of a trace, exported with --tid 101 -r 620us~1ms. Times are on the whole trace's clock.");
    same(await page.range(), ["620.000 µs", "800.000 µs"]);
    same(await page.tooltipAt(3, 0.5), "linux:schedule [event]|total 100.000 µs · self 100.000 µs · at 650.0 µs");
    await page.open("sampled_part.html");
    same(await page.texts("#stall-rows tr"), ["40.000 ms|load app.js:17|60.000 ms"]);
    same(await page.range(), ["60.000 ms", "100.000 ms"]);
    await page.open("small.html");
    same(await page.texts("#part, #notices"), []);
  },
};

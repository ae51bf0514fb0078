// Traces that are larger than the page, deep or empty.
"use strict";

const { deepStrictEqual: same, ok } = require("assert");

/** @type {import("./browser").Scenarios} */
module.exports = {
  async folded(page) {
    await page.open("brief.html", "timeline");
    ok((await page.text("#notices")).includes("200000 longest of 200006 calls"));
    same((await page.tooltipAt(2, 0.5)).split("|").pop(), "6 short calls folded into it");
    await page.press("2");
    same(await page.tooltipAt(1, 0.5), "step app|total 180.004 ms · self 180.004 ms · 200,005 calls · 90.0%");
    await page.press("3");
    same((await page.rows())[1], "step 180.004 ms 180.004 ms 200,005");
    await page.typeRange("100ms", "");
    same((await page.rows())[1], "step 89.999 ms? 89.999 ms 99,999");
    ok((await page.text("#caveat")).startsWith("These sums lack the calls that the timeline folds."));
  },

  async deepAndEmpty(page) {
    await page.open("deep.html", "timeline");
    same((await page.tooltipAt(99901, 0.5)).split(" · ")[0], "recurse app|total 202.000 µs");
    await page.press("3");
    same(await page.rows(), ["recurse 200.000 ms 200.000 ms 100,000"]);
    await page.press("2", "i");
    ok((await page.text("#caveat")).startsWith("Callers more than"));
    await page.open("empty.html");
    ok((await page.text("#summary")).startsWith("0 · 0 calls · 0 threads"));
    await page.press("Down", "w", "2", "Right", "i", "3", "Down", "Enter", "0");
    same(await page.rows(), []);
  },
};

// The search, and pointing at what it finds.
"use strict";

const { deepStrictEqual: same } = require("assert");

/** @type {import("./browser").Scenarios} */
module.exports = {
  async searchSteps(page) {
    /** @returns {Promise<string>} */
    const state = async () => (await page.text("#matches, #selection .about > div")).replace(/\n.* · /, " ");
    await page.open("needles.html", "timeline");
    await page.click("#search");
    await page.press("NEEDLE");
    same(await state(), "1 of 3 at 1.001 s");
    await page.press("Enter");
    same(await state(), "2 of 3 at 2.001 s");
    await page.click("#next");
    same(await state(), "3 of 3 at 3.500 s");
    same(await page.isRowInView(62), true);
    await page.press("n");
    same([await state(), await page.isRowInView(3)], ["1 of 3 at 1.001 s", true]);
    await page.click("#previous");
    await page.press("p", "/", "Shift+Enter");
    same(await state(), "1 of 3 at 1.001 s");

    // A hit outside the range brings the range to it.
    await page.press("Escape");
    await page.typeRange("900ms", "1.1s");
    await page.press("n");
    same(await page.range(), ["1.901 s", "2.102 s"]);
  },

  async searchScope(page) {
    await page.open("service.html", "flame");
    same((await page.find("libc.so")).split("|")[0], "memcpy libc.so.6");
    await page.open("incomplete.html", "timeline");
    for (const tab of ["1", "2", "3"]) {
      await page.press(tab);
      await page.find("children uns");
      same(await page.texts("#matches, #selection b"), ["1 of 1", "hot"]);
    }
    await page.find("nowhere");
    same([await page.text("#matches"), await page.rows()], ["0 hits", []]);
  },

  async thinHit(page) {
    await page.open("needles.html", "timeline");
    // It lasts 1 ms of 4 s, which is less than half a pixel, between neighbours of that length.
    const { x, y } = await page.pointAt(3, 2001.5 / 4000);
    same((await page.hover({ x: x + 2, y })).split(" ")[0], "hay");
    await page.find("needle");
    for (const miss of [-4, -2, 0, 2, 4]) same((await page.hover({ x: x + miss, y })).split(" ")[0], "needle");
    same((await page.hover({ x: x + 8, y })).split(" ")[0], "hay");
    await page.click({ x: x + 3, y });
    same(await page.text("#selection .about"), "needle app|total 1.000 ms · self 1.000 ms · at 2.001 s");
  },
};

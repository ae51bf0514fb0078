// run.js SCENARIO [WIDTH...]: plays one scenario on the pages in the current directory, in both
// browsers and at each width. ../../e2e/page.bats makes the pages and starts the browsers.
"use strict";

const { Browser } = require("./browser");

/** @type {import("./browser").Scenarios} */
const SCENARIOS = {
  ...require("./contents"), ...require("./sums"), ...require("./search"), ...require("./handling"),
  ...require("./caveats"), ...require("./limits"),
};
const [name, ...given] = process.argv.slice(2);
const widths = given.length ? given.map(Number) : [390, 1100, 1920];

/** @param {Browser} browser */
async function play(browser) {
  try {
    // Resizing is slow, so it starts with the width that the last scenario left.
    const { width: last } = await browser.request("/window/rect");
    for (const width of [...widths].sort((a, b) => Math.abs(a - last) - Math.abs(b - last))) {
      await browser.resize(width);
      await SCENARIOS[name](browser);
      await browser.checkErrors();
    }
  } catch (error) {
    console.error(`${browser.name} at ${browser.width} px:`, error instanceof Error ? error.stack : error);
    process.exitCode = 1;
  }
}

play(new Browser("Chromium", process.env.BROWSER_URL ?? ""));
play(new Browser("Firefox", process.env.FIREFOX_URL ?? ""));

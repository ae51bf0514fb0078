// picture.js PAGE PNG: takes the manual's picture of the timeline around the longest stall.
"use strict";

const { writeFileSync } = require("fs");
const { Browser } = require("./browser");

/** @param {string[]} files */
async function takePicture([html, png]) {
  const page = new Browser("Chromium", process.env.BROWSER_URL ?? "");
  await page.resize(1200, 660);
  await page.open(html);
  await page.press("Enter", "sss");
  await page.tooltipAt(2, 0.45);
  writeFileSync(png, await page.screenshot());
}

takePicture(process.argv.slice(2));

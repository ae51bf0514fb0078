// picture.js PAGE PNG: takes the manual's picture of the timeline around the longest stall.
"use strict";

const { writeFileSync } = require("fs");
const { Browser } = require("./browser");

/** @param {string[]} files */
async function takePicture([html, png]) {
  const page = new Browser("Chromium", process.env.BROWSER_URL ?? "");
  await page.resize(1200, 590);
  await page.open(html);
  await page.press("Enter", "sss");
  await page.click(await page.pointAt(2, 0.5));
  await page.hover(await page.pointIn("#title"));
  writeFileSync(png, await page.screenshot());
}

takePicture(process.argv.slice(2));
